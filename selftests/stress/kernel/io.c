// SPDX-License-Identifier: GPL-2.0
/* A server and its clients: what comes back is what was written, in order. */
#include "torture.h"

#include <linux/slab.h>

#define CLIENTS		3
#define PIECE_MAX	SZ_16K
#define PERIOD		251

struct io_state {
	struct kgo_addr addr;			/* set before the clients start */
	struct kgo_file *conns[CLIENTS];	/* each is set before its writer starts */
	size_t length;				/* constant; of each client's stream */
	u8 pattern[PIECE_MAX + PERIOD];		/* constant */
};

static long echo_by_copy(struct kgo_file *conn, void *unused)
{
	return min_t(s64, 0, kgo_copy(conn, conn, KGO_FOREVER));
}

static long echo_by_buffer(struct kgo_file *conn, void *unused)
{
	struct kgo_buf *buf = kgo_buf_create(conn, SZ_4K);
	char piece[300];
	ssize_t ret;

	if (IS_ERR(buf))
		return PTR_ERR(buf);
	while ((ret = kgo_buf_read(buf, piece, sizeof(piece))) > 0 &&
	       !(ret = kgo_buf_write(buf, piece, ret)))
		;
	return kgo_buf_destroy(buf) ?: ret;
}

static long write_stream(const struct task *task)
{
	const struct io_state *state = task->round->state;
	struct kgo_file *conn = state->conns[task->arg];

	for (size_t done = 0; done < state->length;) {
		size_t len = min_t(size_t, state->length - done, 1 + roll(task->round, PIECE_MAX));
		ssize_t ret = dawdle(task) ?: kgo_write(conn, state->pattern + done % PERIOD, len,
							soon_or_never(task->round));

		if (ret >= 0) {
			done += ret;
		} else if (ret != -ETIMEDOUT) {
			kgo_shutdown(conn, SHUT_RDWR);
			return kgo_check() ?: ret;
		}
	}
	return kgo_check() ?: kgo_shutdown(conn, SHUT_WR);
}

static long read_stream(struct round *round, struct kgo_file *conn, u8 *piece)
{
	const struct io_state *state = round->state;
	size_t done = 0;
	ssize_t ret;

	do {
		ret = one_in(round, 2) ? 0 :
		      kgo_select(NULL, soon_or_never(round), kgo_case_readable(conn));
		ret = ret ?: kgo_read(conn, piece, 1 + roll(round, PIECE_MAX),
				      soon_or_never(round));
		if (ret > 0) {
			expect(!memcmp(piece, state->pattern + done % PERIOD, ret));
			done += ret;
		}
	} while (ret > 0 || ret == -ETIMEDOUT);
	return ret ?: done == state->length ? 0 : -EPIPE;
}

static long be_client(const struct task *task)
{
	struct round *round = task->round;
	struct io_state *state = round->state;
	struct kgo_file *conn = kgo_socket(round->group, state->addr.sa.sa_family, SOCK_STREAM);
	u8 *piece = kmalloc(PIECE_MAX, GFP_KERNEL);
	long err = piece ? PTR_ERR_OR_ZERO(conn) : -ENOMEM;

	state->conns[task->arg] = conn;
	err = err ?: kgo_connect(conn, &state->addr, KGO_FOREVER) ?:
	      go_in(round, kgo_group_self(), write_stream, task->arg, NULL) ?:
	      read_stream(round, conn, piece);
	kfree(piece);
	return kgo_check() ?: err;
}

static int run_clients(struct round *round)
{
	const struct kgo_group_opts opts = { .cancel_on_error = true };
	struct kgo_group *clients = kgo_group_create(round->group, &opts);
	int err = 0;

	if (IS_ERR(clients))
		return PTR_ERR(clients);
	for (int i = 0; i < CLIENTS && !err; i++)
		err = go_in(round, clients, be_client, i, NULL);
	err = err ?: kgo_group_wait(clients, KGO_FOREVER);
	return kgo_group_destroy(clients) ?: err;
}

static long be_host(const struct task *task)
{
	struct round *round = task->round;
	struct io_state *state = round->state;
	const struct kgo_serve_opts opts = { roll(round, CLIENTS), one_in(round, 2) };
	struct kgo_server *server;
	struct kgo_file *listener;
	char address[48] = "127.0.0.1:0";
	int err;

	if (one_in(round, 2))
		snprintf(address, sizeof(address), "@kgo-torture-%llu", kgo_g_id(kgo_self()));
	listener = kgo_listen(round->group, SOCK_STREAM, address);
	err = PTR_ERR_OR_ZERO(listener) ?: kgo_local_addr(listener, &state->addr);
	if (err)
		return err;
	server = kgo_serve(round->group, listener, one_in(round, 2) ? echo_by_copy : echo_by_buffer,
			   NULL, &opts);
	err = PTR_ERR_OR_ZERO(server) ?: run_clients(round) ?:
	      kgo_server_drain(server, KGO_FOREVER);
	/* A cancellation on its way down shows first as a broken connection. */
	return kgo_check() ?: err;
}

static int start(struct round *round)
{
	struct io_state *state = round->state;

	state->length = roll(round, one_in(round, 8) ? SZ_512K : SZ_32K);
	for (size_t i = 0; i < sizeof(state->pattern); i++)
		state->pattern[i] = i % PERIOD;
	return go(round, 1, be_host);
}

const struct act io_act = { "io", sizeof(struct io_state), start };
