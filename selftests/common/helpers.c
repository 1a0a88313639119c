// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "helpers.h"

#define FAILSLAB	"/sys/kernel/debug/failslab"
#define CGROUP_ROOT	"/sys/fs/cgroup"
#define CGROUP		CGROUP_ROOT "/kgo-selftest"

int64_t must_at(int64_t result, const char *what, const char *file, int line)
{
	if (result < 0) {
		fprintf(stderr, "# %s:%d: %s: %s\n", file, line, what,
			result == -EDOM ? "false" : strerror(-result));
		_exit(1);
	}
	return result;
}

int64_t must_sys_at(int64_t result, const char *what, const char *file, int line)
{
	return must_at(result == -1 ? -errno : result, what, file, line);
}

struct kgo *open_with(struct kgo_options options)
{
	struct kgo *kgo;

	must(kgo_open(&kgo, &options));
	return kgo;
}

struct kgo *open_default(void)
{
	return open_with((struct kgo_options){});
}

int64_t call_now(struct kgo *kgo, struct kgo_sqe op)
{
	return kgo_call(kgo, kgo_with_deadline(op, KGO_DEADLINE_NOW));
}

int64_t call_briefly(struct kgo *kgo, struct kgo_sqe op)
{
	return kgo_call(kgo, kgo_with_deadline(op, kgo_after(MOMENT)));
}

void queue(struct kgo *kgo, uint64_t user_data, struct kgo_sqe op)
{
	must(kgo_queue(kgo, kgo_with_data(op, user_data)));
}

struct kgo_cqe next_cqe(struct kgo *kgo)
{
	struct kgo_cqe cqe;

	must(kgo_wait(kgo, &cqe, 1, 1, kgo_after(PATIENCE)));
	return cqe;
}

int64_t via_ring(struct kgo *kgo, struct kgo_sqe op)
{
	const uint64_t tag = 0x1122334455667788;
	struct kgo_cqe cqe;

	queue(kgo, tag, op);
	cqe = next_cqe(kgo);
	require(cqe.user_data == tag && !cqe.flags);
	return cqe.result;
}

struct kgo_stats_args stats_of(struct kgo *kgo)
{
	struct kgo_stats_args stats;

	must(kgo_stats(kgo, &stats));
	return stats;
}

/* Only fdinfo shows the inboxes. */
static bool ps_have_work(struct kgo *kgo)
{
	char path[64], line[512];
	bool work = false;
	FILE *info;

	snprintf(path, sizeof(path), "/proc/thread-self/fdinfo/%d", kgo_fd(kgo));
	info = fopen(path, "re");
	require(info);
	while (fgets(line, sizeof(line), info))
		work |= !strncmp(line, "p:", 2) && !strstr(line, " queued=0 inbox=0 ");
	fclose(info);
	return work;
}

static bool is_idle(struct kgo *kgo)
{
	struct kgo_stats_args before = stats_of(kgo), after;

	/* An M counts as idle before its last look at the queues, and none is woken meanwhile. */
	if (ps_have_work(kgo))
		return false;
	usleep(2000);
	after = stats_of(kgo);
	return before.idle_threads == before.threads && after.idle_threads == after.threads &&
	       !after.global_queued && before.total.runs == after.total.runs;
}

void settle(struct kgo *kgo)
{
	must(kgo_submit(kgo));
	require(eventually(is_idle(kgo)));
}

bool stays_quiet(struct kgo *kgo)
{
	struct kgo_cqe cqe;

	settle(kgo);
	return !kgo_peek(kgo, &cqe, 1);
}

int insert_module(const char *name, const char *parameters)
{
	char path[PATH_MAX];
	int fd, err;

	snprintf(path, sizeof(path), "%s/%s.ko", getenv("KGO_MODULES") ?: ".", name);
	fd = must_sys(open(path, O_RDONLY));
	err = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return err;
}

void load_exports(void)
{
	int err = insert_module("kgo_exports", "");

	require(!err || err == -EEXIST);
}

