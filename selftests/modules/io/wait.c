// SPDX-License-Identifier: GPL-2.0
/* Every way to wait on a file, against every way for a wait to end. */
#include "common.h"

#include <linux/delay.h>
#include <linux/net.h>
#include <linux/random.h>

/* A call that has to wait. */
struct stuck {
	struct kgo_file *file;
	struct kgo_addr addr;
	long (*call)(struct stuck *stuck, ktime_t deadline);
};

static long call_read(struct stuck *stuck, ktime_t deadline)
{
	char byte;

	return kgo_read(stuck->file, &byte, 1, deadline);
}

static long call_write(struct stuck *stuck, ktime_t deadline)
{
	return kgo_write(stuck->file, "x", 1, deadline);
}

static long call_accept(struct stuck *stuck, ktime_t deadline)
{
	return (long)kgo_accept(kgo_test_group(), stuck->file, deadline);
}

static long call_connect(struct stuck *stuck, ktime_t deadline)
{
	return kgo_connect(stuck->file, &stuck->addr, deadline);
}

static long call_wait_readable(struct stuck *stuck, ktime_t deadline)
{
	return kgo_wait_readable(stuck->file, deadline);
}

static long call_copy(struct stuck *stuck, ktime_t deadline)
{
	return kgo_copy(stuck->file, stuck->file, deadline);
}

static long call_for_ever(void *arg)
{
	struct stuck *stuck = arg;

	return stuck->call(stuck, KGO_FOREVER);
}

/* A listener with a backlog of zero takes one connection, and ignores the next. */
static bool jam_listener(struct stuck *stuck, const char *address)
{
	struct kgo_file *listener = io_listen(SOCK_STREAM, address);

	if (!listener || !EXPECT_EQ(kernel_listen(io_socket_of(listener), 0), 0) ||
	    !io_dial(listener) || !EXPECT_EQ(kgo_wait_readable(listener, GUARD), 0) ||
	    !EXPECT_EQ(kgo_local_addr(listener, &stuck->addr), 0))
		return false;
	stuck->file = io_keep(kgo_socket(kgo_test_group(), stuck->addr.sa.sa_family, SOCK_STREAM));
	return stuck->file;
}

enum way {
	TCP_READ, UDP_READ, PIPE_READ, READABLE, COPY, UNIX_WRITE, DATAGRAM_WRITE, PIPE_WRITE,
	SECOND_WRITE, ACCEPT, TCP_CONNECT, UNIX_CONNECT, WAYS
};

static bool make_pair(struct io_pair *pair, enum way way)
{
	if (way == PIPE_READ || way == PIPE_WRITE)
		return io_pipe(pair);
	/* The length of a queue is limited only for senders that it is not connected to. */
	if (way == DATAGRAM_WRITE) {
		pair->b = io_listen(SOCK_DGRAM, IO_UNIX);
		pair->a = pair->b ? io_dial(pair->b) : NULL;
		return pair->a;
	}
	return io_sockets(pair, way == UDP_READ ? SOCK_DGRAM : SOCK_STREAM,
			  way < UNIX_WRITE ? IO_TCP4 : IO_UNIX);
}

static bool get_stuck(struct stuck *stuck, struct io_pair *pair, enum way way)
{
	if (way == TCP_CONNECT || way == UNIX_CONNECT) {
		stuck->call = call_connect;
		return jam_listener(stuck, way == TCP_CONNECT ? IO_TCP4 : IO_UNIX);
	}
	if (way == ACCEPT) {
		stuck->call = call_accept;
		stuck->file = io_listen(SOCK_STREAM, IO_TCP4);
		return stuck->file;
	}
	if (!make_pair(pair, way))
		return false;
	if (way < UNIX_WRITE) {
		stuck->call = way == COPY ? call_copy :
			      way == READABLE ? call_wait_readable : call_read;
		stuck->file = pair->b;
		return true;
	}
	stuck->call = call_write;
	stuck->file = pair->a;
	io_fill(pair->a);
	return way != SECOND_WRITE || io_parked(io_start(call_for_ever, stuck, true));
}

static void try_every_way(bool (*check)(struct stuck *stuck))
{
	for (enum way way = 0; way < WAYS; way++) {
		struct stuck *stuck = kgo_test_new(struct stuck);
		struct io_pair pair = {};

		if (!get_stuck(stuck, &pair, way) || !check(stuck))
			kgo_test_note("for way %d", way);
		if (pair.a && pair.b) {
			kgo_close(pair.a);
			kgo_close(pair.b);
		}
	}
}

