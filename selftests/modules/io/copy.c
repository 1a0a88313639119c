// SPDX-License-Identifier: GPL-2.0
/* Copying between files, and relaying between sockets. */
#include "common.h"

#include <net/sock.h>

#define SIZE (SZ_512K + 123)

enum kind { TCP, UNIX, PIPE, FILE, KINDS };

static bool make_pair(struct io_pair *pair, enum kind kind, const char *path)
{
	if (kind == PIPE)
		return io_pipe(pair);
	if (kind != FILE)
		return io_sockets(pair, SOCK_STREAM, kind == TCP ? IO_TCP4 : IO_UNIX);
	pair->a = io_open(path, O_WRONLY | O_CREAT | O_TRUNC);
	pair->b = io_open(path, O_RDONLY);
	return pair->a && pair->b;
}

struct listening {
	struct kgo_file *file;
	const void *expected;
};

static long hear_everything(void *arg)
{
	const struct listening *listening = arg;

	return io_hear_bytes(listening->file, listening->expected, SIZE) &&
	       io_hear_eof(listening->file);
}

static bool copy_between(enum kind from, enum kind to, const void *data)
{
	struct listening *listening = kgo_test_new(struct listening);
	struct kgo_g *writer, *reader = NULL;
	struct io_pair src, dst;
	bool ok;

	if (!make_pair(&src, from, IO_DIR "/src") || !make_pair(&dst, to, IO_DIR "/dst"))
		return false;
	*listening = (struct listening){ dst.b, data };
	writer = io_start_writing(src.a, data, SIZE);
	if (from == FILE)
		io_finish(writer);
	if (to != FILE)
		reader = io_start(hear_everything, listening, false);

	ok = EXPECT_EQ(kgo_copy(dst.a, src.b, GUARD), SIZE);
	kgo_close(dst.a);
	ok &= (reader ? io_finish(reader) : hear_everything(listening)) == true;
	io_finish(writer);
	kgo_close(dst.b);
	kgo_close(src.b);
	return ok;
}

KGO_TEST_EACH(between_any_two_kinds)
{
	const void *data = io_pattern(SIZE);

	for (enum kind from = 0; from < KINDS; from++) {
		for (enum kind to = 0; to < KINDS; to++) {
			if (from == PIPE && to == PIPE)
				continue;
			if (!EXPECT_TRUE(copy_between(from, to, data)))
				kgo_test_note("from kind %d to %d", from, to);
		}
	}
}

struct copying {
	struct kgo_file *dst, *src;
	struct kgo_copy_opts opts;
};

static long run_copy(void *arg)
{
	struct copying *copying = arg;

	return kgo_copy_with(copying->dst, copying->src, &copying->opts, GUARD);
}

static struct kgo_g *start_copy(struct kgo_file *dst, struct kgo_file *src)
{
	struct copying *copying = kgo_test_new(struct copying);

	*copying = (struct copying){ dst, src, { .shutdown = true } };
	return io_start(run_copy, copying, true);
}

KGO_TEST_EACH(limit_leaves_the_rest_unread)
{
	static const u64 limits[] = { 1, 1000, 100000 };
	const void *data = io_pattern(SZ_256K);

	for (enum kind kind = 0; kind < KINDS; kind++) {
		struct io_pair src, dst;
		struct kgo_g *writer;
		size_t done = 0;

		ASSERT_TRUE(make_pair(&src, kind, IO_DIR "/src"));
		ASSERT_TRUE(make_pair(&dst, FILE, IO_DIR "/dst"));
		writer = io_start_writing(src.a, data, SZ_256K);
		if (kind == FILE)
			io_finish(writer);
		for (int i = 0; i < ARRAY_SIZE(limits); done += limits[i++]) {
			struct kgo_copy_opts opts = { .limit = limits[i] };

			ASSERT_EQ(kgo_copy_with(dst.a, src.b, &opts, GUARD), 0);
			ASSERT_EQ(opts.copied, limits[i]);
		}
		EXPECT_TRUE(io_hear_bytes(dst.b, data, done) && io_hear_eof(dst.b));
		EXPECT_TRUE(io_hear_bytes(src.b, data + done, SZ_256K - done));
	}
}

