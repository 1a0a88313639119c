// SPDX-License-Identifier: GPL-2.0
/* Channels, timers and groups, for user programs. */
#include "sync/chan_user.h"
#include "user/op.h"

static void chan_get(void *chan)
{
	__kgo_chan_get(chan);
}

static void chan_put(void *chan)
{
	__kgo_chan_put(chan);
}

static void chan_free(void *chan)
{
	__kgo_chan_free(chan);
}

const struct kgo_handle_type kgo_chan_handle = { chan_get, chan_put, chan_free };

long kgo_op_chan_make(struct kgo_request *req)
{
	struct kgo_handle *handle = kgo_handle_reserve(&req->user->handles);

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	return kgo_handle_install(handle, &kgo_chan_handle,
				  kgo_chan_make_raw(NULL, req->sqe->len, req->sqe->arg));
}

/* The program states the element's size each time, which stands in for a type check. */
int kgo_check_elem_size(const struct kgo_chan *chan, u64 addr, u32 len, bool may_discard)
{
	if (may_discard && !addr)
		return len ? -EFAULT : 0;
	return len == __kgo_chan_elem_size(chan) ? 0 : -EMSGSIZE;
}

long kgo_op_chan_send(struct kgo_request *req)
{
	const struct kgo_sqe *sqe = req->sqe;

	return kgo_check_elem_size(req->object, sqe->addr, sqe->len, false) ?:
	       kgo_chan_send_user(req->object, u64_to_user_ptr(sqe->addr), req->deadline);
}

long kgo_op_chan_recv(struct kgo_request *req)
{
	const struct kgo_sqe *sqe = req->sqe;

	return kgo_check_elem_size(req->object, sqe->addr, sqe->len, true) ?:
	       kgo_chan_recv_user(req->object, u64_to_user_ptr(sqe->addr), req->deadline);
}

long kgo_op_chan_close(struct kgo_request *req)
{
	return __kgo_chan_close(req->object);
}

long kgo_op_chan_len(struct kgo_request *req)
{
	req->value = __kgo_chan_cap(req->object);
	return __kgo_chan_len(req->object);
}

static void timer_get(void *timer)
{
	kgo_timer_get(timer);
}

static void timer_put(void *timer)
{
	kgo_timer_put(timer);
}

static void timer_free(void *timer)
{
	kgo_timer_free(timer);
}

const struct kgo_handle_type kgo_timer_handle = { timer_get, timer_put, timer_free };

long kgo_op_timer_make(struct kgo_request *req)
{
	struct kgo_handle *handle = kgo_handle_reserve(&req->user->handles);

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	/* The owner selects the runtime whose Ps keep the time. */
	return kgo_handle_install(handle, &kgo_timer_handle, kgo_timer_make(req->user->root));
}

long kgo_op_timer_start(struct kgo_request *req)
{
	return kgo_timer_start(req->object, min_t(u64, req->sqe->arg, KGO_FOREVER), req->sqe->arg2);
}

long kgo_op_timer_stop(struct kgo_request *req)
{
	return kgo_timer_stop(req->object);
}

long kgo_op_timer_wait(struct kgo_request *req)
{
	return kgo_timer_wait(req->object, req->deadline);
}

static void group_get(void *group)
{
	kgo_group_get(group);
}

static void group_put(void *group)
{
	kgo_group_put(group);
}

static void group_close(void *group)
{
	kgo_group_close(group);
}

const struct kgo_handle_type kgo_group_handle = { group_get, group_put, group_close };

static long make_group_in(struct kgo_request *req, struct kgo_group *parent)
{
	const struct kgo_group_opts opts = {
		.deadline = req->sqe->arg,
		.limit = req->sqe->aux,
		.cancel_on_error = req->sqe->op_flags & KGO_GROUP_FAIL_FAST,
	};
	struct kgo_handle *handle;
	struct kgo_group *group;
	long id;

	if (opts.deadline < 0)
		return -EINVAL;
	handle = kgo_handle_reserve(&req->user->handles);
	if (IS_ERR(handle))
		return PTR_ERR(handle);
	group = kgo_group_create_and_get(parent, &opts);
	id = kgo_handle_install(handle, &kgo_group_handle, group);
	if (id > 0)
		kgo_group_put(group);
	return id;
}

long kgo_op_group_make(struct kgo_request *req)
{
	struct kgo_group *parent = kgo_user_group(req->user, req->sqe->handle);
	long id;

	if (IS_ERR(parent))
		return PTR_ERR(parent);
	id = make_group_in(req, parent);
	kgo_group_put(parent);
	return id;
}

long kgo_op_group_cancel(struct kgo_request *req)
{
	kgo_group_cancel(req->object);
	return 0;
}

long kgo_op_group_cancelled(struct kgo_request *req)
{
	req->value = kgo_group_cancelled(req->object);
	return !!req->value;
}

long kgo_op_group_wait(struct kgo_request *req)
{
	int err = kgo_group_wait(req->object, req->deadline);

	req->value = kgo_group_error(req->object);
	return err;
}

long kgo_op_group_own(struct kgo_request *req)
{
	struct kgo_handle *owned = kgo_handle_get(&req->user->handles, req->sqe->arg, NULL);
	int err;

	if (IS_ERR(owned))
		return PTR_ERR(owned);
	err = owned->type == &kgo_goroutine_handle ? -EBADFD : kgo_handle_own(owned, req->object);
	kgo_handle_put(owned);
	return err;
}
