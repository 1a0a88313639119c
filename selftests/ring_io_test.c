// SPDX-License-Identifier: GPL-2.0
/* Sockets, files and servers, through libkgo and the rings. */
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include <linux/fs.h>

#include "common/fixture.h"

#define BIG (1 << 20)

static const int families[] = { AF_INET, AF_INET6, AF_UNIX };
static char sent[BIG] __attribute__((aligned(4096))), got[BIG] __attribute__((aligned(4096)));

static int64_t call(struct kgo *kgo, struct kgo_sqe op)
{
	return must(kgo_call(kgo, op));
}

/* A connection that takes only a little data before a write has to wait. */
static int64_t narrow_pair(struct kgo *kgo, int *peer)
{
	int fds[2];
	int64_t conn;

	must_sys(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	*peer = fds[1];
	conn = adopt_fd(kgo, fds[0]);
	call(kgo, kgo_op_set_option(conn, SOL_SOCKET, SO_SNDBUF, 16384));
	return conn;
}

static int temporary_file(void)
{
	return must_sys(open("/tmp", O_TMPFILE | O_RDWR, 0600));
}

static struct kgo_server_counters counters_of(struct kgo *kgo, int64_t server)
{
	struct kgo_server_counters counters;

	call(kgo, kgo_op_server_stats(server, &counters));
	return counters;
}

RUNTIME_FIXTURE(io)

TEST_F(io, streams_of_every_family_are_accepted_dialled_and_half_closed)
{
	const struct kgo_iovec pieces[] = { { (uintptr_t)"ab", 2 }, {}, { (uintptr_t)"c", 1 } };

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		struct kgo_sockaddr addr, local, peer;
		int fd = bound_socket(families[i], SOCK_STREAM, &addr);
		int64_t listener = adopt_fd(self->kgo, fd), client, server;
		char text[8] = {};

		queue(self->kgo, 0, kgo_op_accept(listener));
		ASSERT_TRUE(stays_quiet(self->kgo));
		client = call(self->kgo, kgo_op_dial(SOCK_STREAM, &addr));
		server = must(next_cqe(self->kgo).result);
		call(self->kgo, kgo_op_local_addr(client, &local));
		call(self->kgo, kgo_op_peer_addr(server, &peer));
		EXPECT_EQ(memcmp(&local, &peer, sizeof(peer)), 0);

		EXPECT_EQ(via_ring(self->kgo, kgo_op_writev(client, pieces, 3)), 3);
		EXPECT_EQ(via_ring(self->kgo, kgo_op_shutdown(client, SHUT_WR)), 0);
		EXPECT_EQ(via_ring(self->kgo, kgo_op_read(server, text, sizeof(text))), 3);
		EXPECT_STREQ(text, "abc");
		EXPECT_EQ(via_ring(self->kgo, kgo_op_read(server, text, sizeof(text))), 0);
		EXPECT_EQ(via_ring(self->kgo, kgo_op_send(server, "z", 1, NULL)), 1);
		EXPECT_EQ(kgo_call(self->kgo, kgo_op_recv(client, text, sizeof(text), NULL)), 1);

		call(self->kgo, kgo_op_close(listener));
		EXPECT_EQ(via_ring(self->kgo, kgo_op_dial(SOCK_STREAM, &addr)), -ECONNREFUSED);
	}
}

TEST_F(io, datagrams_carry_addresses_and_heed_flags)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		struct kgo_sockaddr a_addr, b_addr, from;
		int64_t a = adopt_fd(self->kgo, bound_socket(families[i], SOCK_DGRAM, &a_addr));
		int64_t b = adopt_fd(self->kgo, bound_socket(families[i], SOCK_DGRAM, &b_addr));
		char text[8] = {};
		const struct kgo_iovec vec = { (uintptr_t)text, sizeof(text) };
		struct kgo_sqe peek = kgo_op_recv(b, text, 2, NULL);

		EXPECT_EQ(via_ring(self->kgo, kgo_op_send(a, "hello", 5, &b_addr)), 5);
		peek.op_flags = KGO_RECV_PEEK | KGO_RECV_TRUNC;
		EXPECT_EQ(via_ring(self->kgo, peek), 5);
		EXPECT_STREQ(text, "he");
		EXPECT_EQ(via_ring(self->kgo, kgo_with_flags(kgo_op_recv(b, (void *)&vec, 1, &from),
							     KGO_IO_VECTOR)), 5);
		EXPECT_STREQ(text, "hello");
		EXPECT_EQ(memcmp(&from, &a_addr, sizeof(from)), 0);
	}
}

