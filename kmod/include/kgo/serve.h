/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_SERVE_H
#define _KGO_SERVE_H

#include <kgo/file.h>

struct kgo_server;

/**
 * typedef kgo_handler_t - the body of a connection's goroutine
 * @conn: the connection, which is closed when this returns; see kgo_peer_addr()
 * @arg: what kgo_serve() was given
 *
 * Return: a negative errno to count as a failure.
 */
typedef long (*kgo_handler_t)(struct kgo_file *conn, void *arg);

/**
 * struct kgo_serve_opts - how to serve; zeroes select the defaults
 * @max_conns: if not zero, accepting pauses while this many are being handled
 * @compact: handlers are compact; see &struct kgo_spawn_opts
 */
struct kgo_serve_opts {
	unsigned int max_conns;
	bool compact;
};

/**
 * struct kgo_server_stats - a snapshot of a server
 * @accepted: connections accepted
 * @failed: handlers that returned an error, other than for being cancelled
 * @accept_errors: times that accepting or spawning failed, and was tried again
 * @active: connections being handled
 */
struct kgo_server_stats {
	u64 accepted;
	u64 failed;
	u64 accept_errors;
	unsigned int active;
};

/**
 * kgo_serve() - start accepting, with a goroutine for each connection
 * @group: where the server's goroutines nest. Cancelling it stops the server,
 *	and ending it destroys the server.
 * @listener: a listening socket, which the server never closes
 * @handler: run for each connection
 * @arg: passed to @handler
 * @opts: the options, or NULL
 *
 * Whatever runs short, the server pauses and tries again. It stops accepting
 * only if it is cancelled or drained, or @listener is closed or shut down.
 *
 * Context: Process. May sleep.
 * Return: the server, or an ERR_PTR(): -ENOTSOCK, -EINVAL if @listener is not
 * listening, or as kgo_spawn().
 */
struct kgo_server *kgo_serve(struct kgo_group *group, struct kgo_file *listener,
			     kgo_handler_t handler, void *arg, const struct kgo_serve_opts *opts);

/**
 * kgo_server_wait() - wait until a server has stopped and its handlers have returned
 * @server: the server
 * @deadline: when to give up
 *
 * Context: May park. Not from a handler.
 * Return: 0 if it was drained, or else why it stopped accepting.
 */
int kgo_server_wait(struct kgo_server *server, ktime_t deadline);

/**
 * kgo_server_drain() - stop a server gracefully
 * @server: the server
 * @deadline: when to cancel the handlers that are left
 *
 * Stops accepting, tells the handlers through kgo_draining() and
 * kgo_wait_readable(), and waits until all have returned.
 *
 * Context: May park. Not from a handler.
 * Return: 0, or -ETIMEDOUT if some had to be cancelled.
 */
int kgo_server_drain(struct kgo_server *server, ktime_t deadline);

/**
 * kgo_draining() - whether a connection's server wants it to finish
 * @conn: the connection
 *
 * Context: Any.
 * Return: true from the start of kgo_server_drain().
 */
bool kgo_draining(const struct kgo_file *conn);

/**
 * kgo_server_stats() - read a server's counters
 * @server: the server
 * @stats: filled in
 *
 * Context: Process.
 */
void kgo_server_stats(struct kgo_server *server, struct kgo_server_stats *stats);

/**
 * kgo_server_destroy() - cancel a server, wait for it and free it, before its group ends
 * @server: the server
 *
 * Context: May park. Not from a handler.
 */
void kgo_server_destroy(struct kgo_server *server);

/**
 * kgo_server_get() - keep a pointer to a server usable after it is destroyed
 * @server: the server
 *
 * Context: Any.
 * Return: @server.
 */
struct kgo_server *kgo_server_get(struct kgo_server *server);

/**
 * kgo_server_put() - undo kgo_server_get()
 * @server: the server
 *
 * Context: Any but NMI.
 */
void kgo_server_put(struct kgo_server *server);

#endif /* _KGO_SERVE_H */
