// SPDX-License-Identifier: GPL-2.0
/* Sockets, files, and the buffered reader and writer. */
#include "case.h"

#define SOL_TCP		6
#define TCP_CORK	3

struct pair {
	kgo_handle client, server;
};

struct bulk {
	char data[256 << 10];
};

static kgo_handle dial(int type, kgo_handle to)
{
	struct { char data[32]; } *text = kgo_local(typeof(*text));
	struct kgo_address address;
	long len;

	if (!text || kgo_local_addr(to, &address))
		return -EIO;
	len = kgo_format(text->data, "127.0.0.1:%u", address.port);
	return kgo_dial(type, kgo_str_of(text, len), PATIENCE);
}

static bool connect(struct pair *pair)
{
	pair->client = dial(SOCK_STREAM, fixture.listener);
	pair->server = kgo_accept(fixture.listener, PATIENCE);
	return pair->client > 0 && pair->server > 0;
}

TEST(a_connection_is_dialled_written_and_half_closed)
{
	struct kgo_address local, peer;
	struct pair pair;
	char data[16];

	ASSERT(connect(&pair) && !kgo_set_option(pair.client, SOL_TCP, TCP_CORK, 0));
	ASSERT(!kgo_local_addr(pair.client, &local) && !kgo_peer_addr(pair.server, &peer));
	ASSERT(peer.family == AF_INET && peer.port == local.port && peer.ip.bytes[11] == 0xff &&
	       peer.ip.bytes[12] == 127 && peer.ip.bytes[15] == 1);

	ASSERT(kgo_read(pair.server, data, sizeof(data), MOMENT) == -ETIMEDOUT);
	ASSERT(kgo_write(pair.client, "literal", 7, PATIENCE) == 7);
	ASSERT(kgo_select(NULL, PATIENCE, kgo_case_readable(pair.server)) == 0);
	ASSERT(kgo_read(pair.server, data, sizeof(data), PATIENCE) == 7 && data[6] == 'l');
	ASSERT(!kgo_shutdown(pair.client, SHUT_WR) && !kgo_wait_readable(pair.server, PATIENCE));
	ASSERT(kgo_read(pair.server, data, 1, PATIENCE) == 0 && !kgo_draining(pair.server));
	ASSERT(kgo_write(pair.server, data, fixture.procs + 16, PATIENCE) == -E2BIG);
	ASSERT(kgo_read(pair.server, data, -fixture.procs, PATIENCE) == -E2BIG);
	return 0;
}

TEST(a_bad_address_is_refused)
{
	ASSERT(kgo_dial(SOCK_STREAM, "nonsense", PATIENCE) == -EINVAL);
	ASSERT(kgo_dial(SOCK_STREAM, "127.0.0.1:1\0", PATIENCE) == -EINVAL);
	ASSERT(kgo_dial(SOCK_STREAM, "/tmp/kgo-selftest", PATIENCE) == -EPERM);
	return 0;
}

FUNC(read_once)
{
	char byte;

	return kgo_read(args->handle, &byte, 1, KGO_FOREVER) ?: -ENODATA;
}

FUNC(accept_once)
{
	return kgo_accept(args->handle, KGO_FOREVER);
}

TEST(closing_wakes_a_reader_and_sends_the_fin)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF);
	struct pair pair;
	char byte;

	ASSERT(connect(&pair) && !kgo_spawn(group, read_once, .handle = pair.server));
	ASSERT(kgo_group_wait(group, MOMENT) == -ETIMEDOUT && !kgo_close(pair.server));
	ASSERT(!kgo_group_wait(group, PATIENCE) && kgo_group_error(group) == -EBADF);
	ASSERT(kgo_read(pair.client, &byte, 1, PATIENCE) == 0);
	return 0;
}

FUNC(write_bulk)
{
	struct bulk *bulk = kgo_local(struct bulk);

	if (!bulk)
		return -ENOMEM;
	bulk->data[0] = args->arg;
	bulk->data[sizeof(bulk->data) - 1] = args->arg;
	kgo_for(i, args->arg2)
		kgo_write(args->handle, bulk->data, sizeof(bulk->data), KGO_FOREVER);
	return 0;
}

TEST(any_wait_on_a_file_can_be_cancelled)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF);
	struct pair pair;

	ASSERT(connect(&pair) && !kgo_spawn(group, read_once, .handle = pair.server));
	ASSERT(!kgo_spawn(group, write_bulk, .handle = pair.server, .arg2 = 1000));
	ASSERT(!kgo_spawn(group, accept_once, .handle = fixture.listener));
	ASSERT(kgo_group_wait(group, MOMENT) == -ETIMEDOUT && !kgo_group_cancel(group));
	ASSERT(!kgo_group_wait(group, PATIENCE) && !kgo_group_error(group));
	return kgo_close(pair.server);
}

TEST(writes_to_one_stream_never_interleave)
{
	struct bulk *bulk = kgo_local(struct bulk);
	struct pair pair;
	kgo_buf buf;

	ASSERT(bulk && connect(&pair));
	buf = kgo_buf_create(pair.client, 4096);
	kgo_for(i, 3)
		go(write_bulk, .handle = pair.server, .arg = i + 1, .arg2 = 8);
	kgo_for(i, 24) {
		ASSERT(!kgo_buf_read_full(buf, bulk->data, sizeof(bulk->data)));
		ASSERT(bulk->data[0] && bulk->data[0] == bulk->data[sizeof(bulk->data) - 1]);
	}
	return 0;
}