TEST_F(io, a_receive_can_wait_for_all_of_its_buffer)
{
	int peer;
	int64_t conn = tcp_pair(self->kgo, &peer);

	queue(self->kgo, 0, kgo_with_flags(kgo_op_recv(conn, got, 4, NULL), KGO_RECV_WAITALL));
	must_sys(write(peer, "ab", 2));
	ASSERT_TRUE(stays_quiet(self->kgo));
	must_sys(write(peer, "cdef", 4));
	EXPECT_EQ(next_cqe(self->kgo).result, 4);
}

TEST_F(io, an_exported_descriptor_is_the_same_file)
{
	int peer, fd, value = 0;
	int64_t conn = tcp_pair(self->kgo, &peer);
	socklen_t len = sizeof(value);

	EXPECT_EQ(via_ring(self->kgo, kgo_op_set_option(conn, SOL_TCP, TCP_KEEPCNT, 7)), 0);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_set_option(conn, SOL_SOCKET, SO_MARK, 1)),
		  -ENOPROTOOPT);
	fd = must(kgo_export(self->kgo, conn));
	call(self->kgo, kgo_op_close(conn));
	EXPECT_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
	must_sys(getsockopt(fd, SOL_TCP, TCP_KEEPCNT, &value, &len));
	EXPECT_EQ(value, 7);
	EXPECT_EQ(write(fd, "x", 1), 1);
	EXPECT_EQ(read(peer, got, 2), 1);
}

TEST_F(io, other_kinds_of_file_are_refused)
{
	sigset_t none;

	sigemptyset(&none);
	EXPECT_EQ(kgo_import(self->kgo, -1), -EBADF);
	EXPECT_EQ(kgo_import(self->kgo, kgo_fd(self->kgo)), -EOPNOTSUPP);
	EXPECT_EQ(kgo_import(self->kgo, epoll_create1(0)), -EOPNOTSUPP);
	EXPECT_EQ(kgo_import(self->kgo, signalfd(-1, &none, 0)), -EOPNOTSUPP);
	EXPECT_EQ(kgo_import(self->kgo, open("/proc/self/status", O_RDONLY)), -EOPNOTSUPP);
	EXPECT_EQ(stats_of(self->kgo).handles, 0);
}

TEST_F(io, pipes_eventfds_and_timerfds)
{
	const struct itimerspec soon = { .it_value.tv_nsec = MS };
	int ends[2], timer = timerfd_create(CLOCK_MONOTONIC, 0);
	int64_t event = adopt_fd(self->kgo, eventfd(0, EFD_NONBLOCK)), reader, writer;
	uint64_t count = 0, five = 5;

	must_sys(pipe2(ends, O_NONBLOCK));
	reader = adopt_fd(self->kgo, ends[0]);
	writer = adopt_fd(self->kgo, ends[1]);
	queue(self->kgo, 0, kgo_op_read(reader, got, 8));
	ASSERT_TRUE(stays_quiet(self->kgo));
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_write(writer, "abc", 3)), 3);
	EXPECT_EQ(next_cqe(self->kgo).result, 3);
	/* SIGPIPE would end the test. */
	call(self->kgo, kgo_op_close(reader));
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_write(writer, "abc", 3)), -EPIPE);

	queue(self->kgo, 0, kgo_op_read(event, &count, 8));
	ASSERT_TRUE(stays_quiet(self->kgo));
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_write(event, &five, 8)), 8);
	EXPECT_EQ(next_cqe(self->kgo).result, 8);
	EXPECT_EQ(count, 5);

	must_sys(fcntl(timer, F_SETFL, O_NONBLOCK));
	must_sys(timerfd_settime(timer, 0, &soon, NULL));
	EXPECT_EQ(via_ring(self->kgo, kgo_op_read(adopt_fd(self->kgo, timer), &count, 8)), 8);
	EXPECT_EQ(count, 1);
}