static bool times_out(struct stuck *stuck)
{
	ktime_t deadline = kgo_after(10 * NSEC_PER_MSEC);

	return EXPECT_EQ(stuck->call(stuck, KGO_NOW), -ETIMEDOUT) &&
	       EXPECT_EQ(stuck->call(stuck, deadline), -ETIMEDOUT) &&
	       EXPECT_GE(ktime_get(), deadline);
}

KGO_TEST_EACH(any_wait_times_out)
{
	try_every_way(times_out);
}

static bool ends_on_close(struct stuck *stuck)
{
	io_once_waiting(io_close, stuck->file);
	return EXPECT_EQ(stuck->call(stuck, GUARD), -EBADF) &&
	       EXPECT_EQ(stuck->call(stuck, GUARD), -EBADF);
}

KGO_TEST_EACH(any_wait_ends_on_close)
{
	try_every_way(ends_on_close);
}

static bool can_be_cancelled(struct stuck *stuck)
{
	for (int compact = 0; compact < 2; compact++) {
		struct kgo_g *g = io_start(call_for_ever, stuck, compact);

		if (!g || !io_parked(g))
			return false;
		kgo_cancel(g);
		if (!EXPECT_EQ(io_finish(g), -ECANCELED))
			return false;
	}
	return true;
}

KGO_TEST(any_wait_can_be_cancelled)
{
	try_every_way(can_be_cancelled);
}

KGO_TEST_EACH(close_sends_the_fin_under_a_waiter)
{
	struct io_pair pair;
	struct kgo_g *g;

	ASSERT_TRUE(io_tcp(&pair));
	g = io_start(io_read_byte, pair.a, true);
	ASSERT_TRUE(g && io_parked(g));
	kgo_close(pair.a);
	EXPECT_TRUE(io_hear_eof(pair.b));
	EXPECT_EQ(io_finish(g), -EBADF);
	EXPECT_EQ(kgo_shutdown(pair.a, SHUT_WR), -EBADF);
	EXPECT_EQ(kgo_file_export(pair.a), -EBADF);
	kgo_close(pair.a);
}

KGO_TEST_EACH(ending_a_group_closes_its_files)
{
	struct kgo_group *group = kgo_group_create(kgo_test_group(), NULL);
	struct kgo_file *client, *listener = io_listen(SOCK_STREAM, IO_TCP4);

	ASSERT_PTR(group);
	ASSERT_PTR(listener);
	client = io_dial(listener);
	ASSERT_PTR(client);
	ASSERT_PTR(kgo_accept(group, listener, GUARD));
	kgo_group_destroy(kgo_group_get(group));
	EXPECT_TRUE(io_hear_eof(client));
	EXPECT_EQ(kgo_socket(group, AF_INET, SOCK_STREAM), -ECANCELED);
	kgo_group_put(group);
}

#define CROWD 200

/* One write is one event, so the readers have to pass it on. */
KGO_TEST(a_crowd_shares_one_file_without_threads)
{
	struct kgo_g **readers = kgo_test_alloc(CROWD * sizeof(*readers));
	DECLARE_BITMAP(seen, CROWD) = {};
	struct kgo_runtime_stats stats;
	struct io_pair pair;
	u8 bytes[CROWD];

	ASSERT_TRUE(io_tcp(&pair));
	for (int i = 0; i < CROWD; i++) {
		bytes[i] = i;
		readers[i] = io_start(io_read_byte, pair.b, i % 2);
		/* One by one, since each that sleeps allocating its stack takes a thread. */
		ASSERT_TRUE(readers[i] && io_parked(readers[i]));
	}
	kgo_runtime_stats(kgo_test_runtime(), &stats);
	EXPECT_LT(stats.threads, CROWD / 4);

	ASSERT_EQ(kgo_write(pair.a, bytes, CROWD, GUARD), CROWD);
	for (int i = 0; i < CROWD; i++) {
		long byte = io_finish(readers[i]);

		ASSERT_GE(byte, 0);
		EXPECT_FALSE(__test_and_set_bit(byte, seen));
	}
}

static long spin(void *arg)
{
	while (!kgo_check())
		cpu_relax();
	return 0;
}

KGO_TEST(readiness_arrives_while_every_p_is_busy)
{
	struct io_pair pair;
	struct kgo_g *g;

	ASSERT_TRUE(io_tcp(&pair));
	g = io_start(io_read_byte, pair.b, false);
	ASSERT_TRUE(g && io_parked(g));
	for (int i = 0; i < 2 * num_online_cpus(); i++)
		ASSERT_PTR(io_start(spin, NULL, false));
	ASSERT_TRUE(io_say(pair.a, "x"));
	EXPECT_EQ(io_finish(g), 'x');
}