KGO_TEST_EACH(errors_say_which_side_and_how_far)
{
	struct kgo_copy_opts opts = { .idle_ns = 5 * NSEC_PER_MSEC };
	struct io_pair src, dst;

	ASSERT_TRUE(make_pair(&src, UNIX, NULL) && make_pair(&dst, UNIX, NULL));
	ASSERT_TRUE(io_say(src.a, "hello"));
	EXPECT_EQ(kgo_copy_with(dst.a, src.b, &opts, GUARD), -ETIMEDOUT);
	EXPECT_EQ(opts.copied, 5);
	EXPECT_FALSE(opts.write_failed);

	io_fill(dst.a);
	ASSERT_TRUE(io_say(src.a, "hello"));
	EXPECT_EQ(kgo_copy_with(dst.a, src.b, &opts, GUARD), -ETIMEDOUT);
	EXPECT_EQ(opts.copied, 0);
	EXPECT_TRUE(opts.write_failed);

	kgo_close(dst.b);
	ASSERT_TRUE(io_say(src.a, "hello"));
	EXPECT_EQ(kgo_copy_with(dst.a, src.b, &opts, GUARD), -EPIPE);
	EXPECT_TRUE(opts.write_failed);
}

/* The second copy starts with what the first has left, and so does the read after it. */
KGO_TEST_EACH(failure_leaves_the_unwritten_part_in_the_source)
{
	const void *data = io_pattern(SIZE);

	for (enum kind kind = 0; kind < KINDS; kind++) {
		struct kgo_copy_opts opts = { .idle_ns = NSEC_PER_MSEC };
		struct io_pair src, dst;
		struct kgo_g *writer;
		size_t done = 0;

		ASSERT_TRUE(make_pair(&src, kind, IO_DIR "/src") && make_pair(&dst, UNIX, NULL));
		io_shrink(dst.a);
		writer = io_start_writing(src.a, data, SIZE);
		if (kind == FILE)
			io_finish(writer);
		for (int failures = 0; failures < 2; failures += opts.write_failed) {
			ASSERT_EQ(kgo_copy_with(dst.a, src.b, &opts, GUARD), -ETIMEDOUT);
			ASSERT_TRUE(io_hear_bytes(dst.b, data + done, opts.copied));
			done += opts.copied;
		}
		EXPECT_TRUE(io_hear_bytes(src.b, data + done, SIZE - done) && io_hear_eof(src.b));
	}
}

KGO_TEST_EACH(unwritten_data_is_readable_and_keeps_its_bounds)
{
	struct io_pair stream, datagrams, dst;
	char text[8];

	ASSERT_TRUE(io_tcp(&stream) && io_sockets(&datagrams, SOCK_DGRAM, IO_UNIX));
	ASSERT_TRUE(make_pair(&dst, UNIX, NULL));
	kgo_close(dst.b);

	ASSERT_TRUE(io_say(stream.a, "hello"));
	EXPECT_EQ(kgo_copy(dst.a, stream.b, GUARD), -EPIPE);
	EXPECT_EQ(kgo_wait_readable(stream.b, KGO_NOW), 0);
	EXPECT_EQ(io_recv(stream.b, text, sizeof(text), MSG_PEEK, NULL), 5);
	/* The rest is freed with the file. */
	EXPECT_TRUE(io_hear(stream.b, "he") && io_hear(stream.b, "l"));

	ASSERT_TRUE(io_say(datagrams.a, "one") && io_say(datagrams.a, "two"));
	EXPECT_EQ(kgo_copy(dst.a, datagrams.b, GUARD), -EPIPE);
	EXPECT_EQ(io_recv(datagrams.b, text, 1, MSG_TRUNC, NULL), 3);
	EXPECT_EQ(text[0], 'o');
	EXPECT_TRUE(io_hear(datagrams.b, "two"));
}

/* The first fragment that is queued on a socket, with a reference to its page. */
static bool get_queued_fragment(struct kgo_file *file, skb_frag_t *frag)
{
	struct sock *sk = io_socket_of(file)->sk;
	struct sk_buff *skb;
	bool found;

	lock_sock(sk);
	skb = skb_peek(&sk->sk_receive_queue);
	found = skb && skb_shinfo(skb)->nr_frags;
	if (found) {
		*frag = skb_shinfo(skb)->frags[0];
		get_page(skb_frag_page(frag));
	}
	release_sock(sk);
	return found;
}

/* Nobody is charged for such a page. A change to it would show in what the copy gives back. */
KGO_TEST(a_copy_that_waits_its_turn_holds_no_page_of_the_source)
{
	const void *data = io_pattern(SZ_1M);
	struct io_pair src, dst;
	skb_frag_t frag;
	struct kgo_g *g;

	ASSERT_TRUE(io_tcp(&src) && make_pair(&dst, UNIX, NULL));
	g = io_start_writing(dst.a, data, SZ_1M);
	ASSERT_TRUE(g && io_parked(g));
	ASSERT_EQ(kgo_write(src.a, data, SZ_8K, GUARD), SZ_8K);
	ASSERT_EQ(kgo_wait_readable(src.b, GUARD), 0);
	ASSERT_TRUE(get_queued_fragment(src.b, &frag));
	g = start_copy(dst.a, src.b);
	if (g && io_parked(g)) {
		memset(skb_frag_address(&frag), 0, skb_frag_size(&frag));
		kgo_cancel(g);
		EXPECT_EQ(io_finish(g), -ECANCELED);
		EXPECT_TRUE(io_hear_bytes(src.b, data, SZ_8K));
	}
	put_page(skb_frag_page(&frag));
}

