// SPDX-License-Identifier: GPL-2.0
/*
 * A server: one goroutine that accepts, and one for each connection. They share
 * a group, which owns the server.
 */
#include <linux/slab.h>

#include "io/poll.h"

#define BACKOFF_MIN_NS	NSEC_PER_MSEC
#define BACKOFF_MAX_NS	(250 * NSEC_PER_MSEC)

/*
 * What guards each field:
 *
 * I: Constant once kgo_serve() has spawned the acceptor.
 * L: @lock.
 */
struct kgo_server {
	refcount_t refs;
	struct kgo_owned owned;
	struct kgo_group *group;	/* I */
	struct kgo_g *acceptor;		/* I */
	struct kgo_file *listener;	/* I */
	kgo_handler_t handler;		/* I */
	void *arg;			/* I */
	struct kgo_serve_opts opts;	/* I */

	spinlock_t lock;		/* nests outside a file's lock */
	struct list_head conns;		/* L: those that have not been told of a drain */
	struct kgo_server_stats stats;	/* L */
	struct kgo_g *paused;		/* L: the acceptor, if a handler's end should wake it */
	bool draining;			/* L */
	int stopped_by;			/* L: the error that ended accepting */
};

struct client {
	struct kgo_server *server;
	struct kgo_file *conn;
};

static void add_client(struct kgo_server *server, struct kgo_file *conn)
{
	/* For remove_client(), since the handler may close the connection. */
	kgo_file_get(conn);

	spin_lock(&server->lock);
	server->stats.accepted++;
	server->stats.active++;
	list_add_tail(&conn->served, &server->conns);
	if (server->draining)
		kgo_poll_drain(conn);
	spin_unlock(&server->lock);
}

static void remove_client(struct kgo_server *server, struct kgo_file *conn, bool failed)
{
	/* First, so that the acceptor wakes to find room for another file. */
	kgo_close(conn);

	spin_lock(&server->lock);
	list_del(&conn->served);
	server->stats.active--;
	server->stats.failed += failed;
	if (server->paused)
		kgo_unpark(server->paused);
	spin_unlock(&server->lock);
	kgo_file_put(conn);
}

static long handle_client(void *arg)
{
	const struct client *client = arg;
	long ret = client->server->handler(client->conn, client->server->arg);

	remove_client(client->server, client->conn, ret < 0 && ret != -ECANCELED);
	return 0;
}

/* Park until a handler ends or @deadline comes. Drops the lock meanwhile. */
static int pause_accepting(struct kgo_server *server, ktime_t deadline)
	__must_hold(&server->lock)
{
	int err;

	server->paused = kgo_self();
	spin_unlock(&server->lock);
	err = kgo_park(deadline);
	spin_lock(&server->lock);
	server->paused = NULL;
	return err == -ETIMEDOUT ? 0 : err;
}

static int wait_for_room(struct kgo_server *server)
{
	int err = 0;

	if (!server->opts.max_conns)
		return 0;
	spin_lock(&server->lock);
	while (!err && server->stats.active >= server->opts.max_conns)
		err = pause_accepting(server, KGO_FOREVER);
	spin_unlock(&server->lock);
	return err;
}

/* Pause after the error @err, for longer each time; or return it, if it is final. */
static int back_off(struct kgo_server *server, int err, u64 *pause_ns)
{
	if (err == -ECANCELED || err == -EBADF || err == -EINVAL)
		return err;
	spin_lock(&server->lock);
	server->stats.accept_errors++;
	err = pause_accepting(server, kgo_after(*pause_ns));
	spin_unlock(&server->lock);
	*pause_ns = min_t(u64, 2 * *pause_ns, BACKOFF_MAX_NS);
	return err;
}

static int admit_client(struct kgo_server *server)
{
	const struct kgo_spawn_opts opts = {
		.compact = server->opts.compact,
		.arg_size = sizeof(struct client),
	};
	struct client client = { .server = server };
	u64 pause_ns = BACKOFF_MIN_NS;
	int err;

	while (IS_ERR(client.conn = kgo_accept(NULL, server->listener, KGO_FOREVER))) {
		err = back_off(server, PTR_ERR(client.conn), &pause_ns);
		if (err)
			return err;
	}

	add_client(server, client.conn);
	while ((err = kgo_spawn_with(server->group, handle_client, &client, &opts))) {
		err = back_off(server, err, &pause_ns);
		if (err) {
			remove_client(server, client.conn, false);
			return err;
		}
	}
	return 0;
}