TEST(a_datagram_is_answered_at_its_source)
{
	kgo_handle client = dial(SOCK_DGRAM, fixture.datagrams);
	struct kgo_address from;
	char data[8] = "ping";

	ASSERT(kgo_send(client, data, 4, NULL, PATIENCE) == 4);
	ASSERT(kgo_recv(fixture.datagrams, data, sizeof(data), &from, PATIENCE) == 4);
	ASSERT(kgo_send(fixture.datagrams, data, 2, &from, PATIENCE) == 2);
	ASSERT(kgo_read(client, data, sizeof(data), PATIENCE) == 2 && data[1] == 'i');
	from.family = AF_UNIX;
	ASSERT(kgo_send(fixture.datagrams, data, 2, &from, PATIENCE) == -EAFNOSUPPORT);
	return 0;
}

TEST(a_file_is_written_read_and_copied)
{
	char data[8] = "content";
	struct pair pair;

	ASSERT(kgo_pwrite(fixture.file, data, 7, 0, PATIENCE) == 7);
	ASSERT(!kgo_fsync(fixture.file, true));
	ASSERT(kgo_pread(fixture.file, data, sizeof(data), 3, PATIENCE) == 4 && data[0] == 't');
	ASSERT(kgo_pread(fixture.file, data, 1, -2, PATIENCE) == -EINVAL);
	ASSERT(connect(&pair) && kgo_copy(pair.server, fixture.file, 5, PATIENCE) == 5);
	ASSERT(kgo_read(pair.client, data, sizeof(data), PATIENCE) == 5 && data[4] == 'e');
	return 0;
}

FUNC(relay)
{
	return kgo_relay(args->handle, args->arg, KGO_FOREVER);
}

TEST(a_relay_joins_two_connections)
{
	struct pair near, far;
	char byte = 0;

	ASSERT(connect(&near) && connect(&far));
	go(relay, .handle = near.server, .arg = far.client);
	ASSERT(kgo_write_str(near.client, "x", PATIENCE) == 1);
	ASSERT(kgo_read(far.server, &byte, 1, PATIENCE) == 1 && byte == 'x');
	return 0;
}

TEST(a_buffer_reads_lines_and_counted_bytes)
{
	struct pair pair;
	char data[4];
	kgo_buf buf;

	ASSERT(connect(&pair));
	buf = kgo_buf_create(pair.server, 16);
	ASSERT(!kgo_buf_set_deadline(buf, MOMENT) && kgo_buf_read_line(buf) == -ETIMEDOUT);
	ASSERT(!kgo_buf_set_deadline(buf, PATIENCE));
	kgo_write_str(pair.client, "one\r\n\ntwo345678a line that is too long\nend", PATIENCE);
	kgo_shutdown(pair.client, SHUT_WR);

	ASSERT(!kgo_buf_wait_readable(buf) && kgo_equal(kgo_buf_read_line(buf), "one"));
	ASSERT(kgo_equal(kgo_buf_read_line(buf), ""));
	ASSERT(kgo_has_prefix(kgo_buf_peek(buf, 3), "two"));
	ASSERT(kgo_equal(kgo_buf_next(buf, 3), "two") && kgo_buf_next(buf, 17) == -EMSGSIZE);
	ASSERT(kgo_buf_read(buf, data, 2) == 2 && data[1] == '4');
	ASSERT(!kgo_buf_read_full(buf, data, 4) && data[3] == '8');
	ASSERT(kgo_buf_read_line(buf) == -EMSGSIZE && !kgo_buf_skip(buf, 24));
	ASSERT(kgo_buf_read_line(buf) == -EPROTO && !kgo_buf_skip(buf, 3));
	ASSERT(kgo_buf_read_line(buf) == -ENODATA);
	ASSERT(!kgo_buf_destroy(buf) && kgo_buf_flush(buf) == -EBADF && kgo_buf_flush(0) == -EBADF);
	return 0;
}

FUNC(say_and_return)
{
	kgo_buf buf = kgo_buf_create(args->handle, 8);
	char data[4] = "abc";

	kgo_buf_write(buf, data, 2);
	kgo_buf_write(buf, "cd", 2);
	kgo_buf_write_str(buf, " longer than the buffer ");
	return kgo_buf_printf(buf, "%d\n", -12345);
}

TEST(a_buffer_is_flushed_when_its_goroutine_returns)
{
	struct pair pair;

	ASSERT(connect(&pair));
	go(say_and_return, .handle = pair.server);
	ASSERT(kgo_equal(kgo_buf_read_line(kgo_buf_create(pair.client, 64)),
			 "abcd longer than the buffer -12345"));
	return 0;
}

TEST(a_reply_with_a_hole_is_never_sent)
{
	struct pair pair;
	kgo_buf buf;
	char byte;

	ASSERT(connect(&pair));
	buf = kgo_buf_create(pair.server, 64);
	ASSERT(kgo_buf_printf(buf, "start %s", (kgo_str)-EFAULT) == -EFAULT);
	ASSERT(kgo_buf_write_str(buf, "end") == -EFAULT && kgo_buf_flush(buf) == -EFAULT);
	ASSERT(kgo_read(pair.client, &byte, 1, MOMENT) == -ETIMEDOUT);
	return 0;
}

TEST(destroyed_buffers_make_room_for_more)
{
	kgo_for(i, 3 * KGO_BPF_BLOCKS_MAX)
		ASSERT(!kgo_buf_destroy(kgo_buf_create(fixture.file, 64)));
	ASSERT(kgo_buf_create(fixture.file, 0) == -EINVAL && kgo_buf_create(0, 64) == -EBADF);
	return 0;
}
