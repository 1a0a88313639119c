// SPDX-License-Identifier: GPL-2.0
/* Functions that another module exports, as user programs see them. */
#include "common/fixture.h"

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)

/* What test_spin and test_spin_locked work on. */
struct spin {
	uint32_t count;
	uint32_t stop;
};

EXPORTS_FIXTURE(export)

TEST_F(export, a_function_gets_its_arguments_and_returns_its_results)
{
	struct kgo_sqe add = kgo_op_func(kgo_lookup(self->kgo, "test_add"), 41, 0, NULL, 9);
	struct kgo_cqe cqe;
	int64_t value;

	EXPECT_EQ(kgo_call_value(self->kgo, add, &value), 42);
	EXPECT_EQ(value, 9);
	queue(self->kgo, 3, add);
	cqe = next_cqe(self->kgo);
	EXPECT_EQ(cqe.result, 42);
	EXPECT_EQ(cqe.value, 9);
	EXPECT_EQ(via_ring(self->kgo, func_op(self->kgo, "test_fail", EIO, NULL)), -EIO);
}

TEST_F(export, a_function_runs_on_an_m_of_the_process)
{
	char dir[32], prefix[32];
	int64_t pid;

	ASSERT_EQ(kgo_call_value(self->kgo, func_op(self->kgo, "test_on_m", 0, NULL), &pid), 1);
	snprintf(dir, sizeof(dir), "/proc/%lld", (long long)pid);
	snprintf(prefix, sizeof(prefix), "kgo/%d:", getpid());
	EXPECT_GE(read_number(dir, "comm", prefix), 0);
}

TEST_F(export, progress_comes_in_order_through_a_small_ring)
{
	enum { COUNT = 500 };
	struct kgo *kgo = open_with((struct kgo_options){ .cq_entries = 2 });
	struct kgo_cqe cqe;

	queue(kgo, 8, func_op(kgo, "test_progress", COUNT, NULL));
	for (int i = 0; i < COUNT; i++) {
		cqe = next_cqe(kgo);
		ASSERT_EQ(cqe.flags, KGO_CQE_MORE);
		ASSERT_EQ(cqe.user_data, 8);
		ASSERT_EQ(cqe.result, i);
		ASSERT_EQ(cqe.value, -i);
	}
	EXPECT_EQ(next_cqe(kgo).flags, 0);
	kgo_close(kgo);
}

TEST_F(export, cancellation_ends_a_wait_to_post_but_not_the_last_completion)
{
	struct kgo *kgo = open_with((struct kgo_options){ .cq_entries = 2 });
	int64_t id = must(kgo_spawn(kgo, func_op(kgo, "test_progress", 100, NULL)));
	struct kgo_cqe cqes[4];

	settle(kgo);
	ASSERT_EQ(kgo_cancel(kgo, id), 0);
	settle(kgo);
	ASSERT_EQ(kgo_peek(kgo, cqes, 4), 3);
	EXPECT_EQ(cqes[2].flags, 0);
	EXPECT_EQ(cqes[2].result, -ECANCELED);
	kgo_close(kgo);
}

TEST_F(export, a_channel_is_a_goroutines_argument)
{
	int64_t in = must(kgo_call(self->kgo, kgo_op_chan_make(sizeof(uint64_t), 0)));
	int64_t out = must(kgo_call(self->kgo, kgo_op_chan_make(sizeof(uint64_t), 0)));
	int twice = must(kgo_lookup(self->kgo, "test_double"));
	uint64_t n;

	must(kgo_spawn(self->kgo, kgo_op_func(twice, out, in, NULL, 0)));
	for (uint64_t i = 0; i < 100; i++) {
		ASSERT_EQ(kgo_call(self->kgo, kgo_op_chan_send(in, &i, sizeof(i))), 0);
		ASSERT_EQ(kgo_call(self->kgo, kgo_op_chan_recv(out, &n, sizeof(n))), 0);
		ASSERT_EQ(n, 2 * i);
	}
	ASSERT_EQ(kgo_call(self->kgo, kgo_op_chan_close(in)), 0);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_chan_recv(out, &n, sizeof(n))), -EPIPE);
	EXPECT_EQ(next_cqe(self->kgo).result, 0);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_func(twice, out, in + 1000, NULL, 0)), -EBADF);
}

TEST_F(export, a_file_is_a_goroutines_argument)
{
	int peer, func = must(kgo_lookup(self->kgo, "test_write"));
	int64_t conn = tcp_pair(self->kgo, &peer);
	char text[8] = {};

	ASSERT_EQ(kgo_call(self->kgo, kgo_op_func(func, 0, conn, NULL, 0)), 7);
	read_fully(peer, text, 7);
	EXPECT_STREQ(text, "written");
}

