// SPDX-License-Identifier: GPL-2.0
/* The kgo-ring rows for sockets and files. */
#include "../files.h"
#include "ring.h"

static char blocks[READ_DEPTH][READ_SIZE] __attribute__((aligned(READ_SIZE)));
static int64_t disk;

static long pass_messages(struct files files, long count)
{
	static const uint64_t message[MESSAGE_LEN / sizeof(uint64_t)] = { 1 };

	return write_and_read(kgo_op_write(files.out, message, files.message_len),
			      kgo_op_read(files.in, blocks[0], files.message_len), count);
}

long ring_udp(long count)
{
	return pass_messages(open_udp(kgo), count);
}

long ring_pipe(long count)
{
	return pass_messages(open_pipe(kgo), count);
}

void ring_cached_setup(unsigned int procs)
{
	ring_setup(procs);
	disk = open_cached(kgo).in;
}

void ring_direct_setup(unsigned int procs)
{
	ring_setup(procs);
	disk = open_direct(kgo).in;
}

static void queue_read(unsigned int slot, long n)
{
	struct kgo_sqe op = kgo_op_pread(disk, blocks[slot], READ_SIZE, read_offset(n));

	op.user_data = slot;
	check(kgo_queue(kgo, op), "queue");
}

long ring_read(long count)
{
	struct kgo_cqe cqes[READ_DEPTH];
	long queued, done = 0;

	for (queued = 0; queued < READ_DEPTH; queued++)
		queue_read(queued, queued);
	while (done < queued) {
		int seen = check(kgo_wait(kgo, cqes, 1, READ_DEPTH, KGO_DEADLINE_NONE), "wait");

		for (int i = 0; i < seen; i++) {
			if (check(cqes[i].result, "read") != READ_SIZE)
				errx(1, "short read");
			if (queued < count)
				queue_read(cqes[i].user_data, queued++);
		}
		done += seen;
	}
	return done;
}

long ring_eventfd(long count)
{
	return pass_messages(open_eventfd(kgo), count);
}

long ring_dial(long count)
{
	const struct files listener = open_listener(kgo);
	struct kgo_sockaddr to = { .len = sizeof(listener.address) }, local, peer;

	memcpy(&to.addr, &listener.address, to.len);
	for (long i = 0; i < count; i++) {
		int64_t client = call(kgo_op_dial(SOCK_STREAM, &to));
		int64_t server = call(kgo_op_accept(listener.in));

		call(kgo_op_set_option(client, SOL_SOCKET, SO_KEEPALIVE, 1));
		call(kgo_op_local_addr(client, &local));
		call(kgo_op_peer_addr(server, &peer));
		expect(!memcmp(&local.addr, &peer.addr, to.len), "address");
		expect(call(kgo_op_send(client, blocks[0], 1, NULL)) == 1, "send");
		call(kgo_op_shutdown(client, SHUT_WR));
		expect(call(kgo_op_recv(server, blocks[0], 1, NULL)) == 1, "receive");
		call(kgo_op_close(server));
		call(kgo_op_close(client));
	}
	return count;
}

long ring_write_sync(long count)
{
	int64_t file = open_scratch(kgo).out;

	for (long i = 0; i < count; i++) {
		expect(call(kgo_op_pwrite(file, blocks[0], READ_SIZE, 0)) == READ_SIZE, "write");
		call(kgo_op_fsync(file));
	}
	return count;
}
