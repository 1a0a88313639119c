// SPDX-License-Identifier: GPL-2.0
/* The table of operations, and those that need no more than the scheduler. */
#include "user/op.h"

long kgo_op_run_on_handle(struct kgo_request *req, const struct kgo_handle_type *type,
			  kgo_op_fn_t *fn)
{
	long result;

	req->handle = kgo_handle_get(&req->user->handles, req->sqe->handle, type);
	if (IS_ERR(req->handle))
		return PTR_ERR(req->handle);
	req->object = req->handle->object;
	result = fn(req);
	kgo_handle_put(req->handle);
	return result;
}

struct kgo_group *kgo_user_group(struct kgo_user *user, u64 id)
{
	if (!id)
		return kgo_group_get(user->root);
	if (id == KGO_GROUP_SELF && kgo_user_self() == user)
		return kgo_group_get(kgo_group_self());
	return kgo_handle_get_object(&user->handles, id, &kgo_group_handle);
}

static long op_nop(struct kgo_request *req)
{
	return 0;
}

static long op_sleep(struct kgo_request *req)
{
	const struct kgo_sqe *sqe = req->sqe;
	ktime_t until = sqe->op_flags & KGO_SLEEP_UNTIL ? min_t(u64, sqe->arg, KGO_FOREVER) :
							  kgo_after(sqe->arg);

	if (until <= req->deadline)
		return kgo_sleep_until(until);
	return kgo_sleep_until(req->deadline) ?: -ETIMEDOUT;
}

static long op_park(struct kgo_request *req)
{
	return kgo_park(req->deadline);
}

static long op_func(struct kgo_request *req)
{
	const struct kgo_sqe *sqe = req->sqe;
	struct kgo_args args = {
		.arg = sqe->arg,
		.handle = sqe->handle,
		.addr = u64_to_user_ptr(sqe->addr),
		.len = sqe->len,
		.deadline = req->deadline,
		.user_data = sqe->user_data,
	};
	long result = kgo_safe_point() ?: kgo_func_call(&req->user->funcs, sqe->func, &args);

	req->value = args.value;
	return result;
}

static long close_handle(struct kgo_request *req)
{
	/* Its goroutine closes that one. */
	if (req->handle->type == &kgo_goroutine_handle)
		return -EBADFD;
	return kgo_handle_close(req->handle);
}

static long op_close(struct kgo_request *req)
{
	return kgo_op_run_on_handle(req, NULL, close_handle);
}

#define STREAM_FLAGS	(KGO_IO_VECTOR | KGO_IO_OFFSET)
#define RECV_FLAGS	(KGO_IO_VECTOR | KGO_RECV_PEEK | KGO_RECV_WAITALL | KGO_RECV_TRUNC)
#define SEND_FLAGS	(KGO_IO_VECTOR | KGO_SEND_MORE | KGO_SEND_EOR)