TEST_F(export, parking_holds_a_goroutine_and_yields_to_cancellation)
{
	struct spin spin = {};
	int64_t id = must(kgo_spawn(self->kgo, func_op(self->kgo, "test_spin", 0, &spin)));
	uint32_t held_at;

	for (int round = 0; round < 2; round++) {
		held_at = LOAD(spin.count);
		ASSERT_EQ(round ? kgo_unpark(self->kgo, id) : 0, 0);
		ASSERT_TRUE(eventually(LOAD(spin.count) != held_at));
		ASSERT_EQ(kgo_park(self->kgo, id), 0);
		ASSERT_TRUE(stays_quiet(self->kgo));
	}
	ASSERT_EQ(kgo_cancel(self->kgo, id), 0);
	EXPECT_EQ(next_cqe(self->kgo).result, -ECANCELED);
}

TEST_F(export, parking_waits_until_no_lock_is_held)
{
	struct spin spin = {};
	int64_t id = must(kgo_spawn(self->kgo, func_op(self->kgo, "test_spin_locked", 0, &spin)));
	uint32_t parked_at;

	ASSERT_TRUE(eventually(LOAD(spin.count)));
	ASSERT_EQ(kgo_park(self->kgo, id), 0);
	parked_at = LOAD(spin.count);
	ASSERT_TRUE(eventually(LOAD(spin.count) - parked_at > 100));
	__atomic_store_n(&spin.stop, 1, __ATOMIC_RELAXED);
	EXPECT_TRUE(stays_quiet(self->kgo));
	ASSERT_EQ(kgo_unpark(self->kgo, id), 0);
	EXPECT_EQ(next_cqe(self->kgo).result, 0);
}

TEST_F(export, withdrawal_cancels_and_waits)
{
	enum { COUNT = 20 };
	struct kgo_sqe add = func_op(self->kgo, "test_add", 1, NULL);
	int64_t other = must(kgo_spawn(self->kgo, kgo_op_park()));

	for (int i = 0; i < COUNT; i++) {
		queue(self->kgo, i, func_op(self->kgo, "test_creds", 0, NULL));
		ASSERT_EQ(next_cqe(self->kgo).flags, KGO_CQE_MORE);
	}
	unload_exports();
	for (int i = 0; i < COUNT; i++)
		EXPECT_EQ(next_cqe(self->kgo).result, -ECANCELED);
	EXPECT_EQ(kgo_call(self->kgo, add), -ENOENT);
	EXPECT_EQ(kgo_lookup(self->kgo, "test_add"), -ENOENT);
	EXPECT_EQ(kgo_unpark(self->kgo, other), 0);

	load_exports();
	EXPECT_EQ(kgo_call(self->kgo, func_op(self->kgo, "test_add", 1, NULL)), 2);
}

TEST_F(export, a_handler_gets_the_peer_and_its_argument_and_hears_of_a_drain)
{
	struct kgo_sockaddr addr, own = { .len = sizeof(own.addr) };
	int64_t listener = adopt_fd(self->kgo, bound_socket(AF_INET, SOCK_STREAM, &addr));
	char text[] = "welcome", heard[sizeof(text)];
	struct kgo_sqe serve = kgo_op_serve(listener, kgo_lookup(self->kgo, "test_greet"), 77, text,
					    sizeof(text));
	int64_t server = must(kgo_call(self->kgo, kgo_with_data(serve, 6)));
	struct kgo_cqe cqe;
	int client;

	/* The server has a copy of its own. */
	text[0] = '?';
	client = connected_socket(SOCK_STREAM, &addr);
	read_fully(client, heard, sizeof(heard));
	EXPECT_STREQ(heard, "welcome");
	must_sys(getsockname(client, (struct sockaddr *)&own.addr, &own.len));
	cqe = next_cqe(self->kgo);
	EXPECT_EQ(cqe.user_data, 6);
	EXPECT_EQ(cqe.result, port_of(&own));
	EXPECT_EQ(cqe.value, 77);

	EXPECT_EQ(kgo_call(self->kgo, kgo_op_server_drain(server)), 0);
	EXPECT_EQ(read(client, heard, 1), 0);
}

TEST_F(export, a_server_counts_failed_handlers)
{
	struct kgo_sockaddr addr;
	int64_t listener = adopt_fd(self->kgo, bound_socket(AF_INET, SOCK_STREAM, &addr));
	int fail = must(kgo_lookup(self->kgo, "test_fail"));
	int64_t server = must(kgo_call(self->kgo, kgo_op_serve(listener, fail, EIO, NULL, 0)));
	struct kgo_server_counters counters;
	char byte;

	for (int i = 0; i < 3; i++)
		EXPECT_EQ(read(connected_socket(SOCK_STREAM, &addr), &byte, 1), 0);
	settle(self->kgo);
	ASSERT_EQ(kgo_call(self->kgo, kgo_op_server_stats(server, &counters)), 0);
	EXPECT_EQ(counters.accepted, 3);
	EXPECT_EQ(counters.failed, 3);
	EXPECT_EQ(counters.active, 0);
}

TEST_HARNESS_MAIN
