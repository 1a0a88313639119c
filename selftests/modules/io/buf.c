// SPDX-License-Identifier: GPL-2.0
/* The buffered reader and writer. */
#include "common.h"

#include "io/buf.h"

#define ROOM 16

/* A small buffer on one end of a connection. */
struct rig {
	struct kgo_buf buf;
	struct kgo_file *peer;
	char memory[2 * ROOM];
};

static bool set_up(struct rig *rig, int type)
{
	struct io_pair pair;

	if (!io_sockets(&pair, type, IO_UNIX))
		return false;
	kgo_buf_init(&rig->buf, pair.b, rig->memory, ROOM, ROOM);
	rig->buf.deadline = GUARD;
	rig->peer = pair.a;
	return true;
}

static bool hear_line(struct kgo_buf *buf, const char *text)
{
	char *line;

	return EXPECT_EQ(kgo_buf_read_line(buf, &line), strlen(text)) &&
	       EXPECT_EQ(strcmp(line, text), 0);
}

KGO_TEST_EACH(lines_end_either_way_and_span_reads)
{
	static const char text[] = "one\n\r\nfifteen bytes..\ntwo\r\nin\rside\n";
	struct rig rig;
	char *line;

	ASSERT_TRUE(set_up(&rig, SOCK_STREAM));
	io_start_writing(rig.peer, text, strlen(text));
	EXPECT_TRUE(hear_line(&rig.buf, "one") && hear_line(&rig.buf, "") &&
		    hear_line(&rig.buf, "fifteen bytes..") && hear_line(&rig.buf, "two") &&
		    hear_line(&rig.buf, "in\rside"));
	EXPECT_EQ(kgo_buf_read_line(&rig.buf, &line), -ENODATA);
	EXPECT_EQ(kgo_buf_read(&rig.buf, &line, 1), 0);
}

KGO_TEST_EACH(failed_read_consumes_nothing)
{
	char *data, text[ROOM];
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, SOCK_STREAM) && io_say(rig.peer, "half"));
	rig.buf.deadline = KGO_NOW;
	EXPECT_EQ(kgo_buf_read_line(&rig.buf, &data), -ETIMEDOUT);
	EXPECT_EQ(kgo_buf_read_full(&rig.buf, text, 5), -ETIMEDOUT);
	ASSERT_TRUE(io_say(rig.peer, " a line too long"));
	EXPECT_EQ(kgo_buf_read_line(&rig.buf, &data), -EMSGSIZE);
	EXPECT_EQ(kgo_buf_peek(&rig.buf, ROOM + 1, &data), -EMSGSIZE);
	ASSERT_EQ(kgo_buf_read_full(&rig.buf, text, 12), 0);
	EXPECT_EQ(memcmp(text, "half a line ", 12), 0);

	kgo_close(rig.peer);
	EXPECT_EQ(kgo_buf_read_line(&rig.buf, &data), -EPROTO);
	ASSERT_EQ(kgo_buf_peek(&rig.buf, 0, &data), 8);
	EXPECT_EQ(memcmp(data, "too long", 8), 0);
}

KGO_TEST_EACH(exact_reads_may_exceed_the_buffer)
{
	char *data = io_pattern(1000), *back = kgo_test_alloc(1000), *next;
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, SOCK_STREAM));
	io_start_writing(rig.peer, data, 1000);
	ASSERT_GE(kgo_buf_peek(&rig.buf, 3, &next), 3);
	EXPECT_EQ(memcmp(next, data, 3), 0);
	ASSERT_EQ(kgo_buf_read_full(&rig.buf, back, 500), 0);
	ASSERT_EQ(kgo_buf_read_full(&rig.buf, NULL, 100), 0);
	ASSERT_EQ(kgo_buf_read_full(&rig.buf, back + 600, 10), 0);
	EXPECT_EQ(memcmp(back, data, 500) ?: memcmp(back + 600, data + 600, 10), 0);
	EXPECT_EQ(kgo_buf_read_full(&rig.buf, back, 500), -EPROTO);
	EXPECT_EQ(kgo_buf_read_full(&rig.buf, back, 500), -ENODATA);
}

