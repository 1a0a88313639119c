/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The interface of /dev/kgo, which Documentation/abi.rst describes.
 *
 * Every struct has the same layout in 32-bit and 64-bit programs. Pointers are
 * passed as __u64. Unknown flags, and unused fields that are not zero, are refused.
 */
#ifndef _UAPI_LINUX_KGO_H
#define _UAPI_LINUX_KGO_H

#include <linux/ioctl.h>
#include <linux/socket.h>
#include <linux/types.h>

/* A deadline is an absolute CLOCK_MONOTONIC time in nanoseconds, or one of these. */
#define KGO_DEADLINE_NONE	0
#define KGO_DEADLINE_NOW	1

/* Where a goroutine names a group, this is its own. No handle has this number. */
#define KGO_GROUP_SELF		(1 << 24)

#define KGO_WHY_MAX		256	/* of the reason to refuse a program, with its NUL */
#define KGO_PAYLOAD_MAX		16384	/* of a hand-over */
#define KGO_NAME_MAX		64	/* of a function, with its NUL */
#define KGO_SQ_ENTRIES_MAX	32768
#define KGO_CQ_ENTRIES_MAX	65536
#define KGO_SERVE_DATA_MAX	4096	/* bytes that a server keeps for its handlers */

/* Documentation/abi.rst gives each operation's fields and results. */
enum kgo_opcode {
	KGO_OP_NOP,
	KGO_OP_SLEEP,
	KGO_OP_PARK,
	KGO_OP_FUNC,
	KGO_OP_CLOSE,

	KGO_OP_CHAN_MAKE,
	KGO_OP_CHAN_SEND,
	KGO_OP_CHAN_RECV,
	KGO_OP_CHAN_CLOSE,
	KGO_OP_CHAN_LEN,
	KGO_OP_SELECT,

	KGO_OP_TIMER_MAKE,
	KGO_OP_TIMER_START,
	KGO_OP_TIMER_STOP,
	KGO_OP_TIMER_WAIT,

	KGO_OP_GROUP_MAKE,
	KGO_OP_GROUP_CANCEL,
	KGO_OP_GROUP_CANCELLED,
	KGO_OP_GROUP_WAIT,
	KGO_OP_GROUP_OWN,

	KGO_OP_ACCEPT,
	KGO_OP_DIAL,
	KGO_OP_READ,
	KGO_OP_WRITE,
	KGO_OP_RECV,
	KGO_OP_SEND,
	KGO_OP_SHUTDOWN,
	KGO_OP_SET_OPTION,
	KGO_OP_LOCAL_ADDR,
	KGO_OP_PEER_ADDR,
	KGO_OP_FSYNC,
	KGO_OP_COPY,
	KGO_OP_RELAY,

	KGO_OP_SERVE,
	KGO_OP_SERVER_WAIT,
	KGO_OP_SERVER_DRAIN,
	KGO_OP_SERVER_STATS,

	KGO_OP_COUNT	/* grows with each new operation */
};

/* kgo_sqe.flags */
#define KGO_SQE_NAMED		0x1	/* first post an id, to park or cancel it by */

/* kgo_sqe.op_flags, each for the operations that it names */
#define KGO_SLEEP_UNTIL		0x1	/* arg is a time, not a duration */
#define KGO_SELECT_IN_ORDER	0x1	/* prefer earlier cases to a uniform choice */
#define KGO_GROUP_FAIL_FAST	0x1	/* the first failure cancels the group */
#define KGO_FSYNC_DATA_ONLY	0x1
#define KGO_COPY_SHUTDOWN	0x1	/* pass the end of the source on as a half-close */

#define KGO_IO_VECTOR		0x01	/* addr is len of struct kgo_iovec */
#define KGO_IO_OFFSET		0x02	/* read, write: arg is an offset in the file */
#define KGO_RECV_PEEK		0x04
#define KGO_RECV_WAITALL	0x08
#define KGO_RECV_TRUNC		0x10
#define KGO_SEND_MORE		0x20
#define KGO_SEND_EOR		0x40