void unload_exports(void)
{
	require(!syscall(SYS_delete_module, "kgo_exports", 0) || errno == ENOENT);
}

struct kgo_sqe func_op(struct kgo *kgo, const char *name, uint64_t arg, void *buf)
{
	return kgo_op_func(must(kgo_lookup(kgo, name)), arg, 0, buf, 0);
}

int64_t adopt_fd(struct kgo *kgo, int fd)
{
	int64_t handle = must(kgo_import(kgo, must_sys(fd)));

	close(fd);
	return handle;
}

int bound_socket(int family, int type, struct kgo_sockaddr *addr)
{
	struct sockaddr_in6 in6 = { .sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_in in = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	/* With no name, a Unix socket is given an abstract one. */
	struct sockaddr un = { .sa_family = AF_UNIX };
	int fd = must_sys(socket(family, type, 0));

	if (family == AF_INET)
		must_sys(bind(fd, (struct sockaddr *)&in, sizeof(in)));
	else if (family == AF_INET6)
		must_sys(bind(fd, (struct sockaddr *)&in6, sizeof(in6)));
	else
		must_sys(bind(fd, &un, sizeof(un.sa_family)));
	if (type != SOCK_DGRAM)
		must_sys(listen(fd, SOMAXCONN));
	*addr = (struct kgo_sockaddr){ .len = sizeof(addr->addr) };
	must_sys(getsockname(fd, (struct sockaddr *)&addr->addr, &addr->len));
	return fd;
}

int connected_socket(int type, const struct kgo_sockaddr *addr)
{
	int fd = must_sys(socket(addr->addr.ss_family, type, 0));

	must_sys(connect(fd, (const struct sockaddr *)&addr->addr, addr->len));
	return fd;
}

bool is_refused(const struct kgo_sockaddr *addr)
{
	int fd = must_sys(socket(addr->addr.ss_family, SOCK_STREAM, 0));
	bool refused = connect(fd, (const struct sockaddr *)&addr->addr, addr->len) &&
		       errno == ECONNREFUSED;

	close(fd);
	return refused;
}

unsigned int port_of(const struct kgo_sockaddr *addr)
{
	struct sockaddr_in in;

	memcpy(&in, &addr->addr, sizeof(in));
	return ntohs(in.sin_port);
}

int64_t tcp_pair(struct kgo *kgo, int *peer)
{
	struct kgo_sockaddr addr;
	int listener = bound_socket(AF_INET, SOCK_STREAM, &addr);
	int64_t handle;

	*peer = connected_socket(SOCK_STREAM, &addr);
	handle = adopt_fd(kgo, accept(listener, NULL, NULL));
	close(listener);
	return handle;
}

int64_t start_echo(struct kgo *kgo, struct kgo_sockaddr *addr)
{
	int64_t listener = adopt_fd(kgo, bound_socket(AF_INET, SOCK_STREAM, addr));

	return must(kgo_call(kgo, kgo_op_serve(listener, kgo_lookup(kgo, "echo"), 0, NULL, 0)));
}

bool echoes(int fd)
{
	char reply[4];

	return send(fd, "ping", 4, MSG_NOSIGNAL) == 4 && recv(fd, reply, 4, MSG_WAITALL) == 4 &&
	       !memcmp(reply, "ping", 4);
}

void read_fully(int fd, void *buf, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = must_sys(read(fd, (char *)buf + done, len - done));

		require(got);
		done += got;
	}
}

static int open_in(const char *dir, const char *name, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	return open(path, flags, 0644);
}

void write_text(const char *dir, const char *name, const char *text)
{
	int fd = must_sys(open_in(dir, name, O_WRONLY | O_CREAT | O_TRUNC));

	must_sys(write(fd, text, strlen(text)));
	close(fd);
}

long long read_number(const char *dir, const char *name, const char *key)
{
	int fd = open_in(dir, name, O_RDONLY);
	char text[4096] = "", *found;

	if (fd < 0)
		return -1;
	found = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, key) : NULL;
	close(fd);
	return found ? atoll(found + strlen(key)) : -1;
}

