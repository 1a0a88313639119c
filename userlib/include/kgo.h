/* SPDX-License-Identifier: MIT */
/*
 * libkgo: goroutines in the kernel, for user programs. Documentation/libkgo.rst
 * is the guide, and Documentation/abi.rst has each operation's results.
 *
 * A failure is a negative errno. Any call but kgo_close() may be made from
 * several threads at once.
 */
#ifndef KGO_H
#define KGO_H

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

#include <linux/kgo.h>

#ifdef __cplusplus
extern "C" {
#endif

struct kgo;

/* Zeroes select the defaults. See struct kgo_setup_args. */
struct kgo_options {
	uint32_t flags;		/* KGO_SETUP_* */
	uint32_t sq_entries;	/* a power of two; 256 by default */
	uint32_t cq_entries;	/* a power of two; by default 8 times as many, if allowed */
	uint32_t maxprocs;	/* by default within the CPU affinity and the cgroup's quota */
	uint32_t max_threads;
	uint32_t max_goroutines;
	uint32_t max_handles;
	int32_t eventfd;	/* for KGO_SETUP_EVENTFD */
	uint64_t max_pinned;
	uint64_t reserved[7];	/* 0 */
};

/* Make a runtime for this process. @options may be NULL. */
int kgo_open(struct kgo **kgo, const struct kgo_options *options);

/* What an error from kgo_open() means, and what to do about it. */
const char *kgo_open_error(int err);

/* Cancel all goroutines, wait for them, and free everything. NULL does nothing. */
void kgo_close(struct kgo *kgo);

/* A descriptor that is readable while there are completions. */
int kgo_fd(const struct kgo *kgo);
uint64_t kgo_features(const struct kgo *kgo);

/* The deadline that is @ns nanoseconds from now. */
int64_t kgo_after(uint64_t ns);

/* Do one operation and return its result. The second form also gives its value. */
int64_t kgo_call(struct kgo *kgo, struct kgo_sqe op);
int64_t kgo_call_value(struct kgo *kgo, struct kgo_sqe op, int64_t *value);

/*
 * Start one operation, whose result comes as a completion, and return its
 * goroutine's id. The second form waits for room in a group that has a limit.
 */
int64_t kgo_spawn(struct kgo *kgo, struct kgo_sqe op);
int64_t kgo_spawn_wait(struct kgo *kgo, struct kgo_sqe op);

/* Hold a goroutine at its next safe point; let it go on, or give it its permit; cancel it. */
int kgo_park(struct kgo *kgo, int64_t id);
int kgo_unpark(struct kgo *kgo, int64_t id);
int kgo_cancel(struct kgo *kgo, int64_t id);

/*
 * Put an operation in the submission ring; if that is full, submit first. Both
 * calls return 0, or -EBUSY if completions have to be taken before more can start.
 */
int kgo_queue(struct kgo *kgo, struct kgo_sqe op);
int kgo_submit(struct kgo *kgo);

/* kgo_queue() for an array, more cheaply. Returns how many it queued, or why it queued none. */
int kgo_queue_many(struct kgo *kgo, const struct kgo_sqe *ops, unsigned int count);

/* Take up to @max completions and return how many. No system call, unless the ring overflowed. */
int kgo_peek(struct kgo *kgo, struct kgo_cqe *cqes, unsigned int max);

/*
 * Submit what is queued, and take from @min to @max completions. Returns how
 * many: fewer than @min if the deadline or a signal came, or the error if none.
 */
int kgo_wait(struct kgo *kgo, struct kgo_cqe *cqes, unsigned int min, unsigned int max,
	     int64_t deadline);

/* A handle for a descriptor's file, and the reverse. The original stays open. */
int64_t kgo_import(struct kgo *kgo, int fd);
int kgo_export(struct kgo *kgo, int64_t file);

/*
 * Let goroutines dial @to, by connecting a socket of this @type there and
 * importing it. Nothing need be listening. Not needed with CAP_NET_ADMIN.
 */
int kgo_allow_dial(struct kgo *kgo, int type, const struct kgo_sockaddr *to);

/* The number of a function: "echo", "proxy", one that a module exports, or a BPF one. */
int kgo_lookup(struct kgo *kgo, const char *name);

/*
 * Make a loaded BPF program the function @name, and return its number. Goroutines
 * that have started finish on the code that the name had before. Unless it is NULL,
 * @why has KGO_WHY_MAX bytes, and gets the reason for a failure. <libkgo_bpf.h> does
 * this for a whole libbpf object.
 */
int kgo_register(struct kgo *kgo, const char *name, int program_fd, char *why);

/* Only see whether that would be refused. Returns 0 if @name has no number yet. */
int kgo_check_register(struct kgo *kgo, const char *name, int program_fd, char *why);

/* A connection that a goroutine has handed to the process, and waits to get back. */
struct kgo_handover {
	int64_t conn;
	int64_t ticket;		/* closing this tells the goroutine that it will not come back */
	void *payload;		/* from the goroutine; a NUL follows it */
	size_t payload_len;
	char *unread;		/* received, and not yet read; to consume some, move past them */
	size_t unread_len;
};

/* Fetch what goes with a completion that has KGO_CQE_HANDOVER. Release it with free(). */
int kgo_take_over(struct kgo *kgo, const struct kgo_cqe *cqe, struct kgo_handover **handover);

/* Let the goroutine go on with @result, and read what is now @handover->unread first. */
int kgo_hand_back(struct kgo *kgo, const struct kgo_handover *handover, int64_t result);

/* Returns how many Ps were active before. 0 asks for one on each CPU. */
int kgo_set_maxprocs(struct kgo *kgo, unsigned int maxprocs);

/* The CPUs' worth of time that the caller's cgroups allow, rounded up; 0 if unlimited. */
unsigned int kgo_cpu_quota(void);

/* The second returns -ENOENT past the last P. */
int kgo_stats(struct kgo *kgo, struct kgo_stats_args *stats);
int kgo_p_stats(struct kgo *kgo, unsigned int index, struct kgo_p_stats_args *stats);

/*
 * The rest only describe an operation, for the calls above. Buffers must stay
 * valid until its completion.
 */
struct kgo_sqe kgo_with_data(struct kgo_sqe op, uint64_t user_data);
struct kgo_sqe kgo_with_deadline(struct kgo_sqe op, int64_t deadline);
struct kgo_sqe kgo_with_group(struct kgo_sqe op, int64_t group);
/* Adds the operation's own flags, such as KGO_RECV_PEEK. */
struct kgo_sqe kgo_with_flags(struct kgo_sqe op, uint32_t op_flags);
/* For kgo_queue(): a completion with KGO_CQE_STARTED first gives the goroutine's id. */
struct kgo_sqe kgo_with_id(struct kgo_sqe op);

struct kgo_sqe kgo_op_nop(void);
struct kgo_sqe kgo_op_sleep(uint64_t ns);
struct kgo_sqe kgo_op_sleep_until(int64_t time);
struct kgo_sqe kgo_op_park(void);
/* @handle, such as a channel, may be 0; @buf may be NULL. */
struct kgo_sqe kgo_op_func(int func, uint64_t arg, int64_t handle, void *buf, size_t len);
struct kgo_sqe kgo_op_close(int64_t handle);

struct kgo_sqe kgo_op_chan_make(size_t elem_size, size_t capacity);
struct kgo_sqe kgo_op_chan_send(int64_t chan, const void *elem, size_t size);
struct kgo_sqe kgo_op_chan_recv(int64_t chan, void *elem, size_t size);
struct kgo_sqe kgo_op_chan_close(int64_t chan);
struct kgo_sqe kgo_op_chan_len(int64_t chan);

struct kgo_sqe kgo_op_select(const struct kgo_select_case *cases, size_t count);
struct kgo_select_case kgo_on_send(int64_t chan, const void *elem, size_t size);
struct kgo_select_case kgo_on_recv(int64_t chan, void *elem, size_t size);
struct kgo_select_case kgo_on_timer(int64_t timer);
struct kgo_select_case kgo_on_cancelled(int64_t group);
struct kgo_select_case kgo_on_finished(int64_t group);
struct kgo_select_case kgo_on_readable(int64_t file);
struct kgo_select_case kgo_on_writable(int64_t file);

struct kgo_sqe kgo_op_timer_make(void);
struct kgo_sqe kgo_op_timer_start(int64_t timer, int64_t when, uint64_t period_ns);
struct kgo_sqe kgo_op_timer_stop(int64_t timer);
struct kgo_sqe kgo_op_timer_wait(int64_t timer);

/* Each of @parent, @deadline and @limit may be 0. */
struct kgo_sqe kgo_op_group_make(int64_t parent, int64_t deadline, unsigned int limit);
struct kgo_sqe kgo_op_group_cancel(int64_t group);
struct kgo_sqe kgo_op_group_cancelled(int64_t group);
struct kgo_sqe kgo_op_group_wait(int64_t group);
struct kgo_sqe kgo_op_group_own(int64_t group, int64_t handle);

struct kgo_sqe kgo_op_accept(int64_t listener);
struct kgo_sqe kgo_op_dial(int type, const struct kgo_sockaddr *to);
struct kgo_sqe kgo_op_read(int64_t file, void *buf, size_t len);
struct kgo_sqe kgo_op_write(int64_t file, const void *buf, size_t len);
struct kgo_sqe kgo_op_pread(int64_t file, void *buf, size_t len, uint64_t offset);
struct kgo_sqe kgo_op_pwrite(int64_t file, const void *buf, size_t len, uint64_t offset);
struct kgo_sqe kgo_op_readv(int64_t file, const struct kgo_iovec *vec, size_t count);
struct kgo_sqe kgo_op_writev(int64_t file, const struct kgo_iovec *vec, size_t count);
/* The address may be NULL. With KGO_IO_VECTOR, @buf is @len of struct kgo_iovec. */
struct kgo_sqe kgo_op_recv(int64_t sock, void *buf, size_t len, struct kgo_sockaddr *from);
struct kgo_sqe kgo_op_send(int64_t sock, const void *buf, size_t len,
			   const struct kgo_sockaddr *to);
struct kgo_sqe kgo_op_shutdown(int64_t sock, int how);
struct kgo_sqe kgo_op_set_option(int64_t sock, int level, int name, int value);
struct kgo_sqe kgo_op_local_addr(int64_t sock, struct kgo_sockaddr *addr);
struct kgo_sqe kgo_op_peer_addr(int64_t sock, struct kgo_sockaddr *addr);
struct kgo_sqe kgo_op_fsync(int64_t file);
/* A @limit of 0 copies to the end, and an @idle_ms of 0 waits for data for ever. */
struct kgo_sqe kgo_op_copy(int64_t dst, int64_t src, uint64_t limit, uint32_t idle_ms);
struct kgo_sqe kgo_op_relay(int64_t a, int64_t b);

/* Each handler gets @arg and the server's own copy of @data. Set max_conns for a limit. */
struct kgo_sqe kgo_op_serve(int64_t listener, int func, uint64_t arg, const void *data,
			    size_t len);
struct kgo_sqe kgo_op_server_wait(int64_t server);
struct kgo_sqe kgo_op_server_drain(int64_t server);
struct kgo_sqe kgo_op_server_stats(int64_t server, struct kgo_server_counters *counters);

#ifdef __cplusplus
}
#endif

#endif /* KGO_H */