/**
 * struct kgo_sqe - a submission: one operation, run by one goroutine
 * @op: enum kgo_opcode
 * @flags: KGO_SQE_*
 * @op_flags: flags of the operation
 * @max_conns: KGO_OP_SERVE: if not zero, the most connections to handle at once
 * @user_data: returned in its completions
 * @deadline: when its waits give up
 * @group: the handle of the goroutine's group, or 0 for the runtime's root
 * @handle: what it works on
 * @addr: a pointer to a buffer
 * @arg2: a second number, where there is no buffer
 * @arg: a number, a second handle or a second pointer
 * @len: the size of the buffer
 * @aux: a small number
 * @func: KGO_OP_FUNC, KGO_OP_SERVE: what KGO_IOC_LOOKUP returned
 */
struct kgo_sqe {
	__u16 op;
	__u16 flags;
	union {
		__u32 op_flags;
		__u32 max_conns;
	};
	__aligned_u64 user_data;
	__s64 deadline;
	__u64 group;
	__u64 handle;
	union {
		__u64 addr;
		__u64 arg2;
	};
	__u64 arg;
	__u32 len;
	union {
		__u32 aux;
		__u32 func;
	};
};

/* kgo_cqe.flags */
#define KGO_CQE_MORE		0x1	/* the goroutine goes on, and will post again */
#define KGO_CQE_STARTED		0x2	/* for KGO_SQE_NAMED: result is its id */
#define KGO_CQE_HANDOVER	0x4	/* result is a connection, and value its ticket */

/**
 * struct kgo_cqe - a completion
 * @user_data: from the submission
 * @result: what the goroutine returned; a negative errno is a failure
 * @value: a second result, or 0
 * @flags: KGO_CQE_*
 * @reserved: 0
 */
struct kgo_cqe {
	__aligned_u64 user_data;
	__s64 result;
	__s64 value;
	__u32 flags;
	__u32 reserved;
};

/* kgo_rings.cq_flags */
#define KGO_CQ_BACKLOG		0x1	/* completions wait for room; KGO_IOC_ENTER moves them in */

/*
 * The start of the rings' memory. The submissions follow, then the completions.
 *
 * An index counts up for ever, and is masked to find its entry. A producer fills
 * entries and then stores the tail with release order; a consumer loads the tail
 * with acquire order, reads entries, and then stores the head with release order.
 * Each index has a cache line of its own.
 */
struct kgo_rings {
	__u32 sq_tail;		/* written by the program */
	__u32 pad0[15];
	__u32 sq_head;		/* by the kernel */
	__u32 pad1[15];
	__u32 cq_tail;		/* by the kernel */
	__u32 cq_flags;		/* by the kernel */
	__u32 pad2[14];
	__u32 cq_head;		/* by the program */
	__u32 pad3[15];
};

#define KGO_CQES_OFFSET(sq_entries) \
	(sizeof(struct kgo_rings) + (sq_entries) * sizeof(struct kgo_sqe))
#define KGO_RINGS_SIZE(sq_entries, cq_entries) \
	(KGO_CQES_OFFSET(sq_entries) + (cq_entries) * sizeof(struct kgo_cqe))

struct kgo_iovec {
	__aligned_u64 base;
	__u64 len;
};

/**
 * struct kgo_sockaddr - a socket address
 * @addr: a struct sockaddr of any family
 * @len: how many bytes of it count
 * @reserved: 0
 */
struct kgo_sockaddr {
	struct __kernel_sockaddr_storage addr;
	__u32 len;
	__u32 reserved;
};

enum kgo_select_kind {
	KGO_ON_SEND,
	KGO_ON_RECV,
	KGO_ON_TIMER,
	KGO_ON_CANCELLED,	/* a group is cancelled */
	KGO_ON_FINISHED,	/* a group is empty */
	KGO_ON_READABLE,
	KGO_ON_WRITABLE,
};

