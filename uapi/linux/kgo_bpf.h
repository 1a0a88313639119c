/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * What kgo offers a BPF program: its context, and the kfuncs. Programs use these
 * through <kgo/bpf.h>, which documents them.
 *
 * Outside a goroutine, as under BPF_PROG_TEST_RUN, a kfunc does nothing, and
 * returns -EPERM, NULL or false. Deadlines are CLOCK_MONOTONIC nanoseconds.
 */
#ifndef _UAPI_LINUX_KGO_BPF_H
#define _UAPI_LINUX_KGO_BPF_H

#include <linux/kgo.h>

#define KGO_BPF_BLOCKS_MAX	32		/* variables and buffers of one goroutine */
#define KGO_BPF_MEMORY_MAX	(8 << 20)	/* bytes in one of those */
#define KGO_BPF_HELD_MAX	16		/* locks that one goroutine holds */
#define KGO_LOG_MAX		256		/* bytes of a log line that are kept */

/**
 * struct kgo_bpf_args - the context of a goroutine's program
 * @arg: from the spawner
 * @arg2: from the spawner
 * @handle: from the spawner
 * @conn: if it handles a connection for a server, the connection; else 0
 * @deadline: when the process wants it to give up
 * @value: out: the second result in its completion
 * @result: out: its result, since a program can return only 32 bits
 */
struct kgo_bpf_args {
	__u64 arg;
	__u64 arg2;
	__s64 handle;
	__s64 conn;
	__s64 deadline;
	__s64 value;
	__s64 result;
};

/*
 * A string is a number that refers to bytes in one of the goroutine's blocks of
 * memory. It is checked on each use, so the verifier has nothing to prove.
 *
 * A "text" argument and the length after it are one of:
 *
 * - a string, and then the length is ignored;
 * - a pointer to the program's literals or global data, and a length or
 *   KGO_TEXT_TO_NUL;
 * - a negative errno, which the call returns.
 */
#define KGO_STR_LEN_MASK	0xffffff
#define KGO_STR_START_SHIFT	24
#define KGO_STR_BLOCK_SHIFT	48
#define KGO_TEXT_TO_NUL		(~0ULL)

/* Byte b is in the set if bit b % 64 of bits[b / 64] is. */
struct kgo_byte_set {
	__u64 bits[4];
};

struct kgo_ip {
	__u8 bytes[16];		/* an IPv4 address is mapped, as ::ffff:a.b.c.d */
};

struct kgo_address {
	struct kgo_ip ip;
	__u16 family;		/* the rest is zero unless this is AF_INET or AF_INET6 */
	__u16 port;		/* in the host's byte order */
	__u32 scope_id;
};

/**
 * struct kgo_bpf_transfer - a read or write with more than the usual arguments
 * @len: how many bytes
 * @deadline: when to give up
 * @offset: in a file; or -1 for a socket, and then the rest counts
 * @peer: where a datagram goes, unless its family is 0; or where it came from
 */
struct kgo_bpf_transfer {
	__u64 len;
	__s64 deadline;
	__s64 offset;
	struct kgo_address peer;
};

enum kgo_bpf_lock_kind {
	KGO_LOCK_MUTEX,
	KGO_LOCK_WRITE,		/* a read-write mutex */
	KGO_LOCK_READ,		/* the same */
	KGO_LOCK_SEM,
};

struct bpf_iter_kgo {
	__u64 opaque[3];
};

#ifdef __bpf__
#define __kgo_kfunc __attribute__((section(".ksyms")))
#else
#define __kgo_kfunc
#endif

/* The suffix of a parameter's name tells the verifier how to check it. */

/* Goroutines */
int bpf_iter_kgo_new(struct bpf_iter_kgo *it, __u64 rounds) __kgo_kfunc;
__u64 *bpf_iter_kgo_next(struct bpf_iter_kgo *it) __kgo_kfunc;
void bpf_iter_kgo_destroy(struct bpf_iter_kgo *it) __kgo_kfunc;
int kgo_bpf_spawn(__u64 group, const char *name__str, __u64 arg, __u64 arg2,
		  __s64 handle) __kgo_kfunc;
int kgo_bpf_spawn_wait(__u64 group, const char *name__str, struct kgo_bpf_args *args,
		       __s64 deadline) __kgo_kfunc;
int kgo_bpf_check(void) __kgo_kfunc;
int kgo_bpf_yield(void) __kgo_kfunc;
__s64 kgo_bpf_after(__u64 ns) __kgo_kfunc;
int kgo_bpf_sleep_until(__s64 time) __kgo_kfunc;
int kgo_bpf_timer_start(__u64 timer, __s64 when, __u64 period) __kgo_kfunc;
int kgo_bpf_timer_stop(__u64 timer) __kgo_kfunc;
int kgo_bpf_group_cancel(__u64 group) __kgo_kfunc;
int kgo_bpf_group_cancelled(__u64 group) __kgo_kfunc;
int kgo_bpf_group_wait(__u64 group, __s64 deadline) __kgo_kfunc;
int kgo_bpf_park(__s64 deadline) __kgo_kfunc;
long kgo_bpf_own_id(void) __kgo_kfunc;
int kgo_bpf_signal(__u64 id, __u32 cancel) __kgo_kfunc;
int kgo_bpf_post(__s64 result, __s64 value, __s64 deadline) __kgo_kfunc;

