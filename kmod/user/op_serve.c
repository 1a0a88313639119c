// SPDX-License-Identifier: GPL-2.0
/* Servers, for user programs. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "user/op.h"

/*
 * A server in a group of its own, which holds a reference until the last handler
 * has returned. So closing the handle need not wait. Constant, but for @refs.
 */
struct user_server {
	refcount_t refs;
	struct kgo_owned owned;
	struct kgo_group *group;
	struct kgo_server *server;
	struct kgo_user *user;
	u64 arg;
	u64 user_data;
	u32 func;
	u32 len;
	u8 data[] __aligned(8);
};

static void server_get(void *object)
{
	struct user_server *own = object;

	refcount_inc(&own->refs);
}

static void server_put(void *object)
{
	struct user_server *own = object;

	if (!refcount_dec_and_test(&own->refs))
		return;
	if (own->server)
		kgo_server_put(own->server);
	if (own->group)
		kgo_group_put(own->group);
	kfree(own);
}

static void server_close(void *object)
{
	struct user_server *own = object;

	kgo_group_release(own->group);
}

const struct kgo_handle_type kgo_server_handle = { server_get, server_put, server_close };

static void release_for_group(struct kgo_owned *owned)
{
	server_put(container_of(owned, struct user_server, owned));
}

static long call_handler(struct kgo_file *conn, void *object)
{
	struct user_server *own = object;
	struct kgo_args args = {
		.arg = own->arg,
		.data = own->data,
		.len = own->len,
		.deadline = KGO_FOREVER,
		.conn = conn,
		.user_data = own->user_data,
	};

	return kgo_safe_point() ?: kgo_func_call(&own->user->funcs, own->func, &args);
}

/* The caller is a goroutine in the parent group or a counted call, so that cannot end. */
static int start(struct user_server *own, const struct kgo_request *req)
{
	struct kgo_serve_opts opts = { .max_conns = req->sqe->max_conns };
	int ret = kgo_func_compact(&own->user->funcs, own->func);
	struct kgo_server *server;
	struct kgo_group *group;

	if (ret < 0)
		return ret;
	opts.compact = ret;
	if (kgo_func_is(&own->user->funcs, own->func, kgo_builtin_find("proxy")))
		opts.max_conns = min_not_zero(opts.max_conns, kgo_proxy_capacity(own->user));
	if (copy_from_user(own->data, u64_to_user_ptr(req->sqe->addr), own->len))
		return -EFAULT;

	group = kgo_group_create_and_get(kgo_group_self() ?: own->user->root, NULL);
	if (IS_ERR(group))
		return PTR_ERR(group);
	own->group = group;
	ret = kgo_group_own(group, &own->owned, release_for_group);
	if (!ret) {
		server_get(own);
		server = kgo_serve(group, req->object, call_handler, own, &opts);
		ret = PTR_ERR_OR_ZERO(server);
	}
	if (ret)
		kgo_group_release(group);
	else
		own->server = kgo_server_get(server);
	return ret;
}

long kgo_op_serve(struct kgo_request *req)
{
	const struct kgo_sqe *sqe = req->sqe;
	struct kgo_handle *handle;
	struct user_server *own;
	long ret;

	if (sqe->len > KGO_SERVE_DATA_MAX)
		return -E2BIG;
	own = kzalloc(struct_size(own, data, sqe->len), GFP_KERNEL_ACCOUNT);
	if (!own)
		return -ENOMEM;
	refcount_set(&own->refs, 1);
	own->user = req->user;
	own->arg = sqe->arg;
	own->user_data = sqe->user_data;
	own->func = sqe->func;
	own->len = sqe->len;

	handle = kgo_handle_reserve(&req->user->handles);
	if (IS_ERR(handle)) {
		ret = PTR_ERR(handle);
	} else {
		ret = start(own, req);
		ret = kgo_handle_install(handle, &kgo_server_handle, ret ? ERR_PTR(ret) : own);
	}
	server_put(own);
	return ret;
}

static struct kgo_server *server_of(const struct kgo_request *req)
{
	const struct user_server *own = req->object;

	return own->server;
}

long kgo_op_server_wait(struct kgo_request *req)
{
	return kgo_server_wait(server_of(req), req->deadline);
}

long kgo_op_server_drain(struct kgo_request *req)
{
	return kgo_server_drain(server_of(req), req->deadline);
}

long kgo_op_server_stats(struct kgo_request *req)
{
	struct kgo_server_counters counters;
	struct kgo_server_stats stats;

	kgo_server_stats(server_of(req), &stats);
	counters = (struct kgo_server_counters){
		.accepted = stats.accepted,
		.failed = stats.failed,
		.accept_errors = stats.accept_errors,
		.active = stats.active,
	};
	return copy_to_user(u64_to_user_ptr(req->sqe->addr), &counters, sizeof(counters)) ?
	       -EFAULT : 0;
}