/**
 * struct kgo_select_case - one case of KGO_OP_SELECT
 * @kind: enum kgo_select_kind
 * @len: for a channel, as for KGO_OP_CHAN_SEND and KGO_OP_CHAN_RECV
 * @handle: what to wait for; 0 turns the case off
 * @addr: for a channel, the element
 */
struct kgo_select_case {
	__u32 kind;
	__u32 len;
	__aligned_u64 handle;
	__u64 addr;
};

/**
 * struct kgo_server_counters - what KGO_OP_SERVER_STATS fills in
 * @accepted: connections accepted
 * @failed: handlers that returned an error, other than for being cancelled
 * @accept_errors: times that accepting failed, and was tried again
 * @active: connections being handled
 */
struct kgo_server_counters {
	__aligned_u64 accepted;
	__u64 failed;
	__u64 accept_errors;
	__u64 active;
};

/*
 * The argument of each ioctl starts with its own size, so that it can grow. The
 * kernel takes a larger one than it knows if the rest is zero, else says E2BIG.
 */
#define KGO_IOC_TYPE		0xBF

#define KGO_IOC_SETUP		_IO(KGO_IOC_TYPE, 0)	/* struct kgo_setup_args */
#define KGO_IOC_ENTER		_IO(KGO_IOC_TYPE, 1)	/* struct kgo_enter_args */
#define KGO_IOC_SPAWN		_IO(KGO_IOC_TYPE, 2)	/* struct kgo_run_args */
#define KGO_IOC_CALL		_IO(KGO_IOC_TYPE, 3)	/* struct kgo_run_args */
#define KGO_IOC_PARK		_IO(KGO_IOC_TYPE, 4)	/* struct kgo_id_args */
#define KGO_IOC_UNPARK		_IO(KGO_IOC_TYPE, 5)	/* struct kgo_id_args */
#define KGO_IOC_CANCEL		_IO(KGO_IOC_TYPE, 6)	/* struct kgo_id_args */
#define KGO_IOC_IMPORT		_IO(KGO_IOC_TYPE, 7)	/* struct kgo_fd_args */
#define KGO_IOC_EXPORT		_IO(KGO_IOC_TYPE, 8)	/* struct kgo_fd_args */
#define KGO_IOC_LOOKUP		_IO(KGO_IOC_TYPE, 9)	/* struct kgo_lookup_args */
#define KGO_IOC_MAXPROCS	_IO(KGO_IOC_TYPE, 10)	/* struct kgo_maxprocs_args */
#define KGO_IOC_STATS		_IO(KGO_IOC_TYPE, 11)	/* struct kgo_stats_args */
#define KGO_IOC_P_STATS		_IO(KGO_IOC_TYPE, 12)	/* struct kgo_p_stats_args */
#define KGO_IOC_REGISTER	_IO(KGO_IOC_TYPE, 32)	/* struct kgo_register_args */
#define KGO_IOC_TAKE_OVER	_IO(KGO_IOC_TYPE, 33)	/* struct kgo_take_over_args */
#define KGO_IOC_HAND_BACK	_IO(KGO_IOC_TYPE, 34)	/* struct kgo_hand_back_args */

/* kgo_setup_args.features */
#define KGO_FEATURE_BPF		0x1	/* goroutines can be BPF programs */

/* kgo_setup_args.flags */
#define KGO_SETUP_EVENTFD	0x1	/* signal an eventfd for each completion */
#define KGO_SETUP_BIND		0x2	/* an M runs only on the CPU of its P */
#define KGO_SETUP_STRICT_ORDER	0x4	/* no random scheduling, even on a lockdep kernel */

