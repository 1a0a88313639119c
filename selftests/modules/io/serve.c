// SPDX-License-Identifier: GPL-2.0
/* Servers: handlers, limits, errors and draining. */
#include "common.h"

#include <linux/net.h>

struct rig {
	struct kgo_file *listener;
	struct kgo_server *server;
};

static bool set_up(struct rig *rig, struct kgo_group *group, kgo_handler_t handler, void *arg,
		   unsigned int max_conns)
{
	const struct kgo_serve_opts opts = { .max_conns = max_conns, .compact = kgo_self() };

	rig->listener = io_listen(SOCK_STREAM, IO_TCP4);
	if (!rig->listener)
		return false;
	rig->server = kgo_serve(group, rig->listener, handler, arg, &opts);
	return EXPECT_PTR(rig->server);
}

static struct kgo_server_stats stats_of(const struct rig *rig)
{
	struct kgo_server_stats stats;

	kgo_server_stats(rig->server, &stats);
	return stats;
}

/* Repeats lines until the client ends or, between two of them, the server drains. */
static long repeat_lines(struct kgo_file *conn, void *arg)
{
	char memory[64], *line;
	struct kgo_buf buf;
	long ret;

	kgo_buf_init(&buf, conn, memory, 32, 32);
	while (!(ret = kgo_buf_wait_readable(&buf)) && (ret = kgo_buf_read_line(&buf, &line)) >= 0)
		kgo_buf_printf(&buf, "%s\n", line);
	return ret == -ENODATA || ret == -ESHUTDOWN ? 0 : ret;
}

static struct kgo_file *served_client(const struct rig *rig)
{
	struct kgo_file *client = io_dial(rig->listener);

	return client && io_say(client, "hi\n") && io_hear(client, "hi\n") ? client : NULL;
}

static long greet(struct kgo_file *conn, void *greeting)
{
	struct kgo_addr peer;
	char text[64];

	EXPECT_EQ(kgo_peer_addr(conn, &peer), 0);
	snprintf(text, sizeof(text), "%s %pISpc", (char *)greeting, &peer.sa);
	return io_say(conn, text);
}

KGO_TEST_EACH(handler_gets_peer_and_argument_and_then_closes)
{
	struct kgo_file *client;
	struct kgo_addr addr;
	struct rig rig;
	char text[64];

	ASSERT_TRUE(set_up(&rig, kgo_test_group(), greet, "hello", 0));
	client = io_dial(rig.listener);
	ASSERT_PTR(client);
	ASSERT_EQ(kgo_local_addr(client, &addr), 0);
	snprintf(text, sizeof(text), "hello %pISpc", &addr.sa);
	EXPECT_TRUE(io_hear(client, text) && io_hear_eof(client));
	EXPECT_EQ(kgo_serve(kgo_test_group(), client, greet, NULL, NULL), -EINVAL);
}

#define CLIENTS 300

/* With more handlers than stacks, their buffers move while they wait. */
KGO_TEST_GO(many_compact_handlers_keep_their_state)
{
	struct kgo_file **clients = kgo_test_alloc(CLIENTS * sizeof(*clients));
	struct kgo_runtime_stats stats;
	struct rig rig;
	char text[16];

	ASSERT_GT(kgo_set_maxprocs(kgo_test_runtime(), 1), 0);
	ASSERT_TRUE(set_up(&rig, kgo_test_group(), repeat_lines, NULL, 0));
	for (int i = 0; i < CLIENTS; i++) {
		snprintf(text, sizeof(text), "%d", i);
		clients[i] = served_client(&rig);
		ASSERT_TRUE(clients[i] && io_say(clients[i], text));
	}
	for (int i = 0; i < CLIENTS; i++) {
		snprintf(text, sizeof(text), "%d\n", i);
		ASSERT_TRUE(io_say(clients[i], "\n") && io_hear(clients[i], text));
	}
	EXPECT_EQ(stats_of(&rig).active, CLIENTS);
	kgo_runtime_stats(kgo_test_runtime(), &stats);
	EXPECT_GT(stats.total.stack_copies, 0);
}

KGO_TEST_EACH(failed_handlers_are_counted)
{
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, kgo_test_group(), repeat_lines, NULL, 0));
	for (int i = 0; i < 5; i++) {
		struct kgo_file *client = served_client(&rig);

		ASSERT_TRUE(client && (i % 2 || io_say(client, "no newline")));
		kgo_close(client);
	}
	ASSERT_EVENTUALLY(!stats_of(&rig).active);
	EXPECT_EQ(stats_of(&rig).accepted, 5);
	EXPECT_EQ(stats_of(&rig).failed, 3);
}

KGO_TEST_EACH(pauses_at_max_conns)
{
	struct kgo_file *first, *third;
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, kgo_test_group(), repeat_lines, NULL, 2));
	first = served_client(&rig);
	ASSERT_TRUE(first && served_client(&rig));
	third = io_dial(rig.listener);
	ASSERT_TRUE(third && io_say(third, "hi\n"));
	EXPECT_EQ(kgo_wait_readable(third, kgo_after(30 * NSEC_PER_MSEC)), -ETIMEDOUT);
	EXPECT_EQ(stats_of(&rig).accepted, 2);
	kgo_close(first);
	EXPECT_TRUE(io_hear(third, "hi\n"));
}