/* One of the ring's operations that takes no pointer. */
long kgo_bpf_op(struct kgo_sqe *sqe, __s64 deadline, __s64 *value) __kgo_kfunc;

/* Channels and locks */
int kgo_bpf_chan_send(__u64 chan, void *elem, __u32 elem__sz, __s64 deadline) __kgo_kfunc;
int kgo_bpf_chan_recv(__u64 chan, void *elem, __u32 elem__sz, __s64 deadline) __kgo_kfunc;
int kgo_bpf_chan_try(__u64 chan, void *elem, __u32 elem__sz, __u32 send) __kgo_kfunc;
int kgo_bpf_select_add(__u32 kind, __u64 handle, void *elem, __u32 elem__sz) __kgo_kfunc;
int kgo_bpf_select(__u32 ordered, __u32 nowait, __s64 deadline, int *status) __kgo_kfunc;
int kgo_bpf_select_take(void *elem, __u32 elem__sz) __kgo_kfunc;
long kgo_bpf_lock_make(__u32 kind, __u64 units) __kgo_kfunc;
int kgo_bpf_lock(__u64 lock, __u32 kind, __u64 units, __u32 nowait, __s64 deadline) __kgo_kfunc;
int kgo_bpf_unlock(__u64 lock, __u32 kind, __u64 units) __kgo_kfunc;

/* Files and sockets */
long kgo_bpf_read(__u64 file, void *data, __u32 data__sz, __u64 len, __s64 deadline) __kgo_kfunc;
long kgo_bpf_write(__u64 file, void *data, __u32 data__sz, __u64 len, __s64 deadline) __kgo_kfunc;
long kgo_bpf_write_str(__u64 file, __u64 text__ign, __u64 len, __s64 deadline) __kgo_kfunc;
long kgo_bpf_transfer(__u64 file, void *data, __u32 data__sz, struct kgo_bpf_transfer *transfer,
		      __u32 write) __kgo_kfunc;
long kgo_bpf_dial(__u32 type, __u64 address__ign, __u64 len, __s64 deadline) __kgo_kfunc;
int kgo_bpf_address(__u64 file, __u32 peer, struct kgo_address *address) __kgo_kfunc;
int kgo_bpf_wait_readable(__u64 file, __s64 deadline) __kgo_kfunc;
int kgo_bpf_draining(__u64 file) __kgo_kfunc;

/* Buffered readers and writers */
long kgo_bpf_buf_create(__u64 file, __u64 size) __kgo_kfunc;
int kgo_bpf_buf_destroy(__u64 id) __kgo_kfunc;
int kgo_bpf_buf_set_deadline(__u64 id, __s64 deadline) __kgo_kfunc;
__s64 kgo_bpf_buf_read_line(__u64 id) __kgo_kfunc;
__s64 kgo_bpf_buf_peek(__u64 id, __u64 len, __u32 consume) __kgo_kfunc;
int kgo_bpf_buf_skip(__u64 id, __u64 len) __kgo_kfunc;
long kgo_bpf_buf_read(__u64 id, void *data, __u32 data__sz, __u64 len, __u32 full) __kgo_kfunc;
int kgo_bpf_buf_write(__u64 id, void *data, __u32 data__sz, __u64 len) __kgo_kfunc;
int kgo_bpf_buf_write_str(__u64 id, __u64 text__ign, __u64 len) __kgo_kfunc;
int kgo_bpf_buf_printf(__u64 id, const char *fmt__str, void *args, __u32 args__sz) __kgo_kfunc;
int kgo_bpf_buf_wait_readable(__u64 id) __kgo_kfunc;
int kgo_bpf_buf_flush(__u64 id) __kgo_kfunc;
long kgo_bpf_hand_over(__u64 id, __u64 payload__ign, __u64 len, __s64 deadline) __kgo_kfunc;

/* Memory and text */
char *kgo_bpf_local(__u64 key__ign, const __u32 rdwr_buf_size) __kgo_kfunc;
__s64 kgo_bpf_str_of(__u64 data__ign, __u64 len) __kgo_kfunc;
long kgo_bpf_memcpy(void *to, __u32 to__sz, void *from, __u32 from__sz, __u64 len) __kgo_kfunc;
long kgo_bpf_str_copy(void *to, __u32 to__sz, __u64 text__ign, __u64 len) __kgo_kfunc;
long kgo_bpf_at(__u64 text__ign, __u64 len, __u64 index) __kgo_kfunc;
/* A string of 1 to 8 bytes as a little-endian number; 0 for anything else. */
__u64 kgo_bpf_word(__u64 str) __kgo_kfunc __attribute__((pure));
long kgo_bpf_index_byte(__u64 text__ign, __u64 len, __u8 byte) __kgo_kfunc;
long kgo_bpf_span(__u64 text__ign, __u64 len, struct kgo_byte_set *set,
		  __u32 backwards) __kgo_kfunc;
long kgo_bpf_equal(__u64 a__ign, __u64 a_len, __u64 b__ign, __u64 b_len, __u32 fold) __kgo_kfunc;
long kgo_bpf_parse_int(__u64 text__ign, __u64 len, __u32 base, __s64 *number) __kgo_kfunc;
long kgo_bpf_format(void *to, __u32 to__sz, const char *fmt__str, void *args,
		    __u32 args__sz) __kgo_kfunc;
long kgo_bpf_log(const char *fmt__str, void *args, __u32 args__sz) __kgo_kfunc;

#endif /* _UAPI_LINUX_KGO_BPF_H */
