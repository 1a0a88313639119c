// SPDX-License-Identifier: MIT
/* Reading /proc/kgo/runtimes. A runtime is a JSON object with that file's keys. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kgoctl.h"

int open_kgo_file(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		errx(EXIT_FAILURE, "%s is missing: is the kgo module loaded?", path);
	if (fd < 0)
		err(EXIT_FAILURE, "%s", path);
	return fd;
}

/* The kernel writes every byte that is not plain ASCII as \xNN. */
static void put_name(json_object *runtime, char *name)
{
	char *to = name, *safe;

	for (const char *from = name; *from; to++) {
		if (sscanf(from, "\\x%2hhx", (unsigned char *)to) == 1)
			from += strnlen(from, 4);
		else
			*to = *from++;
	}
	*to = '\0';
	safe = printable(name);
	put_string(runtime, "name", safe);
	free(safe);
}

static void parse_line(json_object *runtime, char *line)
{
	const char *key = strsep(&line, ":");
	json_object *p, *array;
	char *word;

	if (!line || *line++ != '\t')
		return;
	if (!strcmp(key, "name")) {
		put_name(runtime, line);
	} else if (!strcmp(key, "p")) {
		p = must(json_object_new_object());
		while ((key = strsep(&line, "=")) && (word = strsep(&line, " ")))
			put_number(p, key, atoll(word));
		json_object_array_add(put_array(runtime, "ps"), p);
	} else if (!strcmp(key, "latency_buckets")) {
		array = put_array(runtime, key);
		while ((word = strsep(&line, " ")))
			json_object_array_add(array, must(json_object_new_int64(atoll(word))));
	} else {
		put_number(runtime, key, atoll(line));
	}
}

static bool is_chosen(const json_object *runtime, const struct options *options)
{
	return (!options->pid || get_number(runtime, "pid") == options->pid) &&
	       (!options->runtime || get_number(runtime, "runtime") == options->runtime);
}

/* An array of those that the options choose, which may be empty. */
json_object *read_runtimes(const struct options *options)
{
	FILE *file = must(fdopen(open_kgo_file(RUNTIMES_FILE), "r"));
	json_object *runtimes = must(json_object_new_array()), *runtime = NULL;
	char *line = NULL;
	size_t room;

	while (getline(&line, &room, file) > 0) {
		runtime = runtime ?: must(json_object_new_object());
		line[strcspn(line, "\n")] = '\0';
		if (*line) {
			parse_line(runtime, line);
			continue;
		}
		if (is_chosen(runtime, options))
			json_object_array_add(runtimes, json_object_get(runtime));
		json_object_put(runtime);
		runtime = NULL;
	}
	if (ferror(file))
		err(EXIT_FAILURE, RUNTIMES_FILE);
	free(line);
	fclose(file);
	return runtimes;
}

/* The same, but it is a failure if there is none. */
json_object *choose_runtimes(const struct options *options)
{
	json_object *runtimes = read_runtimes(options);

	if (json_object_array_length(runtimes))
		return runtimes;
	if (options->runtime)
		errx(EXIT_FAILURE, "runtime %" PRIu64 " is not one that you can see%s",
		     options->runtime, options->pid ? " in that process" : "");
	if (options->pid)
		errx(EXIT_FAILURE, "process %" PRIu64 " has no runtime that you can see",
		     options->pid);
	errx(EXIT_FAILURE, "there is no runtime that you can see");
}

json_object *find_runtime(json_object *runtimes, uint64_t id)
{
	json_object *runtime;

	for_each_element(runtime, i, runtimes)
		if (get_number(runtime, "runtime") == id)
			break;
	return runtime;
}

/* A new object that says which runtime it is about. */
json_object *runtime_identity(const json_object *runtime)
{
	json_object *object = must(json_object_new_object());

	put_number(object, "runtime", get_number(runtime, "runtime"));
	put_number(object, "pid", get_number(runtime, "pid"));
	put_string(object, "name", get_string(runtime, "name"));
	return object;
}

/* The same for people. It lasts until the next call. */
char *runtime_title(const json_object *runtime)
{
	static char title[160];
	char pid[32] = "";

	if (get_number(runtime, "pid"))
		sprintf(pid, ", pid %" PRIu64, get_number(runtime, "pid"));
	snprintf(title, sizeof(title), "runtime %" PRIu64 " (%s%s)", get_number(runtime, "runtime"),
		 get_string(runtime, "name"), pid);
	return title;
}
