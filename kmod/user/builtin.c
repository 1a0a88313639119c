// SPDX-License-Identifier: GPL-2.0
/* The connection handlers that are built in: "echo" and "proxy". */
#include <linux/resource.h>

#include "user/op.h"

/* What a proxied connection takes: its two sockets; its handler, and one for each direction. */
#define PROXY_FILES		2
#define PROXY_GOROUTINES	3

#define RELAY_TRIES		250
#define RELAY_PAUSE_NS		(4 * NSEC_PER_MSEC)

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

/* Or else the acceptor would take the last of what its handlers need, and they would all fail. */
unsigned int kgo_proxy_capacity(struct kgo_user *user)
{
	const struct kgo_io_policy *io = &user->policy.io;
	long nofile = min_t(unsigned long, READ_ONCE(io->rlimits[RLIMIT_NOFILE].rlim_cur), INT_MAX);
	long by_files = (nofile - atomic_read(&io->files)) / PROXY_FILES;
	long by_goroutines = (user->rt->max_goroutines - 1L) / PROXY_GOROUTINES;

	return max(min(by_files, by_goroutines), 1L);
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