/* This kind of socket shows where each send ended. */
KGO_TEST_EACH(pipelined_replies_leave_in_one_send)
{
	char *line, text[ROOM];
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, SOCK_SEQPACKET) && io_say(rig.peer, "a\nb\nc\n"));
	rig.buf.deadline = KGO_NOW;
	while (kgo_buf_read_line(&rig.buf, &line) > 0) {
		EXPECT_EQ(kgo_read(rig.peer, text, sizeof(text), KGO_NOW), -ETIMEDOUT);
		EXPECT_EQ(kgo_buf_printf(&rig.buf, "<%s>", line), 0);
	}
	ASSERT_EQ(kgo_read(rig.peer, text, sizeof(text), KGO_NOW), 9);
	EXPECT_EQ(memcmp(text, "<a><b><c>", 9), 0);
}

KGO_TEST_EACH(waiting_for_a_request_flushes_first)
{
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, SOCK_STREAM) && io_say(rig.peer, "a\nb\n"));
	rig.buf.deadline = KGO_NOW;
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(kgo_buf_wait_readable(&rig.buf), 0);
		ASSERT_TRUE(hear_line(&rig.buf, i ? "b" : "a"));
		ASSERT_EQ(kgo_buf_write(&rig.buf, "ok", 2), 0);
		EXPECT_EQ(kgo_wait_readable(rig.peer, KGO_NOW), -ETIMEDOUT);
	}
	EXPECT_EQ(kgo_buf_wait_readable(&rig.buf), -ETIMEDOUT);
	EXPECT_TRUE(io_hear(rig.peer, "okok"));
}

KGO_TEST_EACH(output_of_any_size_keeps_its_order)
{
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, SOCK_STREAM));
	kgo_buf_write(&rig.buf, "1 ", 2);
	kgo_buf_write(&rig.buf, "more than the buffer holds ", 27);
	kgo_buf_printf(&rig.buf, "%015d ", 2);
	kgo_buf_printf(&rig.buf, "%020d ", 3);
	kgo_buf_printf(&rig.buf, "%d", 4);
	EXPECT_EQ(kgo_buf_flush(&rig.buf), 0);
	EXPECT_TRUE(io_hear(rig.peer,
			    "1 more than the buffer holds 000000000000002 00000000000000000003 4"));
}

KGO_TEST_EACH(write_failure_lasts)
{
	struct rig rig;

	ASSERT_TRUE(set_up(&rig, SOCK_STREAM));
	io_fill(rig.buf.file);
	rig.buf.deadline = KGO_NOW;
	EXPECT_EQ(kgo_buf_write(&rig.buf, "x", 1), 0);
	EXPECT_EQ(kgo_buf_flush(&rig.buf), -ETIMEDOUT);
	EXPECT_EQ(kgo_buf_write(&rig.buf, "x", 1), -ETIMEDOUT);
	EXPECT_EQ(kgo_buf_printf(&rig.buf, "x"), -ETIMEDOUT);
	EXPECT_EQ(kgo_buf_flush(&rig.buf), -ETIMEDOUT);
}

KGO_TEST_EACH(destroy_flushes)
{
	struct io_pair pair;
	struct kgo_buf *buf;

	ASSERT_TRUE(io_tcp(&pair));
	EXPECT_EQ(kgo_buf_create(pair.a, 0), -EINVAL);
	EXPECT_EQ(kgo_buf_create(pair.a, KGO_BUF_MAX + 1), -EINVAL);
	buf = kgo_buf_create(pair.a, SZ_4K);
	ASSERT_PTR(buf);
	kgo_buf_write(buf, "hello", 5);
	EXPECT_EQ(kgo_buf_destroy(buf), 0);
	EXPECT_TRUE(io_hear(pair.b, "hello"));
}

/* The others differ from the byte in one bit, which a search by words could get wrong. */
KGO_TEST(a_byte_is_found_at_every_offset_and_not_past_the_end)
{
	static const u8 bytes[] = { 0, '\n', 0x80, 0xff };
	char text[20];

	for (int i = 0; i < 8 * ARRAY_SIZE(bytes); i++) {
		u8 byte = bytes[i / 8];

		for (int at = 0; at < sizeof(text); at++) {
			memset(text, byte ^ BIT(i % 8), at);
			memset(text + at, byte, sizeof(text) - at);
			EXPECT_EQ(kgo_find_byte(text, byte, sizeof(text)), text + at);
			EXPECT_EQ(kgo_find_byte(text, byte, at), NULL);
		}
	}
}
