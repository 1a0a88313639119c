// SPDX-License-Identifier: GPL-2.0
/* A write finishes whole or says how much went, and no other gets in between. */
#include "common.h"

#define WRITERS	4
#define RECORD	SZ_256K

KGO_TEST_EACH(timeout_reports_how_much_went)
{
	const void *data = io_pattern(SZ_1M);
	struct io_pair pair;
	ssize_t sent;

	ASSERT_TRUE(io_tcp(&pair));
	io_shrink(pair.a);
	io_shrink(pair.b);
	sent = kgo_write(pair.a, data, SZ_1M, kgo_after(20 * NSEC_PER_MSEC));
	ASSERT_GT(sent, 0);
	ASSERT_LT(sent, SZ_1M);
	kgo_close(pair.a);
	EXPECT_TRUE(io_hear_bytes(pair.b, data, sent) && io_hear_eof(pair.b));
}

KGO_TEST(cancellation_reports_how_much_went)
{
	const void *data = io_pattern(SZ_1M);
	struct io_pair pair;
	struct kgo_g *g;
	ssize_t sent;

	ASSERT_TRUE(io_pipe(&pair));
	g = io_start_writing(pair.a, data, SZ_1M);
	ASSERT_TRUE(g && io_parked(g));
	kgo_cancel(g);
	sent = io_finish(g);
	ASSERT_GT(sent, 0);
	ASSERT_LT(sent, SZ_1M);
	EXPECT_TRUE(io_hear_bytes(pair.b, data, sent) && io_hear_eof(pair.b));
}

static long reset(void *file)
{
	EXPECT_EQ(kgo_set_option(file, SOL_SOCKET, SO_LINGER, 0), 0);
	return io_close(file);
}

KGO_TEST_GO(reset_after_some_bytes_is_left_for_the_next_call)
{
	void *data = io_pattern(SZ_1M);
	struct io_pair pair;
	ssize_t sent;

	ASSERT_TRUE(io_tcp(&pair) && io_say(pair.a, "ab"));
	ASSERT_EQ(kgo_wait_readable(pair.b, GUARD), 0);
	io_once_waiting(reset, pair.a);
	EXPECT_EQ(io_recv(pair.b, data, 4, MSG_WAITALL, NULL), 2);
	EXPECT_EQ(io_recv(pair.b, data, 4, 0, NULL), -ECONNRESET);

	ASSERT_TRUE(io_tcp(&pair));
	io_shrink(pair.a);
	io_shrink(pair.b);
	io_once_waiting(reset, pair.b);
	sent = kgo_write(pair.a, data, SZ_1M, GUARD);
	EXPECT_TRUE(sent > 0 && sent < SZ_1M);
	EXPECT_EQ(kgo_read(pair.a, data, 1, GUARD), -ECONNRESET);
}

struct record {
	struct kgo_file *file;
	char data[RECORD];
};

static long write_record(void *arg)
{
	struct record *record = arg;

	return kgo_write(record->file, record->data, RECORD, GUARD);
}

/* Each writer fills the stream and parks many times. They finish in the order they came. */
static void check_turns(const struct io_pair *pair)
{
	struct record *records = kgo_test_alloc(WRITERS * sizeof(*records));
	struct kgo_g *writers[WRITERS];

	for (int i = 0; i < WRITERS; i++) {
		records[i].file = pair->a;
		memset(records[i].data, i, RECORD);
		writers[i] = io_start(write_record, &records[i], i % 2);
		ASSERT_TRUE(writers[i] && io_parked(writers[i]));
	}
	for (int i = 0; i < WRITERS; i++) {
		ASSERT_TRUE(io_hear_bytes(pair->b, records[i].data, RECORD));
		EXPECT_EQ(io_finish(writers[i]), RECORD);
	}
}

KGO_TEST_GO(writes_never_interleave)
{
	struct io_pair pair;

	ASSERT_TRUE(io_tcp(&pair));
	io_shrink(pair.a);
	check_turns(&pair);
	ASSERT_TRUE(io_pipe(&pair));
	check_turns(&pair);
}
