// SPDX-License-Identifier: GPL-2.0
/* Servers, for user programs, and the handlers that are built in. */
#include <linux/resource.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "user/op.h"

/* What a proxied connection takes: its two sockets; its handler, and one for each direction. */
#define PROXY_FILES		2
#define PROXY_GOROUTINES	3

#define RELAY_TRIES		250
#define RELAY_PAUSE_NS		(4 * NSEC_PER_MSEC)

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

/* Or else the acceptor would take the last of what its handlers need, and they would all fail. */
static unsigned int proxy_capacity(struct kgo_user *user)
{
	const struct kgo_io_policy *io = &user->policy.io;
	long nofile = min_t(unsigned long, READ_ONCE(io->rlimits[RLIMIT_NOFILE].rlim_cur), INT_MAX);
	long by_files = (nofile - atomic_read(&io->files)) / PROXY_FILES;
	long by_goroutines = (user->rt->max_goroutines - 1L) / PROXY_GOROUTINES;

	return max(min(by_files, by_goroutines), 1L);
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
		opts.max_conns = min_not_zero(opts.max_conns, proxy_capacity(own->user));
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

static long echo(struct kgo_body *body, struct kgo_args *args)
{
	return args->conn ? kgo_copy(args->conn, args->conn, KGO_FOREVER) : -ENOTCONN;
}

/* Try each of the server's addresses in turn, each for @args->arg nanoseconds. */
static noinline_for_stack struct kgo_file *dial_upstream(const struct kgo_args *args)
{
	const struct kgo_sockaddr *next = args->data, *end = args->data + args->len;
	struct kgo_file *upstream = ERR_PTR(-EDESTADDRREQ);
	struct kgo_addr addr;

	if (args->len % sizeof(*next))
		return ERR_PTR(-EINVAL);
	for (; next < end && IS_ERR(upstream); next++) {
		if (kgo_addr_from_abi(&addr, next))
			return ERR_PTR(-EINVAL);
		upstream = kgo_dial_for(&kgo_user_self()->policy.io, NULL, SOCK_STREAM, &addr,
					args->arg ? kgo_after(args->arg) : KGO_FOREVER);
	}
	return upstream;
}

/* The goroutines of the connection before may still be on their way out. */
static long relay_once_there_is_room(struct kgo_file *conn, struct kgo_file *upstream)
{
	for (int tries = 1;; tries++) {
		long ret = kgo_relay(conn, upstream, KGO_FOREVER);

		if (ret != -EAGAIN || tries == RELAY_TRIES)
			return ret;
		ret = kgo_sleep_until(kgo_after(RELAY_PAUSE_NS));
		if (ret)
			return ret;
	}
}

static long proxy(struct kgo_body *body, struct kgo_args *args)
{
	struct kgo_file *upstream = args->conn ? dial_upstream(args) : ERR_PTR(-ENOTCONN);
	long ret;

	if (IS_ERR(upstream))
		return PTR_ERR(upstream);
	ret = relay_once_there_is_room(args->conn, upstream);
	kgo_close(upstream);
	return ret;
}

/* Their first reference is never dropped. */
static struct {
	const char *name;
	struct kgo_body body;
} builtins[] = {
	{ "echo", { .call = echo, .refs = REFCOUNT_INIT(1), .compact = true, .exported = true } },
	{ "proxy", { .call = proxy, .refs = REFCOUNT_INIT(1), .compact = true, .exported = true } },
};

struct kgo_body *kgo_builtin_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		if (!strcmp(builtins[i].name, name))
			return &builtins[i].body;
	return NULL;
}
