/* SPDX-License-Identifier: GPL-2.0 */
/* The built-in operations. Each only translates handles and buffers for the kernel's API. */
#ifndef _KGO_USER_OP_H
#define _KGO_USER_OP_H

#include <linux/nospec.h>

#include "user/user.h"

/* One run of an operation. It is on the stack, so nobody else may point at it. */
struct kgo_request {
	struct kgo_user *user;
	const struct kgo_sqe *sqe;	/* the kernel's copy, checked */
	struct kgo_handle *handle;	/* sqe->handle, if the operation names a type */
	void *object;			/* what that stands for */
	ktime_t deadline;
	s64 value;			/* the second result */
};

typedef long kgo_op_fn_t(struct kgo_request *req);

/* The fields of a submission that an operation uses. The rest must be zero. */
#define KGO_USES_HANDLE	BIT(0)
#define KGO_USES_ADDR	BIT(1)
#define KGO_USES_ARG	BIT(2)
#define KGO_USES_LEN	BIT(3)
#define KGO_USES_AUX	BIT(4)
#define KGO_USES_BUFFER	(KGO_USES_ADDR | KGO_USES_LEN)

/* Who may run an operation that has neither a group nor an id, besides a goroutine. */
enum kgo_op_runner {
	KGO_BY_GOROUTINE,	/* nobody */
	KGO_BY_CALLER,		/* a thread that waits for it; teardown can wake that */
	KGO_BY_SUBMITTER,	/* any thread, since it never waits */
};

struct kgo_op {
	kgo_op_fn_t *run;
	/*
	 * If set, the submitter first calls this with the deadline KGO_NOW. It
	 * returns -ETIMEDOUT, having done nothing, to leave it to a goroutine.
	 */
	kgo_op_fn_t *attempt;
	const struct kgo_handle_type *type;	/* of sqe->handle, to look it up first */
	u32 op_flags;				/* those that it knows */
	u8 uses;
	u8 runner;
	bool irreversible;	/* one that is interrupted cannot just be started again */
};

extern const struct kgo_op kgo_ops[KGO_OP_COUNT];

/* Returns 0, -EOPNOTSUPP or -EINVAL. Makes the opcode safe as an index under speculation. */
static __always_inline int kgo_op_check(struct kgo_sqe *sqe)
{
	const struct kgo_op *op;

	if (unlikely(sqe->op >= KGO_OP_COUNT))
		return -EOPNOTSUPP;
	sqe->op = array_index_nospec(sqe->op, KGO_OP_COUNT);
	op = &kgo_ops[sqe->op];
	if (unlikely(sqe->flags & ~KGO_SQE_NAMED || sqe->op_flags & ~op->op_flags ||
		     sqe->deadline < 0 ||
		     (sqe->handle && !(op->uses & KGO_USES_HANDLE) && !op->type) ||
		     (sqe->addr && !(op->uses & KGO_USES_ADDR)) ||
		     (sqe->arg && !(op->uses & KGO_USES_ARG)) ||
		     (sqe->len && !(op->uses & KGO_USES_LEN)) ||
		     (sqe->aux && !(op->uses & KGO_USES_AUX))))
		return -EINVAL;
	return 0;
}

/* For a submission that has been checked. */
static __always_inline const struct kgo_op *kgo_op_of(const struct kgo_sqe *sqe)
{
	return &kgo_ops[sqe->op];
}

/* op.c */
long kgo_op_run_on_handle(struct kgo_request *req, const struct kgo_handle_type *type,
			  kgo_op_fn_t *fn);

/* The group that @id names, or the root for 0; with a reference, or an ERR_PTR(). */
struct kgo_group *kgo_user_group(struct kgo_user *user, u64 id);

/* op_sync.c */
kgo_op_fn_t kgo_op_chan_make, kgo_op_chan_send, kgo_op_chan_recv, kgo_op_chan_close,
	kgo_op_chan_len, kgo_op_timer_make, kgo_op_timer_start, kgo_op_timer_stop,
	kgo_op_timer_wait, kgo_op_group_make, kgo_op_group_cancel, kgo_op_group_cancelled,
	kgo_op_group_wait, kgo_op_group_own;
int kgo_check_elem_size(const struct kgo_chan *chan, u64 addr, u32 len, bool may_discard);

/* op_select.c */
kgo_op_fn_t kgo_op_select;

/* For an enum kgo_select_kind: its type of handle, or NULL if it is none; and its case. */
const struct kgo_handle_type *kgo_case_type(u32 kind);
struct kgo_case kgo_case_of(u32 kind, void *object, void *elem);

/* op_io.c */
kgo_op_fn_t kgo_op_accept, kgo_op_dial, kgo_op_read, kgo_op_write, kgo_op_recv, kgo_op_send,
	kgo_op_shutdown, kgo_op_set_option, kgo_op_local_addr, kgo_op_peer_addr, kgo_op_fsync,
	kgo_op_copy, kgo_op_relay;
kgo_op_fn_t kgo_op_read_now, kgo_op_write_now, kgo_op_recv_now, kgo_op_send_now;
/* Returns a handle. */
long kgo_user_dial(struct kgo_user *user, int type, const struct kgo_addr *addr, ktime_t deadline);
int kgo_addr_from_abi(struct kgo_addr *addr, const struct kgo_sockaddr *abi);

/* op_serve.c */
extern const struct kgo_handle_type kgo_server_handle;
kgo_op_fn_t kgo_op_serve, kgo_op_server_wait, kgo_op_server_drain, kgo_op_server_stats;

/* builtin.c: the most connections that a server of "proxy" should handle at once. */
unsigned int kgo_proxy_capacity(struct kgo_user *user);

#endif /* _KGO_USER_OP_H */