static long accept_clients(void *arg)
{
	struct kgo_server *server = arg;
	int err;

	do {
		err = wait_for_room(server) ?: admit_client(server);
	} while (!err);

	spin_lock(&server->lock);
	server->stopped_by = server->draining ? 0 : err;
	spin_unlock(&server->lock);
	return 0;
}

struct kgo_server *kgo_server_get(struct kgo_server *server)
{
	refcount_inc(&server->refs);
	return server;
}
EXPORT_SYMBOL_GPL(kgo_server_get);

void kgo_server_put(struct kgo_server *server)
{
	if (!refcount_dec_and_test(&server->refs))
		return;
	if (server->acceptor)
		kgo_g_put(server->acceptor);
	kgo_group_put(server->group);
	kgo_file_put(server->listener);
	kfree(server);
}
EXPORT_SYMBOL_GPL(kgo_server_put);

static void release_server(struct kgo_owned *owned)
{
	kgo_server_put(container_of(owned, struct kgo_server, owned));
}

static int start_server(struct kgo_server *server)
{
	const struct kgo_spawn_opts opts = {
		.compact = server->opts.compact,
		.handle = &server->acceptor,
	};
	int err = kgo_group_own(server->group, &kgo_server_get(server)->owned, release_server);

	if (err)
		kgo_server_put(server);
	else
		err = kgo_spawn_with(server->group, accept_clients, server, &opts);
	if (err)
		kgo_group_release(server->group);
	return err;
}

struct kgo_server *kgo_serve(struct kgo_group *group, struct kgo_file *listener,
			     kgo_handler_t handler, void *arg, const struct kgo_serve_opts *opts)
{
	struct kgo_server *server;
	int err = kgo_check_listening(listener);

	if (err)
		return ERR_PTR(err);
	server = kzalloc(sizeof(*server), GFP_KERNEL_ACCOUNT);
	if (!server)
		return ERR_PTR(-ENOMEM);
	group = kgo_group_create(group, NULL);
	if (IS_ERR(group)) {
		kfree(server);
		return ERR_CAST(group);
	}

	refcount_set(&server->refs, 1);
	spin_lock_init(&server->lock);
	INIT_LIST_HEAD(&server->conns);
	server->group = kgo_group_get(group);
	server->listener = kgo_file_get(listener);
	server->handler = handler;
	server->arg = arg;
	if (opts)
		server->opts = *opts;

	err = start_server(server);
	kgo_server_put(server);
	return err ? ERR_PTR(err) : server;
}
EXPORT_SYMBOL_GPL(kgo_serve);

int kgo_server_wait(struct kgo_server *server, ktime_t deadline)
{
	int err = kgo_group_wait(kgo_server_get(server)->group, deadline);

	spin_lock(&server->lock);
	err = err ?: server->stopped_by;
	spin_unlock(&server->lock);
	kgo_server_put(server);
	return err;
}
EXPORT_SYMBOL_GPL(kgo_server_wait);

static void announce_drain(struct kgo_server *server)
{
	struct kgo_file *conn;

	spin_lock(&server->lock);
	server->draining = true;
	kgo_cancel(server->acceptor);
	while ((conn = list_first_entry_or_null(&server->conns, struct kgo_file, served))) {
		list_del_init(&conn->served);
		kgo_poll_drain(conn);
		cond_resched_lock(&server->lock);
	}
	spin_unlock(&server->lock);
}

int kgo_server_drain(struct kgo_server *server, ktime_t deadline)
{
	int err;

	kgo_server_get(server);
	err = kgo_safe_point();
	if (err)
		goto out;
	announce_drain(server);
	/* The acceptor ends at once, and is not one of those that the deadline is for. */
	err = kgo_join(server->acceptor, NULL, KGO_FOREVER) ?:
	      kgo_group_wait(server->group, deadline);
	if (err == -ETIMEDOUT) {
		kgo_group_cancel(server->group);
		err = kgo_group_wait(server->group, KGO_FOREVER) ?: -ETIMEDOUT;
	}
out:
	kgo_server_put(server);
	return err;
}
EXPORT_SYMBOL_GPL(kgo_server_drain);

void kgo_server_stats(struct kgo_server *server, struct kgo_server_stats *stats)
{
	spin_lock(&server->lock);
	*stats = server->stats;
	spin_unlock(&server->lock);
}
EXPORT_SYMBOL_GPL(kgo_server_stats);

void kgo_server_destroy(struct kgo_server *server)
{
	kgo_group_destroy(kgo_server_get(server)->group);
	kgo_server_put(server);
}
EXPORT_SYMBOL_GPL(kgo_server_destroy);