TEST_F(io, a_cached_read_finishes_in_the_submission)
{
	int64_t file = adopt_fd(self->kgo, temporary_file());
	struct kgo_cqe cqe;
	uint64_t runs;

	fill(sent, 8192, 1);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_write(file, sent, 4096)), 4096);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_pwrite(file, sent + 4096, 4096, 4096)), 4096);
	EXPECT_EQ(via_ring(self->kgo, kgo_with_flags(kgo_op_fsync(file), KGO_FSYNC_DATA_ONLY)), 0);
	settle(self->kgo);

	runs = stats_of(self->kgo).total.runs;
	queue(self->kgo, 0, kgo_op_pread(file, got, BIG, 100));
	must(kgo_submit(self->kgo));
	ASSERT_EQ(kgo_peek(self->kgo, &cqe, 1), 1);
	EXPECT_EQ(cqe.result, 8092);
	EXPECT_EQ(memcmp(got, sent + 100, 8092), 0);
	EXPECT_EQ(stats_of(self->kgo).total.runs, runs);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_read(file, got, BIG)), 4096);
}

TEST_F(io, a_read_of_a_pipe_finishes_in_the_submission_or_else_waits)
{
	struct kgo_cqe cqe;
	int64_t reader;
	int fds[2];

	must_sys(pipe(fds));
	reader = adopt_fd(self->kgo, fds[0]);
	ASSERT_EQ(write(fds[1], "now", 3), 3);
	queue(self->kgo, 0, kgo_op_read(reader, got, BIG));
	must(kgo_submit(self->kgo));
	ASSERT_EQ(kgo_peek(self->kgo, &cqe, 1), 1);
	EXPECT_EQ(cqe.result, 3);
	EXPECT_EQ(stats_of(self->kgo).total.runs, 0);

	queue(self->kgo, 0, kgo_op_read(reader, got + 3, BIG - 3));
	EXPECT_TRUE(stays_quiet(self->kgo));
	ASSERT_EQ(write(fds[1], "later", 5), 5);
	EXPECT_EQ(next_cqe(self->kgo).result, 5);
	EXPECT_EQ(memcmp(got, "nowlater", 8), 0);
}

/* The built-in reads into kernel memory, and so in place. */
TEST_F(io, a_datagram_is_sent_in_the_submission_or_else_waits)
{
	int64_t counter = adopt_fd(self->kgo, must_sys(eventfd(0, 0))), in, out;
	uint64_t value = 2;
	int fds[2], queued;

	must_sys(socketpair(AF_UNIX, SOCK_DGRAM, 0, fds));
	in = adopt_fd(self->kgo, fds[0]);
	out = adopt_fd(self->kgo, fds[1]);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_write(out, "one", 3)), 3);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_send(out, "three", 5, NULL)), 5);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_recv(in, got, BIG, NULL)), 3);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_recv(in, got, BIG, NULL)), 5);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_write(counter, &value, sizeof(value))), sizeof(value));
	EXPECT_EQ(stats_of(self->kgo).total.runs, 0);

	for (queued = 0; call_now(self->kgo, kgo_op_write(out, "full", 4)) == 4; queued++)
		;
	queue(self->kgo, 0, kgo_op_send(out, "late!", 5, NULL));
	ASSERT_TRUE(stays_quiet(self->kgo));
	while (queued--)
		ASSERT_EQ(call(self->kgo, kgo_op_read(in, got, BIG)), 4);
	EXPECT_EQ(next_cqe(self->kgo).result, 5);
	EXPECT_EQ(call(self->kgo, kgo_op_read(in, got, BIG)), 5);
	EXPECT_EQ(call_now(self->kgo, kgo_op_read(in, got, BIG)), -ETIMEDOUT);
}

TEST_F(io, a_receive_that_waits_for_all_leaves_no_part_in_the_submission)
{
	int peer;
	int64_t conn = narrow_pair(self->kgo, &peer);

	must_sys(write(peer, "ab", 2));
	queue(self->kgo, 0, kgo_with_flags(kgo_op_recv(conn, got, 4, NULL), KGO_RECV_WAITALL));
	ASSERT_TRUE(stays_quiet(self->kgo));
	must_sys(write(peer, "cd", 2));
	EXPECT_EQ(next_cqe(self->kgo).result, 4);
	EXPECT_EQ(memcmp(got, "abcd", 4), 0);
}

