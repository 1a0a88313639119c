// SPDX-License-Identifier: MIT
/* The cgroups' CPU quota, which a module has no way to read. */
#include <kgo.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where the CPU controller is, for the caller. */
struct cpu_cgroup {
	bool v1;
	char path[PATH_MAX];	/* within the hierarchy */
	char dir[PATH_MAX];	/* in the file system */
	size_t mount_len;	/* of the start of @dir */
};

static bool lists_cpu(char *list)
{
	const char *word;

	while ((word = strsep(&list, ",")))
		if (!strcmp(word, "cpu"))
			return true;
	return false;
}

/* A line of /proc/self/cgroup. A version 1 hierarchy that has the controller is final. */
static bool parse_membership(char *line, struct cpu_cgroup *cgroup)
{
	const char *id = strsep(&line, ":");
	char *controllers = strsep(&line, ":");

	if (!line)
		return false;
	cgroup->v1 = lists_cpu(controllers);
	if (cgroup->v1 || !strcmp(id, "0"))
		snprintf(cgroup->path, sizeof(cgroup->path), "%s", line);
	return cgroup->v1;
}

/* Undo mountinfo's octal escapes, in place. */
static char *unescape(char *text)
{
	char *to = text;
	unsigned int code;

	for (const char *from = text; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3 &&
		    sscanf(from + 1, "%3o", &code) == 1) {
			*to++ = code;
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return text;
}

/* A line of /proc/self/mountinfo: ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS */
static bool parse_mount(char *line, struct cpu_cgroup *cgroup)
{
	char *tail = strstr(line, " - "), *root = NULL, *point;
	const char *type;
	size_t skip;

	if (!tail)
		return false;
	tail += strlen(" - ");
	type = strsep(&tail, " ");
	strsep(&tail, " ");
	if (strcmp(type, cgroup->v1 ? "cgroup" : "cgroup2") || (cgroup->v1 && !lists_cpu(tail)))
		return false;

	for (int field = 0; field < 4; field++)
		root = strsep(&line, " ");
	point = strsep(&line, " ");
	if (!point)
		return false;
	/* A container may see only part of the hierarchy. */
	skip = strcmp(unescape(root), "/") ? strlen(root) : 0;
	if (strncmp(cgroup->path, root, skip) || (cgroup->path[skip] && cgroup->path[skip] != '/'))
		return false;
	cgroup->mount_len = strlen(unescape(point));
	return snprintf(cgroup->dir, sizeof(cgroup->dir), "%s%s", point, cgroup->path + skip) <
	       (int)sizeof(cgroup->dir);
}

/* Pass each line of a file to @parse, until that returns true. */
static bool find_line(const char *name, bool (*parse)(char *line, struct cpu_cgroup *cgroup),
		      struct cpu_cgroup *cgroup)
{
	FILE *file = fopen(name, "re");
	bool found = false;
	char *line = NULL;
	size_t room = 0;

	if (!file)
		return false;
	while (!found && getline(&line, &room, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		found = parse(line, cgroup);
	}
	free(line);
	fclose(file);
	return found;
}

/* Read up to two numbers from a control file, and leave alone those that it lacks. */
static void read_numbers(const char *dir, const char *name, long long *first, long long *second)
{
	char path[PATH_MAX + NAME_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	file = fopen(path, "re");
	if (!file)
		return;
	if (fscanf(file, "%lld", first) == 1 && second && fscanf(file, "%lld", second) != 1)
		*second = 0;
	fclose(file);
}

static unsigned int own_quota(const struct cpu_cgroup *cgroup)
{
	long long quota = 0, period = 0, cpus;

	if (cgroup->v1) {
		read_numbers(cgroup->dir, "cpu.cfs_quota_us", &quota, NULL);
		read_numbers(cgroup->dir, "cpu.cfs_period_us", &period, NULL);
	} else {
		read_numbers(cgroup->dir, "cpu.max", &quota, &period);
	}
	if (quota <= 0 || period <= 0)
		return UINT_MAX;
	cpus = (quota - 1) / period + 1;
	return cpus < UINT_MAX ? cpus : UINT_MAX;
}

unsigned int kgo_cpu_quota(void)
{
	struct cpu_cgroup cgroup = {};
	unsigned int least = UINT_MAX;
	char *slash;

	find_line("/proc/self/cgroup", parse_membership, &cgroup);
	if (!cgroup.path[0] || !find_line("/proc/self/mountinfo", parse_mount, &cgroup))
		return 0;

	/* Every ancestor's quota binds too. */
	do {
		unsigned int quota = own_quota(&cgroup);

		if (quota < least)
			least = quota;
		slash = strrchr(cgroup.dir + cgroup.mount_len, '/');
		if (slash)
			*slash = '\0';
	} while (slash);
	return least == UINT_MAX ? 0 : least;
}