/**
 * struct kgo_setup_args - make the runtime, which belongs to the calling process
 * @size: of this struct
 * @flags: KGO_SETUP_*
 * @rings: KGO_RINGS_SIZE() bytes of page-aligned memory, which the kernel pins
 * @sq_entries: a power of two, to KGO_SQ_ENTRIES_MAX
 * @cq_entries: a power of two, to KGO_CQ_ENTRIES_MAX
 * @maxprocs: the most Ps. Here and in the next four, 0 selects the default.
 * @max_threads: the most Ms
 * @max_goroutines: the most goroutines
 * @max_handles: the most handles
 * @max_pinned: the most bytes under direct I/O at once
 * @eventfd: for KGO_SETUP_EVENTFD
 * @ops: out: the kernel's KGO_OP_COUNT
 * @features: out: KGO_FEATURE_*
 */
struct kgo_setup_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 rings;
	__u32 sq_entries;
	__u32 cq_entries;
	__u32 maxprocs;
	__u32 max_threads;
	__u32 max_goroutines;
	__u32 max_handles;
	__u64 max_pinned;
	__s32 eventfd;
	__u32 ops;
	__u64 features;
};

/* kgo_enter_args.flags */
#define KGO_ENTER_SUBMIT	0x1	/* first start all that the submission ring holds */

/**
 * struct kgo_enter_args - submit, and wait for completions
 * @size: of this struct
 * @flags: KGO_ENTER_*
 * @deadline: when to stop waiting
 * @min_complete: wait until the completion ring holds this many
 * @reserved: 0
 */
struct kgo_enter_args {
	__u32 size;
	__u32 flags;
	__s64 deadline;
	__u32 min_complete;
	__u32 reserved;
};

/* kgo_run_args.flags */
#define KGO_RUN_WAIT_FOR_ROOM	0x1	/* wait, until the deadline, if the group is at its limit */

/**
 * struct kgo_run_args - spawn one operation, or call it and wait for its result
 * @size: of this struct
 * @flags: KGO_RUN_*
 * @sqe: the operation
 * @result: out: the goroutine's id, or the result of the call
 * @value: out: the second result of the call
 */
struct kgo_run_args {
	__u32 size;
	__u32 flags;
	struct kgo_sqe sqe;
	__s64 result;
	__s64 value;
};

/**
 * struct kgo_id_args - park, unpark or cancel a goroutine
 * @size: of this struct
 * @reserved: 0
 * @id: from KGO_IOC_SPAWN or KGO_CQE_STARTED
 */
struct kgo_id_args {
	__u32 size;
	__u32 reserved;
	__aligned_u64 id;
};

/**
 * struct kgo_fd_args - make a handle for a descriptor's file, or the reverse
 * @size: of this struct
 * @fd: in for an import; out for an export, and close-on-exec
 * @handle: out for an import; in for an export
 */
struct kgo_fd_args {
	__u32 size;
	__s32 fd;
	__aligned_u64 handle;
};

/**
 * struct kgo_lookup_args - find a function by name
 * @size: of this struct
 * @func: out: its number in this runtime
 * @name: ended by a NUL
 */
struct kgo_lookup_args {
	__u32 size;
	__u32 func;
	char name[KGO_NAME_MAX];
};

/**
 * struct kgo_maxprocs_args - stop the world and change the number of Ps
 * @size: of this struct
 * @maxprocs: the most to use, or 0 for all
 * @previous: out: how many were active
 * @reserved: 0
 */
struct kgo_maxprocs_args {
	__u32 size;
	__u32 maxprocs;
	__u32 previous;
	__u32 reserved;
};

/**
 * struct kgo_counters - what one P, or all of them, have done
 * @runs: times that it started or resumed a goroutine
 * @spawns: goroutines spawned by its goroutines
 * @steals: times that it took work from another P
 * @stolen: goroutines that those steals took
 * @global_gets: goroutines that it took from the global queue
 * @overflows: times that its queue was full
 * @inbox_gets: goroutines that it took from its inbox and its timers
 * @preemptions: time slices that ran out
 * @stack_copies: compact stacks that it saved
 */
struct kgo_counters {
	__aligned_u64 runs;
	__u64 spawns;
	__u64 steals;
	__u64 stolen;
	__u64 global_gets;
	__u64 overflows;
	__u64 inbox_gets;
	__u64 preemptions;
	__u64 stack_copies;
};