TEST_F(io, an_echo_steps_over_urgent_data_and_sees_the_end)
{
	struct kgo_sockaddr addr;
	int fd;

	start_echo(self->kgo, &addr);
	fd = connected_socket(SOCK_STREAM, &addr);
	ASSERT_EQ(send(fd, "ab!", 3, MSG_OOB | MSG_MORE), 3);
	ASSERT_EQ(send(fd, "cd", 2, MSG_MORE), 2);
	must_sys(shutdown(fd, SHUT_WR));
	EXPECT_EQ(recv(fd, got, BIG, MSG_WAITALL), 4);
	EXPECT_EQ(memcmp(got, "abcd", 4), 0);
}

TEST(direct_and_cold_io_reach_the_disk_within_the_pinning_limit)
{
	enum { BLOCKS = 32, BLOCK = 4096 };
	const char *path = getenv("KGO_DISK");
	int64_t direct, cached;
	struct kgo *kgo;

	if (!path)
		SKIP(return, "no scratch disk");
	kgo = open_with((struct kgo_options){ .max_pinned = BLOCKS * BLOCK });
	direct = adopt_fd(kgo, open(path, O_RDWR | O_DIRECT));
	cached = adopt_fd(kgo, open(path, O_RDONLY));
	fill(sent, BLOCKS * BLOCK, 9);
	for (int i = 0; i < BLOCKS; i++)
		queue(kgo, i, kgo_op_pwrite(direct, sent + i * BLOCK, BLOCK, i * BLOCK));
	for (int i = 0; i < BLOCKS; i++)
		EXPECT_EQ(next_cqe(kgo).result, BLOCK);
	EXPECT_EQ(via_ring(kgo, kgo_op_fsync(direct)), 0);

	for (int cold = 0; cold < 2; cold++) {
		int64_t file = cold ? cached : direct;

		memset(got, 0, BLOCKS * BLOCK);
		EXPECT_EQ(via_ring(kgo, kgo_op_pread(file, got, BLOCKS * BLOCK, 0)),
			  BLOCKS * BLOCK);
		EXPECT_EQ(memcmp(got, sent, BLOCKS * BLOCK), 0);
	}
	EXPECT_EQ(via_ring(kgo, kgo_op_pread(direct, got, BIG, 0)), -ENOBUFS);
	kgo_close(kgo);
}

/* The writes that wait for the thaw take every M, so those in flight cannot run again. */
TEST(a_freeze_does_not_wait_for_a_parked_write_to_run)
{
	enum { WRITES = 128, BLOCK = 4096 };
	struct kgo *kgo;
	int64_t file;
	int fd;

	if (!getenv("KGO_DISK"))
		SKIP(return, "no scratch disk");
	/* The file system lasts as long as the descriptor. */
	ASSERT_EQ(system("mkfs.ext4 -qF -b 4096 $KGO_DISK 16M >/dev/null"), 0);
	ASSERT_EQ(system("mkdir /tmp/frozen && mount $KGO_DISK /tmp/frozen"), 0);
	fd = must_sys(open("/tmp/frozen", O_TMPFILE | O_RDWR | O_DIRECT | O_CLOEXEC, 0600));
	ASSERT_EQ(system("umount -l /tmp/frozen && rmdir /tmp/frozen"), 0);
	ASSERT_EQ(write(fd, sent, BIG), BIG);
	kgo = open_with((struct kgo_options){ .maxprocs = 1, .max_threads = 2 });
	file = must(kgo_import(kgo, fd));

	for (int round = 0; round < 4; round++) {
		for (int i = 0; i < WRITES; i++)
			queue(kgo, i, kgo_op_pwrite(file, sent, BLOCK, i * BLOCK));
		EXPECT_EQ(next_cqe(kgo).result, BLOCK);
		must_sys(ioctl(fd, FIFREEZE, 0));
		must_sys(ioctl(fd, FITHAW, 0));
		for (int i = 1; i < WRITES; i++)
			EXPECT_EQ(next_cqe(kgo).result, BLOCK);
	}
	kgo_close(kgo);
	close(fd);
}

