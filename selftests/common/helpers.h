/* SPDX-License-Identifier: GPL-2.0 */
/* What tests of the user interface need on the way. On failure, each of these fails the test. */
#ifndef KGO_SELFTEST_HELPERS_H
#define KGO_SELFTEST_HELPERS_H

#include <kgo.h>
#include <stdbool.h>
#include <sys/types.h>
#include <unistd.h>

#define MS		INT64_C(1000000)
#define HOUR		(3600000 * MS)
#define PATIENCE	(60000 * MS)	/* for what is sure to happen */
#define MOMENT		(50 * MS)	/* for what must not happen to have had a chance */
#define NOBODY		65534

/* Return @result, unless it is a negative errno; or, for a system call, -1. */
#define must(result)		must_at(result, #result, __FILE__, __LINE__)
#define must_sys(result)	must_sys_at(result, #result, __FILE__, __LINE__)
/* For threads and child processes, where the harness's assertions do not belong. */
#define require(condition)	must_at((condition) ? 0 : -EDOM, #condition, __FILE__, __LINE__)

int64_t must_at(int64_t result, const char *what, const char *file, int line);
int64_t must_sys_at(int64_t result, const char *what, const char *file, int line);

/* Whether @condition comes to hold. */
#define eventually(condition)						\
({									\
	int64_t give_up = kgo_after(PATIENCE);				\
	bool holds;							\
									\
	while (!(holds = (condition)) && kgo_after(0) < give_up)	\
		usleep(2000);						\
	holds;								\
})

struct kgo *open_with(struct kgo_options options);
struct kgo *open_default(void);

/* kgo_call() with no wait, and with a short one. */
int64_t call_now(struct kgo *kgo, struct kgo_sqe op);
int64_t call_briefly(struct kgo *kgo, struct kgo_sqe op);

void queue(struct kgo *kgo, uint64_t user_data, struct kgo_sqe op);
struct kgo_cqe next_cqe(struct kgo *kgo);

/* An operation's result by way of the rings, which must be otherwise idle. */
int64_t via_ring(struct kgo *kgo, struct kgo_sqe op);

/* Submit what is queued, and return once every goroutine has parked or returned. */
void settle(struct kgo *kgo);

/* The same, and then whether there is no completion. */
bool stays_quiet(struct kgo *kgo);

struct kgo_stats_args stats_of(struct kgo *kgo);

/* Load $KGO_MODULES/@name.ko. Returns 0 or a negative errno. */
int insert_module(const char *name, const char *parameters);

/* Load and unload kgo_exports.ko, if that is not done already. */
void load_exports(void);
void unload_exports(void);
struct kgo_sqe func_op(struct kgo *kgo, const char *name, uint64_t arg, void *buf);

/* Import @fd and close it. */
int64_t adopt_fd(struct kgo *kgo, int fd);

/* A socket on a free loopback port, which listens unless it is for datagrams. */
int bound_socket(int family, int type, struct kgo_sockaddr *addr);
int connected_socket(int type, const struct kgo_sockaddr *addr);
bool is_refused(const struct kgo_sockaddr *addr);
unsigned int port_of(const struct kgo_sockaddr *addr);

/* A TCP connection: returns a handle for one end, and a descriptor for the other. */
int64_t tcp_pair(struct kgo *kgo, int *peer);
int64_t start_echo(struct kgo *kgo, struct kgo_sockaddr *addr);
bool echoes(int fd);

void read_fully(int fd, void *buf, size_t len);
void write_text(const char *dir, const char *name, const char *text);

/* The number that follows @key in a file, or -1. */
long long read_number(const char *dir, const char *name, const char *key);

/* Fill @buf with bytes that depend on their position and on @seed. */
void fill(void *buf, size_t len, unsigned int seed);

/* A cgroup with the cpu and memory controllers, or NULL if this machine cannot make one. */
const char *make_cgroup(void);
void remove_cgroup(void);

void become_nobody(void);

/* As a shell gives it: the exit status, or 128 and the signal. */
int wait_for(pid_t child);

/* How many Ms work for the process @pid. */
int count_ms(pid_t pid);

/* The M of a process whose only runtime has a max_threads of 1. */
pid_t only_m(void);

/* Make a task's @nth allocation or user copy fail. The last returns whether it came to that. */
bool can_inject_faults(void);
void arm_fault(pid_t task, unsigned int nth);
bool disarm_fault(pid_t task);

/* kgo_call(), in which the caller's slab allocations all fail after the first @bytes. */
int64_t call_with_slab_budget(struct kgo *kgo, struct kgo_sqe op, unsigned int bytes);

/* Fails each allocation of the only M in turn, one a call. Not @done until a call has failed. */
struct fault_sweep {
	unsigned int nth, passes;
	bool failed, done;
};

int64_t call_with_next_fault(struct kgo *kgo, struct kgo_sqe op, struct fault_sweep *sweep);

#endif /* KGO_SELFTEST_HELPERS_H */
