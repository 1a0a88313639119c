// SPDX-License-Identifier: GPL-2.0
/* The kgo-ring rows. */
#include <fcntl.h>
#include <kgo.h>
#include <netinet/in.h>
#include <sys/param.h>
#include <unistd.h>

#include "../read.h"
#include "bench.h"

static char blocks[READ_DEPTH][READ_SIZE] __attribute__((aligned(READ_SIZE)));
static struct kgo *kgo;
static int64_t disk;

void ring_setup(unsigned int procs)
{
	struct kgo_options options = { .maxprocs = procs };
	int err;

	if (bench_size > 256)
		options.sq_entries = RING_BATCH_MAX;
	err = kgo_open(&kgo, &options);
	if (err)
		errx(1, "%s", kgo_open_error(err));
}

long ring_open(long count)
{
	for (long i = 0; i < count; i++) {
		ring_setup(1);
		kgo_close(kgo);
	}
	return count;
}

/* Run @op as one batch, of the case's size. */
static void run_batch(struct kgo_sqe op)
{
	static struct kgo_sqe ops[RING_BATCH_MAX];
	static struct kgo_cqe cqes[RING_BATCH_MAX];
	const long size = bench_size;

	if (size > RING_BATCH_MAX)
		errx(1, "a batch has at most %d operations", RING_BATCH_MAX);
	for (int i = 0; i < size; i++)
		ops[i] = op;
	check(kgo_queue_many(kgo, ops, size), "queue");
	check(kgo_wait(kgo, cqes, size, size, KGO_DEADLINE_NONE), "wait");
	for (int i = 0; i < size; i++)
		check(cqes[i].result, "an operation");
}

long ring_nops(long count)
{
	long ops;

	for (ops = 0; ops < count; ops += bench_size)
		run_batch(kgo_op_nop());
	return ops;
}

static int64_t call(struct kgo_sqe op)
{
	int64_t ret = kgo_call(kgo, op);

	if (ret < 0)
		check(ret, "an operation");
	return ret;
}

static long write_and_read(struct kgo_sqe write_op, struct kgo_sqe read_op, long count)
{
	long ops;

	for (ops = 0; ops < count; ops += bench_size) {
		run_batch(write_op);
		run_batch(read_op);
	}
	return ops;
}

long ring_buffered(long count)
{
	int64_t chan = call(kgo_op_chan_make(sizeof(long), bench_size));
	long word = 0;

	return write_and_read(kgo_op_chan_send(chan, &word, sizeof(word)),
			      kgo_op_chan_recv(chan, &word, sizeof(word)), count);
}

/* As many sleeps at a time as the case's size. */
long ring_sleep(long count)
{
	const long total = MAX(count / bench_size, 4) * bench_size;
	static struct kgo_cqe cqes[RING_BATCH_MAX];
	long queued = 0, done = 0;

	while (done < total) {
		int seen;

		while (queued < MIN(total, done + bench_size) &&
		       !kgo_queue(kgo, kgo_op_sleep(100000)))
			queued++;
		seen = check(kgo_wait(kgo, cqes, MIN(queued - done, 256), RING_BATCH_MAX,
				      KGO_DEADLINE_NONE), "wait");
		for (int i = 0; i < seen; i++)
			check(cqes[i].result, "sleep");
		done += seen;
	}
	return done;
}

long ring_join(long count)
{
	for (long i = 0; i < count; i++)
		call(kgo_op_nop());
	return count;
}

long ring_group(long count)
{
	struct kgo_cqe cqe;

	for (long i = 0; i < count; i++) {
		int64_t group = call(kgo_op_group_make(0, 0, 0));

		check(kgo_queue(kgo, kgo_with_group(kgo_op_park(), group)), "queue");
		check(kgo_submit(kgo), "submit");
		call(kgo_op_close(group));
		check(kgo_wait(kgo, &cqe, 1, 1, KGO_DEADLINE_NONE), "wait");
	}
	return count;
}

long ring_timer(long count)
{
	int64_t timer = call(kgo_op_timer_make());

	for (long i = 0; i < count; i++) {
		call(kgo_op_timer_start(timer, kgo_after(60000000000), 0));
		call(kgo_op_timer_stop(timer));
	}
	return count;
}

static int64_t import(int fd)
{
	int64_t file = kgo_import(kgo, fd);

	if (file < 0)
		check(file, "import");
	return file;
}

long ring_udp(long count)
{
	struct sockaddr_in self = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	socklen_t len = sizeof(self);
	int64_t sock;

	if (bind(fd, (void *)&self, len) || getsockname(fd, (void *)&self, &len) ||
	    connect(fd, (void *)&self, len))
		err(1, "UDP socket");
	sock = import(fd);
	return write_and_read(kgo_op_write(sock, blocks[0], 64), kgo_op_read(sock, blocks[1], 64),
			      count);
}

long ring_pipe(long count)
{
	int fds[2];

	if (pipe(fds))
		err(1, "pipe");
	return write_and_read(kgo_op_write(import(fds[1]), blocks[0], 64),
			      kgo_op_read(import(fds[0]), blocks[1], 64), count);
}

static void open_disk(unsigned int procs, int flags)
{
	int fd = open(READ_DISK, O_RDONLY | flags);

	if (fd < 0)
		err(1, READ_DISK);
	ring_setup(procs);
	disk = import(fd);
}

void ring_cached_setup(unsigned int procs)
{
	open_disk(procs, 0);
}

void ring_direct_setup(unsigned int procs)
{
	open_disk(procs, O_DIRECT);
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