KGO_TEST_EACH(endless_source_stops_at_the_deadline)
{
	struct io_pair loop;

	ASSERT_TRUE(make_pair(&loop, UNIX, NULL) && io_say(loop.a, "round and round"));
	EXPECT_EQ(kgo_copy(loop.a, loop.b, kgo_after(5 * NSEC_PER_MSEC)), -ETIMEDOUT);
}

KGO_TEST(small_data_waits_for_a_full_destination)
{
	struct io_pair src, dst;
	struct kgo_g *g;
	size_t len;

	ASSERT_TRUE(make_pair(&src, UNIX, NULL) && make_pair(&dst, UNIX, NULL));
	len = io_fill(dst.a);
	ASSERT_EQ(io_finish(io_start_writing(src.a, "hello", 5)), 5);
	g = start_copy(dst.a, src.b);
	ASSERT_TRUE(g && io_parked(g));
	EXPECT_TRUE(io_hear_bytes(dst.b, kgo_test_alloc(len), len));
	EXPECT_TRUE(io_hear(dst.b, "hello") && io_hear_eof(dst.b));
	EXPECT_EQ(io_finish(g), 0);
}

KGO_TEST(datagrams_stay_whole)
{
	static const size_t sizes[] = { 1, 0, 1024, 1025, 40000, 7 };
	void *data = io_pattern(SZ_64K), *back = kgo_test_alloc(SZ_64K);
	struct io_pair src, dst;

	ASSERT_TRUE(io_sockets(&src, SOCK_DGRAM, IO_TCP4) && io_sockets(&dst, SOCK_DGRAM, IO_UNIX));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		ASSERT_EQ(kgo_write(src.a, data + i, sizes[i], GUARD), sizes[i]);
		ASSERT_TRUE(io_queued(src.b, i + 1));
	}
	ASSERT_PTR(start_copy(dst.a, src.b));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		ASSERT_EQ(kgo_read(dst.b, back, SZ_64K, GUARD), sizes[i]);
		EXPECT_EQ(memcmp(back, data + i, sizes[i]), 0);
	}
}

static long ask_and_answer(void *arg)
{
	const struct io_pair *ends = arg;

	io_finish(io_start_writing(ends->a, "question", 8));
	EXPECT_TRUE(io_hear(ends->b, "question") && io_hear_eof(ends->b));
	io_finish(io_start_writing(ends->b, "answer", 6));
	return EXPECT_TRUE(io_hear(ends->a, "answer") && io_hear_eof(ends->a));
}

KGO_TEST_EACH(relay_passes_each_half_close_on)
{
	struct io_pair front, back, *ends = kgo_test_new(struct io_pair);
	struct kgo_g *g;

	ASSERT_TRUE(io_tcp(&front) && io_tcp(&back));
	*ends = (struct io_pair){ front.a, back.b };
	g = io_start(ask_and_answer, ends, false);
	EXPECT_EQ(kgo_relay(front.b, back.a, GUARD), 8 + 6);
	EXPECT_EQ(io_finish(g), true);
}

static long relay(void *arg)
{
	const struct io_pair *ends = arg;

	return kgo_relay(ends->a, ends->b, KGO_FOREVER);
}

KGO_TEST(relay_stops_both_ways)
{
	struct io_pair front, back, *ends = kgo_test_new(struct io_pair);
	struct kgo_g *g;

	ASSERT_TRUE(io_tcp(&front) && io_tcp(&back));
	*ends = (struct io_pair){ front.b, back.a };
	EXPECT_EQ(kgo_relay(front.b, back.a, kgo_after(5 * NSEC_PER_MSEC)), -ETIMEDOUT);

	g = io_start(relay, ends, true);
	ASSERT_TRUE(g && io_parked(g));
	kgo_cancel(g);
	EXPECT_EQ(io_finish(g), -ECANCELED);

	g = io_start(relay, ends, true);
	ASSERT_EQ(kgo_set_option(back.b, SOL_SOCKET, SO_LINGER, 0), 0);
	kgo_close(back.b);
	EXPECT_EQ(io_finish(g), -ECONNRESET);
}