static void ignore(int signal)
{
}

TEST_F(io, a_copy_that_a_signal_ends_loses_nothing)
{
	const struct itimerspec ticks = { { .tv_nsec = 4 * MOMENT }, { .tv_nsec = 4 * MOMENT } };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	int from, to;
	int64_t src = tcp_pair(self->kgo, &from), dst = narrow_pair(self->kgo, &to);
	int64_t written = call_now(self->kgo, kgo_op_write(dst, sent, BIG)), copied;
	timer_t timer;

	ASSERT_GT(written, 0);
	must_sys(write(from, "abc", 3));
	must_sys(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL));
	must_sys(timer_create(CLOCK_MONOTONIC, &event, &timer));
	must_sys(timer_settime(timer, 0, &ticks, NULL));
	EXPECT_EQ(kgo_call_value(self->kgo, kgo_op_copy(dst, src, 0, 0), &copied), -EINTR);
	must_sys(timer_delete(timer));
	EXPECT_EQ(copied, 0);
	read_fully(to, got, written);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_copy(dst, src, 3, 0)), 3);
	read_fully(to, got, 3);
	EXPECT_EQ(memcmp(got, "abc", 3), 0);
}

TEST_F(io, a_copy_heeds_its_limit_its_idle_time_and_the_end)
{
	int peer, fd = temporary_file();
	int64_t conn = tcp_pair(self->kgo, &peer), file = must(kgo_import(self->kgo, fd)), copied;
	const struct kgo_select_case readable = kgo_on_readable(conn);

	fill(sent, BIG, 3);
	ASSERT_EQ(pwrite(fd, sent, BIG, 0), BIG);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_copy(conn, file, 10, 0)), 10);
	queue(self->kgo, 0, kgo_with_flags(kgo_op_copy(conn, file, 0, 0), KGO_COPY_SHUTDOWN));
	must(kgo_submit(self->kgo));
	read_fully(peer, got, BIG);
	EXPECT_EQ(read(peer, got, 1), 0);
	EXPECT_EQ(memcmp(got, sent, BIG), 0);
	EXPECT_EQ(next_cqe(self->kgo).result, BIG - 10);

	must_sys(write(peer, "abc", 3));
	/* Loopback may deliver later than the idle time. */
	ASSERT_EQ(via_ring(self->kgo, kgo_op_select(&readable, 1)), 0);
	EXPECT_EQ(kgo_call_value(self->kgo, kgo_op_copy(file, conn, 0, 20), &copied), -ETIMEDOUT);
	EXPECT_EQ(copied, 3);
}

TEST_F(io, a_relay_passes_half_closes_both_ways)
{
	int left, right;

	queue(self->kgo, 0, kgo_op_relay(tcp_pair(self->kgo, &left), tcp_pair(self->kgo, &right)));
	must(kgo_submit(self->kgo));
	must_sys(write(left, "ask", 3));
	must_sys(shutdown(left, SHUT_WR));
	EXPECT_EQ(recv(right, got, 10, MSG_WAITALL), 3);
	must_sys(write(right, "answer", 6));
	must_sys(shutdown(right, SHUT_WR));
	EXPECT_EQ(recv(left, got, 10, MSG_WAITALL), 6);
	EXPECT_EQ(next_cqe(self->kgo).result, 9);
}

TEST_F(io, writes_to_one_stream_never_interleave)
{
	enum { WRITERS = 8, PIECE = BIG / WRITERS };
	int peer, seen = 0;
	int64_t conn = narrow_pair(self->kgo, &peer);

	for (int i = 0; i < WRITERS; i++)
		queue(self->kgo, i, kgo_op_write(conn, memset(sent + i * PIECE, i, PIECE), PIECE));
	must(kgo_submit(self->kgo));
	for (int i = 0; i < WRITERS; i++) {
		read_fully(peer, got, PIECE);
		ASSERT_EQ(memcmp(got, sent + got[0] * PIECE, PIECE), 0);
		seen |= 1 << got[0];
		EXPECT_EQ(next_cqe(self->kgo).result, PIECE);
	}
	EXPECT_EQ(seen, (1 << WRITERS) - 1);
}