static long peek_for_ever(void *file)
{
	char byte;

	while (io_recv(file, &byte, 1, MSG_PEEK, NULL) == 1)
		;
	return 0;
}

KGO_TEST(always_ready_reads_give_up_the_p)
{
	struct io_pair pair;
	struct kgo_g *hog;

	ASSERT_PTR(kgo_test_make_runtime(&(struct kgo_runtime_opts){ .maxprocs = 1 }));
	ASSERT_TRUE(io_tcp(&pair) && io_say(pair.a, "x"));
	hog = io_start(peek_for_ever, pair.b, false);
	ASSERT_PTR(hog);
	ASSERT_EVENTUALLY(kgo_g_state(hog) == KGO_G_RUNNING);
	EXPECT_TRUE(io_finish(io_start(io_say_hello, pair.b, false)));
}

#define RACERS		6
#define RACE_BYTES	1500

struct race {
	struct kgo_file *file;
	atomic_t got;
};

static long read_impatiently(void *arg)
{
	struct race *race = arg;
	ssize_t ret;
	char byte;

	do {
		ret = kgo_read(race->file, &byte, 1, kgo_after(get_random_u32_below(3000) * 1000));
		if (ret == 1)
			atomic_inc(&race->got);
	} while (ret == 1 || ret == -ETIMEDOUT);
	return ret;
}

static long read_patiently(void *arg)
{
	struct race *race = arg;
	long ret;

	while ((ret = io_read_byte(race->file)) >= 0)
		atomic_inc(&race->got);
	return ret;
}

/* Readers time out and are cancelled just as they are woken. */
KGO_TEST(racing_readers_lose_no_byte)
{
	struct race *race = kgo_test_new(struct race);
	struct kgo_g *racers[RACERS] = {};
	struct io_pair pair;

	ASSERT_TRUE(io_sockets(&pair, SOCK_STREAM, IO_UNIX));
	race->file = pair.b;
	for (int sent = 1; sent <= RACE_BYTES; sent++) {
		struct kgo_g *victim = racers[sent % RACERS];

		racers[sent % RACERS] = io_start(sent % 3 ? read_patiently : read_impatiently,
						 race, sent % 2);
		ASSERT_TRUE(io_say(pair.a, "x"));
		if (victim)
			kgo_cancel(victim);
		if (sent % 10 == 0)
			ASSERT_EVENTUALLY(atomic_read(&race->got) == sent);
	}
}

/* The second reader has no deadline, so only the first can tell it of the byte. */
KGO_TEST(cancelled_reader_passes_its_wake_up_on)
{
	struct io_pair pair;

	ASSERT_TRUE(io_sockets(&pair, SOCK_STREAM, IO_UNIX));
	for (int round = 0; round < 30; round++) {
		struct kgo_g *first = io_start(io_read_byte, pair.b, true), *second;

		ASSERT_TRUE(first && io_parked(first));
		second = io_start(io_read_byte, pair.b, true);
		ASSERT_TRUE(second && io_parked(second) && io_say(pair.a, "x"));
		kgo_cancel(first);
		if (io_finish(first) != -ECANCELED)
			ASSERT_TRUE(io_say(pair.a, "x"));
		ASSERT_EQ(io_finish(second), 'x');
	}
}

static long echo(void *file)
{
	return kgo_copy(file, file, KGO_FOREVER);
}

KGO_TEST(close_races_with_traffic)
{
	for (int round = 0; round < 40; round++) {
		struct kgo_g *users[4], *closer;
		struct io_pair pair;

		ASSERT_TRUE(io_sockets(&pair, SOCK_STREAM, round % 2 ? IO_UNIX : IO_TCP4));
		ASSERT_TRUE(io_say(pair.a, "round and round"));
		for (int i = 0; i < ARRAY_SIZE(users); i++)
			users[i] = io_start(echo, i % 2 ? pair.a : pair.b, i / 2);
		fsleep(get_random_u32_below(2000));
		closer = io_start(io_close, pair.a, true);
		kgo_close(pair.a);
		kgo_close(pair.b);
		/* It has no reference of its own to the file. */
		io_finish(closer);
		for (int i = 0; i < ARRAY_SIZE(users); i++) {
			long ret = io_finish(users[i]);

			if (ret != -EBADF && ret != -EPIPE && ret != -ECONNRESET)
				ASSERT_GE(ret, 0);
		}
	}
}