void fill(void *buf, size_t len, unsigned int seed)
{
	for (size_t i = 0; i < len; i++)
		((unsigned char *)buf)[i] = seed + i % 251;
}

const char *make_cgroup(void)
{
	static const char controllers[] = "+cpu +memory";
	int fd = open(CGROUP_ROOT "/cgroup.subtree_control", O_WRONLY);
	bool enabled = write(fd, controllers, strlen(controllers)) > 0;

	close(fd);
	return enabled && !mkdir(CGROUP, 0755) ? CGROUP : NULL;
}

void remove_cgroup(void)
{
	rmdir(CGROUP "/inner");
	require(eventually(!rmdir(CGROUP) || errno == ENOENT));
}

void become_nobody(void)
{
	must_sys(setgroups(0, NULL));
	must_sys(setgid(NOBODY));
	must_sys(setuid(NOBODY));
}

int wait_for(pid_t child)
{
	int status;

	must_sys(waitpid(child, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Returns how many there are, and sets *@one to the id of any. */
static int find_ms(pid_t pid, pid_t *one)
{
	char prefix[32];
	int count = 0;
	glob_t tasks;

	snprintf(prefix, sizeof(prefix), "kgo/%d:", pid);
	require(!glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &tasks));
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		if (read_number(tasks.gl_pathv[i], "comm", prefix) < 0)
			continue;
		*one = atoi(tasks.gl_pathv[i] + strlen("/proc/"));
		count++;
	}
	globfree(&tasks);
	return count;
}

int count_ms(pid_t pid)
{
	return find_ms(pid, &(pid_t){ 0 });
}

pid_t only_m(void)
{
	pid_t m;

	require(eventually(find_ms(getpid(), &m) == 1));
	return m;
}

bool can_inject_faults(void)
{
	if (access(FAILSLAB, F_OK))
		return false;
	write_text(FAILSLAB, "verbose", "0");
	write_text(FAILSLAB, "ignore-gfp-wait", "0");
	return true;
}

int64_t call_with_slab_budget(struct kgo *kgo, struct kgo_sqe op, unsigned int bytes)
{
	/* Opened first, since opening takes memory. */
	int marker = must_sys(open("/proc/thread-self/make-it-fail", O_WRONLY));
	char text[16];
	int64_t ret;

	snprintf(text, sizeof(text), "%u", bytes);
	write_text(FAILSLAB, "task-filter", "1");
	write_text(FAILSLAB, "times", "-1");
	write_text(FAILSLAB, "space", text);
	write_text(FAILSLAB, "probability", "100");
	must_sys(write(marker, "1", 1));
	ret = kgo_call(kgo, op);
	must_sys(write(marker, "0", 1));
	close(marker);
	write_text(FAILSLAB, "probability", "0");
	write_text(FAILSLAB, "space", "0");
	write_text(FAILSLAB, "task-filter", "0");
	return ret;
}

void arm_fault(pid_t task, unsigned int nth)
{
	char dir[32], text[16];

	snprintf(dir, sizeof(dir), "/proc/%d", task);
	snprintf(text, sizeof(text), "%u", nth);
	write_text(dir, "fail-nth", text);
}

bool disarm_fault(pid_t task)
{
	char dir[32];
	bool came;

	snprintf(dir, sizeof(dir), "/proc/%d", task);
	came = !read_number(dir, "fail-nth", "");
	arm_fault(task, 0);
	return came;
}

int64_t call_with_next_fault(struct kgo *kgo, struct kgo_sqe op, struct fault_sweep *sweep)
{
	int64_t ret;
	bool came;

	arm_fault(only_m(), ++sweep->nth);
	ret = kgo_call(kgo, op);
	came = disarm_fault(only_m());
	require(came || ret != -ENOMEM);
	sweep->failed |= ret == -ENOMEM;
	if (!came) {
		/* Pools and the kernel's checkers allocate irregularly, so a pass can miss. */
		require(++sweep->passes < 100);
		sweep->done = sweep->failed && sweep->passes > 1;
		sweep->nth = 0;
	}
	return ret;
}