KGO_TEST(pauses_when_goroutines_run_out)
{
	const struct kgo_runtime_opts opts = { .maxprocs = 1, .max_goroutines = 8 };
	struct kgo_file *clients[200];
	struct rig rig;

	ASSERT_PTR(kgo_test_make_runtime(&opts));
	ASSERT_TRUE(set_up(&rig, kgo_test_group(), repeat_lines, NULL, 0));
	for (int i = 0; i < ARRAY_SIZE(clients); i++) {
		clients[i] = io_dial(rig.listener);
		ASSERT_TRUE(clients[i] && io_say(clients[i], "hi\n"));
	}
	ASSERT_EVENTUALLY(stats_of(&rig).accept_errors);
	for (int i = 0; i < ARRAY_SIZE(clients); i++) {
		ASSERT_TRUE(io_hear(clients[i], "hi\n"));
		kgo_close(clients[i]);
	}
}

static long finish_line(void *client)
{
	return io_say(client, "way\n");
}

KGO_TEST_EACH(drain_lets_requests_finish)
{
	struct kgo_file *idle, *busy, *late;
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, kgo_test_group(), repeat_lines, NULL, 0));
	idle = served_client(&rig);
	busy = served_client(&rig);
	ASSERT_TRUE(idle && busy && io_say(busy, "hi\nhalf ") && io_hear(busy, "hi\n"));
	io_once_waiting(finish_line, busy);
	EXPECT_EQ(kgo_server_drain(rig.server, GUARD), 0);
	EXPECT_TRUE(io_hear_eof(idle));
	EXPECT_TRUE(io_hear(busy, "half way\n") && io_hear_eof(busy));
	EXPECT_EQ(kgo_server_wait(rig.server, KGO_NOW), 0);

	/* The listener is still open, for a successor to take over. */
	late = io_dial(rig.listener);
	ASSERT_PTR(late);
	EXPECT_PTR(kgo_accept(kgo_test_group(), rig.listener, GUARD));
	EXPECT_EQ(stats_of(&rig).accepted, 2);
}

KGO_TEST_EACH(drain_cancels_only_at_its_deadline)
{
	struct kgo_file *stuck;
	ktime_t deadline;
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, kgo_test_group(), repeat_lines, NULL, 0));
	stuck = served_client(&rig);
	ASSERT_TRUE(stuck && io_say(stuck, "hi\nhalf ") && io_hear(stuck, "hi\n"));
	deadline = kgo_after(20 * NSEC_PER_MSEC);
	EXPECT_EQ(kgo_server_drain(rig.server, deadline), -ETIMEDOUT);
	EXPECT_GE(ktime_get(), deadline);
	EXPECT_TRUE(io_hear_eof(stuck));
	EXPECT_EQ(stats_of(&rig).active, 0);
	EXPECT_EQ(stats_of(&rig).failed, 0);
}

static long wait_behind_a_reader(struct kgo_file *conn, void *arg)
{
	struct kgo_g *reader = io_start(io_read_byte, conn, false);

	if (reader && io_parked(reader)) {
		WRITE_ONCE(*(struct kgo_g **)arg, kgo_self());
		EXPECT_EQ(kgo_wait_readable(conn, GUARD), -ESHUTDOWN);
		EXPECT_TRUE(kgo_draining(conn));
	}
	return 0;
}

KGO_TEST(drain_reaches_every_waiter)
{
	struct kgo_g **handler = kgo_test_new(struct kgo_g *);
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, kgo_test_group(), wait_behind_a_reader, handler, 0));
	ASSERT_PTR(io_dial(rig.listener));
	ASSERT_EVENTUALLY(READ_ONCE(*handler));
	ASSERT_TRUE(io_parked(*handler));
	EXPECT_EQ(kgo_server_drain(rig.server, GUARD), 0);
}

KGO_TEST_EACH(stops_with_its_listener_or_group)
{
	struct kgo_group *group = kgo_group_create(kgo_test_group(), NULL);
	struct kgo_file *client;
	struct rig rig;

	ASSERT_PTR(group);
	ASSERT_TRUE(set_up(&rig, group, repeat_lines, NULL, 0));
	kgo_close(rig.listener);
	EXPECT_EQ(kgo_server_wait(rig.server, GUARD), -EBADF);

	ASSERT_TRUE(set_up(&rig, group, repeat_lines, NULL, 0));
	EXPECT_EQ(kgo_shutdown(rig.listener, SHUT_RD), 0);
	EXPECT_EQ(kgo_server_wait(rig.server, GUARD), -EINVAL);

	ASSERT_TRUE(set_up(&rig, group, repeat_lines, NULL, 0));
	client = served_client(&rig);
	kgo_server_destroy(rig.server);
	EXPECT_TRUE(client && io_hear_eof(client));

	ASSERT_TRUE(set_up(&rig, group, repeat_lines, NULL, 0));
	client = served_client(&rig);
	kgo_server_get(rig.server);
	kgo_group_destroy(group);
	EXPECT_TRUE(client && io_hear_eof(client));
	EXPECT_EQ(kgo_server_wait(rig.server, KGO_NOW), -ECANCELED);
	kgo_server_put(rig.server);
}