TEST_F(io, a_write_that_is_cut_short_reports_how_much_went)
{
	int peer;
	int64_t conn = narrow_pair(self->kgo, &peer), written;
	int64_t id = must(kgo_spawn(self->kgo, kgo_op_write(conn, sent, BIG)));

	ASSERT_TRUE(stays_quiet(self->kgo));
	must(kgo_cancel(self->kgo, id));
	written = next_cqe(self->kgo).result;
	ASSERT_GT(written, 0);
	EXPECT_LT(written, BIG);
	call(self->kgo, kgo_op_close(conn));
	EXPECT_EQ(recv(peer, got, BIG, MSG_WAITALL), written);
}

/* A listener whose backlog is full drops further SYNs. */
static int unresponsive_listener(struct kgo_sockaddr *addr)
{
	int fd = bound_socket(AF_INET, SOCK_STREAM, addr);

	must_sys(listen(fd, 0));
	connected_socket(SOCK_STREAM, addr);
	must_sys(poll(&(struct pollfd){ fd, POLLIN }, 1, -1));
	return fd;
}

TEST_F(io, every_wait_on_a_file_times_out_or_is_cancelled)
{
	struct kgo_sockaddr addr, deaf;
	int peer, other_peer;
	int64_t listener = adopt_fd(self->kgo, bound_socket(AF_INET, SOCK_STREAM, &addr));
	int64_t conn = narrow_pair(self->kgo, &peer), other = tcp_pair(self->kgo, &other_peer);
	const struct kgo_select_case readable = kgo_on_readable(conn);
	const struct kgo_sqe waits[] = {
		kgo_op_accept(listener), kgo_op_dial(SOCK_STREAM, &deaf), kgo_op_read(conn, got, 1),
		kgo_op_recv(conn, got, 1, NULL), kgo_op_write(conn, sent, 1),
		kgo_op_send(conn, sent, 1, NULL), kgo_op_copy(other, conn, 0, 0),
		kgo_op_relay(other, conn), kgo_op_select(&readable, 1),
	};

	unresponsive_listener(&deaf);
	ASSERT_GT(call_now(self->kgo, kgo_op_write(conn, sent, BIG)), 0);
	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		int64_t id = must(kgo_spawn(self->kgo, waits[i]));

		ASSERT_TRUE(stays_quiet(self->kgo));
		must(kgo_cancel(self->kgo, id));
		EXPECT_EQ(next_cqe(self->kgo).result, -ECANCELED);
		EXPECT_EQ(via_ring(self->kgo, kgo_with_deadline(waits[i], kgo_after(MS))),
			  -ETIMEDOUT);
		EXPECT_EQ(call_now(self->kgo, waits[i]), -ETIMEDOUT);
	}
	EXPECT_EQ(stats_of(self->kgo).handles, 3);
}

TEST_F(io, closing_a_handle_wakes_its_waiters_and_sends_the_fin)
{
	int peer, new_peer;
	int64_t conn = tcp_pair(self->kgo, &peer), reused;

	for (int i = 0; i < 10; i++)
		queue(self->kgo, i, kgo_op_read(conn, got, 1));
	ASSERT_TRUE(stays_quiet(self->kgo));
	/* Submitted only after its handle's slot has a new file in it. */
	queue(self->kgo, 10, kgo_op_read(conn, got, 1));
	call(self->kgo, kgo_op_close(conn));
	EXPECT_EQ(read(peer, got, 1), 0);

	reused = tcp_pair(self->kgo, &new_peer);
	must_sys(write(new_peer, "x", 1));
	for (int i = 0; i <= 10; i++)
		EXPECT_EQ(next_cqe(self->kgo).result, -EBADF);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_read(reused, got, 1)), 1);
}