const struct kgo_op kgo_ops[KGO_OP_COUNT] = {
	[KGO_OP_NOP] = {
		.run = op_nop,
	},
	[KGO_OP_SLEEP] = {
		.run = op_sleep,
		.op_flags = KGO_SLEEP_UNTIL,
		.uses = KGO_USES_ARG,
		.irreversible = true,
	},
	[KGO_OP_PARK] = {
		.run = op_park,
	},
	[KGO_OP_FUNC] = {
		.run = op_func,
		.uses = KGO_USES_HANDLE | KGO_USES_BUFFER | KGO_USES_ARG | KGO_USES_AUX,
		.irreversible = true,
	},
	[KGO_OP_CLOSE] = {
		.run = op_close,
		.uses = KGO_USES_HANDLE,
		.runner = KGO_BY_SUBMITTER,
	},

	[KGO_OP_CHAN_MAKE] = {
		.run = kgo_op_chan_make,
		.uses = KGO_USES_LEN | KGO_USES_ARG,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_CHAN_SEND] = {
		.run = kgo_op_chan_send,
		.attempt = kgo_op_chan_send,
		.type = &kgo_chan_handle,
		.uses = KGO_USES_BUFFER,
		.runner = KGO_BY_CALLER,
	},
	[KGO_OP_CHAN_RECV] = {
		.run = kgo_op_chan_recv,
		.attempt = kgo_op_chan_recv,
		.type = &kgo_chan_handle,
		.uses = KGO_USES_BUFFER,
		.runner = KGO_BY_CALLER,
	},
	[KGO_OP_CHAN_CLOSE] = {
		.run = kgo_op_chan_close,
		.type = &kgo_chan_handle,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_CHAN_LEN] = {
		.run = kgo_op_chan_len,
		.type = &kgo_chan_handle,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_SELECT] = {
		.run = kgo_op_select,
		.op_flags = KGO_SELECT_IN_ORDER,
		.uses = KGO_USES_BUFFER,
		.runner = KGO_BY_CALLER,
	},

	[KGO_OP_TIMER_MAKE] = {
		.run = kgo_op_timer_make,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_TIMER_START] = {
		.run = kgo_op_timer_start,
		.type = &kgo_timer_handle,
		.uses = KGO_USES_ARG | KGO_USES_ADDR,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_TIMER_STOP] = {
		.run = kgo_op_timer_stop,
		.type = &kgo_timer_handle,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_TIMER_WAIT] = {
		.run = kgo_op_timer_wait,
		.type = &kgo_timer_handle,
		.runner = KGO_BY_CALLER,
	},

	[KGO_OP_GROUP_MAKE] = {
		.run = kgo_op_group_make,
		.op_flags = KGO_GROUP_FAIL_FAST,
		.uses = KGO_USES_HANDLE | KGO_USES_ARG | KGO_USES_AUX,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_GROUP_CANCEL] = {
		.run = kgo_op_group_cancel,
		.type = &kgo_group_handle,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_GROUP_CANCELLED] = {
		.run = kgo_op_group_cancelled,
		.type = &kgo_group_handle,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_GROUP_WAIT] = {
		.run = kgo_op_group_wait,
		.type = &kgo_group_handle,
		.runner = KGO_BY_CALLER,
	},
	[KGO_OP_GROUP_OWN] = {
		.run = kgo_op_group_own,
		.type = &kgo_group_handle,
		.uses = KGO_USES_ARG,
		.runner = KGO_BY_SUBMITTER,
	},

	[KGO_OP_ACCEPT] = {
		.run = kgo_op_accept,
		.type = &kgo_file_handle,
		.runner = KGO_BY_CALLER,
	},
	[KGO_OP_DIAL] = {
		.run = kgo_op_dial,
		.uses = KGO_USES_ADDR | KGO_USES_AUX,
	},
	[KGO_OP_READ] = {
		.run = kgo_op_read,
		.attempt = kgo_op_read_now,
		.type = &kgo_file_handle,
		.op_flags = STREAM_FLAGS,
		.uses = KGO_USES_BUFFER | KGO_USES_ARG,
		.runner = KGO_BY_CALLER,
	},
	/* A pipe would send a thread SIGPIPE. */
	[KGO_OP_WRITE] = {
		.run = kgo_op_write,
		.attempt = kgo_op_write_now,
		.type = &kgo_file_handle,
		.op_flags = STREAM_FLAGS,
		.uses = KGO_USES_BUFFER | KGO_USES_ARG,
	},
	[KGO_OP_RECV] = {
		.run = kgo_op_recv,
		.attempt = kgo_op_recv_now,
		.type = &kgo_file_handle,
		.op_flags = RECV_FLAGS,
		.uses = KGO_USES_BUFFER | KGO_USES_ARG,
		.runner = KGO_BY_CALLER,
	},
	[KGO_OP_SEND] = {
		.run = kgo_op_send,
		.attempt = kgo_op_send_now,
		.type = &kgo_file_handle,
		.op_flags = SEND_FLAGS,
		.uses = KGO_USES_BUFFER | KGO_USES_ARG,
		.runner = KGO_BY_CALLER,
	},
	[KGO_OP_SHUTDOWN] = {
		.run = kgo_op_shutdown,
		.type = &kgo_file_handle,
		.uses = KGO_USES_AUX,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_SET_OPTION] = {
		.run = kgo_op_set_option,
		.type = &kgo_file_handle,
		.uses = KGO_USES_AUX | KGO_USES_ADDR | KGO_USES_ARG,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_LOCAL_ADDR] = {
		.run = kgo_op_local_addr,
		.type = &kgo_file_handle,
		.uses = KGO_USES_ADDR,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_PEER_ADDR] = {
		.run = kgo_op_peer_addr,
		.type = &kgo_file_handle,
		.uses = KGO_USES_ADDR,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_FSYNC] = {
		.run = kgo_op_fsync,
		.type = &kgo_file_handle,
		.op_flags = KGO_FSYNC_DATA_ONLY,
	},
	[KGO_OP_COPY] = {
		.run = kgo_op_copy,
		.type = &kgo_file_handle,
		.op_flags = KGO_COPY_SHUTDOWN,
		.uses = KGO_USES_ARG | KGO_USES_ADDR | KGO_USES_AUX,
		.irreversible = true,
	},
	[KGO_OP_RELAY] = {
		.run = kgo_op_relay,
		.type = &kgo_file_handle,
		.uses = KGO_USES_ARG,
		.irreversible = true,
	},

	[KGO_OP_SERVE] = {
		.run = kgo_op_serve,
		.type = &kgo_file_handle,
		.op_flags = U32_MAX,	/* max_conns */
		.uses = KGO_USES_BUFFER | KGO_USES_ARG | KGO_USES_AUX,
		.runner = KGO_BY_SUBMITTER,
	},
	[KGO_OP_SERVER_WAIT] = {
		.run = kgo_op_server_wait,
		.type = &kgo_server_handle,
		.runner = KGO_BY_CALLER,
	},
	[KGO_OP_SERVER_DRAIN] = {
		.run = kgo_op_server_drain,
		.type = &kgo_server_handle,
		.runner = KGO_BY_CALLER,
	},
	[KGO_OP_SERVER_STATS] = {
		.run = kgo_op_server_stats,
		.type = &kgo_server_handle,
		.uses = KGO_USES_ADDR,
		.runner = KGO_BY_SUBMITTER,
	},
};