/**
 * struct kgo_stats_args - a snapshot of the runtime; all but @size is out
 * @size: of this struct
 * @ps: Ps, active or not
 * @procs: active Ps
 * @idle_procs: active Ps that no M holds
 * @threads: Ms
 * @idle_threads: Ms that wait for work
 * @global_queued: goroutines in the global queue
 * @goroutines: goroutines allocated, with the dead ones in pools
 * @stacks: stacks allocated, with the unused ones in pools
 * @handles: open handles
 * @wakeups: times that an M was asked to look for work
 * @handoffs: times that an M gave up its P to block
 * @world_stops: times that the world was stopped
 * @total: the sum over the Ps
 */
struct kgo_stats_args {
	__u32 size;
	__u32 ps;
	__u32 procs;
	__u32 idle_procs;
	__u32 threads;
	__u32 idle_threads;
	__u32 global_queued;
	__u32 goroutines;
	__u32 stacks;
	__u32 handles;
	__aligned_u64 wakeups;
	__u64 handoffs;
	__u64 world_stops;
	struct kgo_counters total;
};

/* kgo_p_stats_args.flags */
#define KGO_P_IS_ACTIVE		0x1	/* within maxprocs, and its CPU is online */
#define KGO_P_IS_RUNNING	0x2	/* an M holds it */

/**
 * struct kgo_p_stats_args - a snapshot of one P; all after @index is out
 * @size: of this struct
 * @index: which P, in the order of their CPUs
 * @cpu: its CPU
 * @queued: goroutines in its queue and run-next slot
 * @flags: KGO_P_IS_*
 * @reserved: 0
 * @counters: its totals
 */
struct kgo_p_stats_args {
	__u32 size;
	__u32 index;
	__u32 cpu;
	__u32 queued;
	__u32 flags;
	__u32 reserved;
	struct kgo_counters counters;
};

/* kgo_register_args.flags */
#define KGO_REGISTER_CHECK_ONLY	0x1	/* only see whether it would be refused */

/**
 * struct kgo_register_args - make a BPF program the function of some name
 * @size: of this struct
 * @flags: KGO_REGISTER_*
 * @fd: the program, of type BPF_PROG_TYPE_SYSCALL
 * @func: out: its number in this runtime, which a name keeps. A check gives 0 for
 *	a name that has none yet.
 * @why: if not zero, a pointer to KGO_WHY_MAX bytes. On failure they get a string
 *	that explains it, which may be empty.
 * @name: ended by a NUL
 */
struct kgo_register_args {
	__u32 size;
	__u32 flags;
	__s32 fd;
	__u32 func;
	__aligned_u64 why;
	char name[KGO_NAME_MAX];
};

/**
 * struct kgo_take_over_args - fetch the bytes that came with a connection
 * @size: of this struct
 * @reserved: 0
 * @ticket: from KGO_CQE_HANDOVER
 * @payload: a pointer to room for what the goroutine has to say
 * @unread: a pointer to room for what it had received, and not yet read
 * @payload_len: in: the room at @payload; out: the whole length, even if that is more
 * @unread_len: the same for @unread
 */
struct kgo_take_over_args {
	__u32 size;
	__u32 reserved;
	__aligned_u64 ticket;
	__u64 payload;
	__u64 unread;
	__u32 payload_len;
	__u32 unread_len;
};

/**
 * struct kgo_hand_back_args - give a connection back to its goroutine, and close the ticket
 * @size: of this struct
 * @unread_len: at most the size of the goroutine's buffer
 * @ticket: from KGO_CQE_HANDOVER
 * @unread: a pointer to what the goroutine is to read next, ahead of the socket
 * @result: what its kgo_hand_over() returns
 */
struct kgo_hand_back_args {
	__u32 size;
	__u32 unread_len;
	__aligned_u64 ticket;
	__u64 unread;
	__s64 result;
};

#endif /* _UAPI_LINUX_KGO_H */