/* Each round races data, a deadline, a cancel and a close, in a different order. */
TEST_F(io, a_read_has_one_completion_and_then_leaves_its_buffer_alone)
{
	enum { ROUNDS = 300 };

	for (int i = 0; i < ROUNDS; i++) {
		int peer;
		int64_t conn = narrow_pair(self->kgo, &peer), result;
		struct kgo_sqe op = kgo_with_data(kgo_op_read(conn, &got[i], 1), i);
		int64_t id = must(kgo_spawn(self->kgo, kgo_with_deadline(op, kgo_after(i * 3000))));
		struct kgo_cqe cqe;

		for (int step = 0; step < i % 4; step++) {
			int which = (i / 4 + step) % 3;

			if (which == 0)
				send(peer, "x", 1, MSG_NOSIGNAL);
			else if (which == 1)
				kgo_cancel(self->kgo, id);
			else
				call(self->kgo, kgo_op_close(conn));
		}
		cqe = next_cqe(self->kgo);
		result = cqe.result;
		ASSERT_EQ(cqe.user_data, i);
		ASSERT_TRUE(result == 1 || result == -ETIMEDOUT || result == -ECANCELED ||
			    result == -EBADF);
		ASSERT_EQ(got[i], result == 1 ? 'x' : 0);
		got[i] = '-';
		send(peer, "y", 1, MSG_NOSIGNAL);
		close(peer);
	}
	EXPECT_TRUE(stays_quiet(self->kgo));
	EXPECT_EQ(strspn(got, "-"), ROUNDS);
}

RUNTIME_FIXTURE(serve)

TEST_F(serve, pauses_at_its_limit)
{
	struct kgo_sockaddr addr;
	int64_t listener = adopt_fd(self->kgo, bound_socket(AF_INET, SOCK_STREAM, &addr)), server;
	struct kgo_sqe op = kgo_op_serve(listener, kgo_lookup(self->kgo, "echo"), 0, NULL, 0);
	int first, second;

	op.max_conns = 1;
	server = must(via_ring(self->kgo, op));
	first = connected_socket(SOCK_STREAM, &addr);
	ASSERT_TRUE(echoes(first));
	second = connected_socket(SOCK_STREAM, &addr);
	settle(self->kgo);
	EXPECT_EQ(counters_of(self->kgo, server).accepted, 1);
	close(first);
	EXPECT_TRUE(echoes(second));
}

TEST_F(serve, a_drain_waits_for_connections_until_its_deadline)
{
	struct kgo_sockaddr addr;
	int64_t server = start_echo(self->kgo, &addr);
	int client = connected_socket(SOCK_STREAM, &addr);

	ASSERT_TRUE(echoes(client));
	queue(self->kgo, 0, kgo_op_server_drain(server));
	ASSERT_TRUE(stays_quiet(self->kgo));
	connected_socket(SOCK_STREAM, &addr);
	EXPECT_TRUE(echoes(client));
	EXPECT_EQ(call_briefly(self->kgo, kgo_op_server_drain(server)), -ETIMEDOUT);
	EXPECT_FALSE(echoes(client));
	EXPECT_EQ(next_cqe(self->kgo).result, 0);
	EXPECT_EQ(counters_of(self->kgo, server).accepted, 1);
}

TEST_F(serve, ends_with_its_handle_or_its_group)
{
	struct kgo_sockaddr addr;
	int64_t listener = adopt_fd(self->kgo, bound_socket(AF_INET, SOCK_STREAM, &addr));
	struct kgo_sqe op = kgo_op_serve(listener, kgo_lookup(self->kgo, "echo"), 0, NULL, 0);
	int64_t group = call(self->kgo, kgo_op_group_make(0, 0, 0));

	for (int by_group = 0; by_group < 2; by_group++) {
		int64_t server = call(self->kgo, kgo_with_group(op, by_group ? group : 0));
		int client = connected_socket(SOCK_STREAM, &addr);

		ASSERT_TRUE(echoes(client));
		queue(self->kgo, 0, kgo_op_server_wait(server));
		ASSERT_TRUE(stays_quiet(self->kgo));
		call(self->kgo, kgo_op_close(by_group ? group : server));
		EXPECT_EQ(next_cqe(self->kgo).result, -ECANCELED);
		EXPECT_EQ(read(client, got, 1), 0);
	}
}

TEST_F(serve, needs_a_listener_and_a_function)
{
	struct kgo_sockaddr addr;
	int64_t listener = adopt_fd(self->kgo, bound_socket(AF_INET, SOCK_STREAM, &addr));
	int peer, echo = must(kgo_lookup(self->kgo, "echo"));
	int64_t conn = tcp_pair(self->kgo, &peer);

	EXPECT_EQ(kgo_call(self->kgo, kgo_op_serve(conn, echo, 0, NULL, 0)), -EINVAL);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_serve(listener, echo + 1, 0, NULL, 0)), -ENOENT);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_serve(listener, echo, 0, NULL, 1)), -EFAULT);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_func(echo, 0, conn, NULL, 0)), -ENOTCONN);
	EXPECT_EQ(stats_of(self->kgo).handles, 2);
}

TEST_F(serve, the_proxy_gives_up_on_a_silent_target_and_tries_the_next)
{
	struct kgo_sockaddr addr, targets[2];
	int64_t listener = adopt_fd(self->kgo, bound_socket(AF_INET, SOCK_STREAM, &addr)), server;
	int proxy = must(kgo_lookup(self->kgo, "proxy"));

	unresponsive_listener(&targets[0]);
	start_echo(self->kgo, &targets[1]);
	server = call(self->kgo, kgo_op_serve(listener, proxy, MOMENT, targets, sizeof(*targets)));
	EXPECT_EQ(read(connected_socket(SOCK_STREAM, &addr), got, 1), 0);
	call(self->kgo, kgo_op_server_drain(server));
	EXPECT_EQ(counters_of(self->kgo, server).failed, 1);

	call(self->kgo, kgo_op_serve(listener, proxy, 20 * MOMENT, targets, sizeof(targets)));
	EXPECT_TRUE(echoes(connected_socket(SOCK_STREAM, &addr)));
}

/* More clients than there is room for are waiting when the proxy starts. All get served. */
static void proxy_a_crowd(struct kgo_options options, rlim_t files)
{
	struct kgo *kgo = open_with(options), *backend = open_default();
	struct kgo_sockaddr addr, target;
	int64_t listener = adopt_fd(kgo, bound_socket(AF_INET, SOCK_STREAM, &addr)), server;
	struct rlimit usual;
	int clients[8];

	start_echo(backend, &target);
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++)
		clients[i] = connected_socket(SOCK_STREAM, &addr);
	must_sys(getrlimit(RLIMIT_NOFILE, &usual));
	must_sys(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files, usual.rlim_max }));
	server = call(kgo, kgo_op_serve(listener, must(kgo_lookup(kgo, "proxy")), 0, &target,
					sizeof(target)));
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		require(echoes(clients[i]));
		close(clients[i]);
	}
	require(!counters_of(kgo, server).failed);
	must_sys(setrlimit(RLIMIT_NOFILE, &usual));
	kgo_close(kgo);
	kgo_close(backend);
}

TEST(the_proxy_pauses_at_the_limits_on_files_and_goroutines)
{
	proxy_a_crowd((struct kgo_options){}, 6);
	proxy_a_crowd((struct kgo_options){ .maxprocs = 1, .max_goroutines = 8 }, 100);
}

TEST(a_copy_that_is_short_of_memory_loses_nothing)
{
	struct kgo *kgo = open_with((struct kgo_options){ .max_threads = 1 });
	int64_t src, dst, ret;
	int from[2], to[2];
	char text[5] = "";

	if (!can_inject_faults())
		SKIP(return, "needs CONFIG_FAILSLAB");
	must_sys(pipe(from));
	must_sys(pipe(to));
	src = adopt_fd(kgo, from[0]);
	dst = adopt_fd(kgo, to[1]);
	for (struct fault_sweep sweep = {}; !sweep.done;) {
		must_sys(write(from[1], "data", 4));
		ret = call_with_next_fault(kgo, kgo_op_copy(dst, src, 4, 0), &sweep);
		if (ret < 0)
			ret = call_now(kgo, kgo_op_copy(dst, src, 4, 0));
		ASSERT_EQ(ret, 4);
		read_fully(to[0], text, 4);
		EXPECT_STREQ(text, "data");
	}
	kgo_close(kgo);
}

TEST_HARNESS_MAIN
