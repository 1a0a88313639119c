// SPDX-License-Identifier: GPL-2.0
/* The ABI without libkgo's help: bad input gets its own errno, and changes nothing. */
#include <assert.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "common/fixture.h"

#define ENTRIES		8
#define RINGS_SIZE	KGO_RINGS_SIZE(ENTRIES, ENTRIES)
#define UNMAPPED	((void *)8)
#define KERNEL_ADDRESS	UINT64_C(0xffffffff81000000)

static_assert(sizeof(struct kgo_sqe) == 64 && sizeof(struct kgo_cqe) == 32, "entries");
static_assert(sizeof(struct kgo_sockaddr) == 136 && sizeof(struct kgo_select_case) == 24, "data");

static int control(int fd, unsigned long cmd, void *args)
{
	return ioctl(fd, cmd, args) ? -errno : 0;
}

static void *map_anonymous(size_t size, int protection)
{
	return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

FIXTURE(raw) {
	int fd;
	struct kgo_rings *rings;
	struct kgo_setup_args setup;
};

FIXTURE_SETUP(raw)
{
	self->fd = must_sys(open("/dev/kgo", O_RDWR));
	self->rings = map_anonymous(RINGS_SIZE, PROT_READ | PROT_WRITE);
	self->setup = (struct kgo_setup_args){
		.size = sizeof(self->setup),
		.rings = (uintptr_t)self->rings,
		.sq_entries = ENTRIES,
		.cq_entries = ENTRIES,
	};
}

FIXTURE_TEARDOWN(raw)
{
	close(self->fd);
}

static int enter(int fd, uint32_t min_complete)
{
	struct kgo_enter_args args = { sizeof(args), KGO_ENTER_SUBMIT, 0, min_complete };

	return control(fd, KGO_IOC_ENTER, &args);
}

TEST(only_root_may_open_the_device)
{
	struct stat status;

	must_sys(stat("/dev/kgo", &status));
	EXPECT_EQ(status.st_mode, S_IFCHR | 0600);
	EXPECT_EQ(status.st_uid, 0);
}

TEST_F(raw, set_up_comes_first_and_once)
{
	EXPECT_EQ(enter(self->fd, 0), -ENOTCONN);
	ASSERT_EQ(control(self->fd, KGO_IOC_SETUP, &self->setup), 0);
	EXPECT_EQ(self->setup.ops, KGO_OP_COUNT);
	EXPECT_EQ(control(self->fd, KGO_IOC_SETUP, &self->setup), -EALREADY);
	EXPECT_EQ(enter(self->fd, 0), 0);
	EXPECT_EQ(control(self->fd, _IO(KGO_IOC_TYPE, 255), &self->setup), -ENOTTY);
}

#define SET_UP_WITH(change)					\
({								\
	struct kgo_setup_args args = self->setup;		\
								\
	(void)(change);						\
	control(self->fd, KGO_IOC_SETUP, &args);		\
})

TEST_F(raw, a_bad_set_up_can_be_tried_again)
{
	void *read_only = map_anonymous(RINGS_SIZE, PROT_READ);

	EXPECT_EQ(control(self->fd, KGO_IOC_SETUP, UNMAPPED), -EFAULT);
	EXPECT_EQ(SET_UP_WITH(args.size -= 8), -EMSGSIZE);
	EXPECT_EQ(SET_UP_WITH(args.size = 1 << 20), -E2BIG);
	EXPECT_EQ(SET_UP_WITH(args.flags = 1U << 31), -EINVAL);
	EXPECT_EQ(SET_UP_WITH(args.sq_entries = 0), -EINVAL);
	EXPECT_EQ(SET_UP_WITH(args.cq_entries = 3), -EINVAL);
	EXPECT_EQ(SET_UP_WITH(args.sq_entries = 2 * KGO_SQ_ENTRIES_MAX), -E2BIG);
	EXPECT_EQ(SET_UP_WITH(args.max_handles = UINT32_MAX), -E2BIG);
	EXPECT_EQ(SET_UP_WITH(args.rings += 8), -EINVAL);
	EXPECT_EQ(SET_UP_WITH(args.rings = 0), -EFAULT);
	EXPECT_EQ(SET_UP_WITH(args.rings = KERNEL_ADDRESS), -EFAULT);
	EXPECT_EQ(SET_UP_WITH(args.rings = (uintptr_t)read_only), -EFAULT);
	EXPECT_EQ(SET_UP_WITH(args.eventfd = 1), -EINVAL);
	EXPECT_EQ(SET_UP_WITH((args.flags = KGO_SETUP_EVENTFD, args.eventfd = -1)), -EBADF);
	EXPECT_EQ(count_ms(getpid()), 0);
	EXPECT_EQ(read_number("/proc/self", "status", "VmPin:"), 0);
	EXPECT_EQ(SET_UP_WITH(0), 0);
}

TEST_F(raw, a_longer_struct_is_taken_if_the_rest_is_zero)
{
	struct {
		struct kgo_setup_args known;
		uint64_t more;
	} args = { self->setup, 1 };

	args.known.size = sizeof(args);
	EXPECT_EQ(control(self->fd, KGO_IOC_SETUP, &args), -E2BIG);
	args.more = 0;
	EXPECT_EQ(control(self->fd, KGO_IOC_SETUP, &args), 0);
}

TEST_F(raw, a_wrong_ring_index_is_refused_and_loses_nothing)
{
	struct kgo_cqe *cqes = (void *)self->rings + KGO_CQES_OFFSET(ENTRIES);
	struct kgo_sqe *sqes = (void *)(self->rings + 1);
	struct pollfd ready = { self->fd, POLLIN };

	ASSERT_EQ(control(self->fd, KGO_IOC_SETUP, &self->setup), 0);
	sqes[0] = kgo_with_data(kgo_op_sleep(MOMENT), 42);
	self->rings->sq_tail = ENTRIES + 1;
	EXPECT_EQ(enter(self->fd, 0), -ERANGE);
	EXPECT_EQ(self->rings->sq_head, 0);

	self->rings->sq_tail = 1;
	ASSERT_EQ(enter(self->fd, 0), 0);
	self->rings->cq_head = 1000;
	EXPECT_EQ(enter(self->fd, 1), -ERANGE);
	usleep(2 * MOMENT / 1000);

	self->rings->cq_head = 0;
	EXPECT_EQ(poll(&ready, 1, PATIENCE / MS), 1);
	ASSERT_EQ(enter(self->fd, 1), 0);
	EXPECT_EQ(self->rings->cq_tail, 1);
	EXPECT_EQ(cqes[0].user_data, 42);
}

TEST_F(raw, the_rings_may_be_unmapped_under_the_kernel)
{
	struct kgo_run_args args = { sizeof(args), .sqe = kgo_op_sleep(MS) };

	ASSERT_EQ(control(self->fd, KGO_IOC_SETUP, &self->setup), 0);
	ASSERT_EQ(control(self->fd, KGO_IOC_SPAWN, &args), 0);
	must_sys(munmap(self->rings, RINGS_SIZE));
	EXPECT_EQ(enter(self->fd, 1), 0);
}

RUNTIME_FIXTURE(input)

TEST_F(input, unknown_flags_and_padding_are_refused)
{
	struct kgo_enter_args flagged = { sizeof(flagged), 2 };
	struct kgo_enter_args padded = { sizeof(padded), .reserved = 1 };
	struct kgo_enter_args past = { sizeof(past), .deadline = -1 };
	struct kgo_run_args run = { sizeof(run), 2 };
	struct kgo_id_args id = { sizeof(id), 1 };
	int fd = kgo_fd(self->kgo);

	EXPECT_EQ(control(fd, KGO_IOC_ENTER, &flagged), -EINVAL);
	EXPECT_EQ(control(fd, KGO_IOC_ENTER, &padded), -EINVAL);
	EXPECT_EQ(control(fd, KGO_IOC_ENTER, &past), -EINVAL);
	EXPECT_EQ(enter(fd, KGO_CQ_ENTRIES_MAX), -EINVAL);
	EXPECT_EQ(control(fd, KGO_IOC_SPAWN, &run), -EINVAL);
	EXPECT_EQ(control(fd, KGO_IOC_CALL, &run), -EINVAL);
	EXPECT_EQ(control(fd, KGO_IOC_CANCEL, &id), -EINVAL);
	EXPECT_EQ(stats_of(self->kgo).total.runs, 0);
}

TEST_F(input, a_bad_submission_fails_alike_on_every_path)
{
	const struct {
		struct kgo_sqe sqe;
		int error;
	} cases[] = {
		{ { .op = KGO_OP_COUNT }, -EOPNOTSUPP },
		{ { .op = UINT16_MAX }, -EOPNOTSUPP },
		{ { .flags = 0x8000 }, -EINVAL },
		{ { .op_flags = 1 }, -EINVAL },
		{ { .deadline = -1 }, -EINVAL },
		{ { .handle = 1 }, -EINVAL },
		{ { .addr = 1 }, -EINVAL },
		{ { .arg = 1 }, -EINVAL },
		{ { .len = 1 }, -EINVAL },
		{ { .aux = 1 }, -EINVAL },
		{ { .group = 1 }, -EBADF },
		{ { .op = KGO_OP_FUNC, .func = 1 }, -ENOENT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(via_ring(self->kgo, cases[i].sqe), cases[i].error);
		EXPECT_EQ(via_ring(self->kgo, kgo_with_id(cases[i].sqe)), cases[i].error);
		EXPECT_EQ(kgo_spawn(self->kgo, cases[i].sqe), cases[i].error);
		EXPECT_EQ(kgo_call(self->kgo, cases[i].sqe), cases[i].error);
	}
	EXPECT_EQ(stats_of(self->kgo).total.runs, 0);
	EXPECT_EQ(stats_of(self->kgo).handles, 0);
}

TEST_F(input, nothing_is_done_if_there_is_nowhere_to_reply)
{
	struct kgo_run_args *args = map_anonymous(sizeof(*args), PROT_READ | PROT_WRITE);

	*args = (struct kgo_run_args){ sizeof(*args), .sqe = kgo_op_chan_make(1, 1) };
	must_sys(mprotect(args, sizeof(*args), PROT_READ));
	EXPECT_EQ(control(kgo_fd(self->kgo), KGO_IOC_CALL, args), -EFAULT);
	EXPECT_EQ(control(kgo_fd(self->kgo), KGO_IOC_SPAWN, args), -EFAULT);
	EXPECT_TRUE(stays_quiet(self->kgo));
	EXPECT_EQ(stats_of(self->kgo).handles, 0);
}

TEST_F(input, a_handle_is_of_one_kind_and_one_generation)
{
	int64_t old = must(kgo_call(self->kgo, kgo_op_chan_make(0, 1))), new;

	EXPECT_EQ(kgo_call(self->kgo, kgo_op_timer_stop(old)), -EBADFD);
	EXPECT_EQ(kgo_export(self->kgo, old), -EBADFD);
	EXPECT_EQ(kgo_cancel(self->kgo, old), -ESRCH);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_close(old)), 0);
	new = must(kgo_call(self->kgo, kgo_op_chan_make(0, 1)));
	EXPECT_NE(new, old);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_chan_send(old, NULL, 0)), -EBADF);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_close(old)), -EBADF);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_close(0)), -EBADF);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_close(-1)), -EBADF);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_chan_len(new)), 0);
}

TEST_F(input, a_bad_pointer_takes_no_element)
{
	int64_t chan = must(kgo_call(self->kgo, kgo_op_chan_make(sizeof(int), 2)));
	void *read_only = map_anonymous(sizeof(int), PROT_READ);
	struct kgo_select_case bad = kgo_on_recv(chan, read_only, sizeof(int));
	int n = 7;

	ASSERT_EQ(kgo_call(self->kgo, kgo_op_chan_send(chan, &n, sizeof(n))), 0);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_chan_send(chan, UNMAPPED, sizeof(n))), -EFAULT);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_chan_recv(chan, read_only, sizeof(n))), -EFAULT);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_chan_recv(chan, &n, 1)), -EMSGSIZE);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_select(&bad, 1)), -EFAULT);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_select(UNMAPPED, 1)), -EFAULT);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_chan_len(chan)), 1);
}

TEST_F(input, a_bad_pointer_takes_no_data)
{
	struct kgo_iovec vec = { KERNEL_ADDRESS, 4 };
	int peer;
	int64_t conn = tcp_pair(self->kgo, &peer);
	struct kgo_sqe wild = kgo_op_read(conn, NULL, 4);
	char buf[4];

	ASSERT_EQ(write(peer, "data", 4), 4);
	wild.addr = KERNEL_ADDRESS;
	EXPECT_EQ(via_ring(self->kgo, wild), -EFAULT);
	wild.op = KGO_OP_WRITE;
	EXPECT_EQ(via_ring(self->kgo, wild), -EFAULT);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_read(conn, UNMAPPED, 4)), -EFAULT);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_readv(conn, &vec, 1)), -EFAULT);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_readv(conn, UNMAPPED, 1)), -EFAULT);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_recv(conn, buf, 4, UNMAPPED)), -EFAULT);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_read(conn, buf, 4)), 4);
	EXPECT_EQ(memcmp(buf, "data", 4), 0);
}

TEST_F(input, sizes_past_the_limits_are_refused)
{
	int peer;
	int64_t conn = tcp_pair(self->kgo, &peer);
	struct kgo_sockaddr addr = { .len = sizeof(addr.addr) + 1 };
	char name[KGO_NAME_MAX + 1] = {};

	memset(name, 'x', KGO_NAME_MAX);
	EXPECT_EQ(kgo_lookup(self->kgo, name), -ENAMETOOLONG);
	EXPECT_EQ(kgo_lookup(self->kgo, name + 1), -ENOENT);
	EXPECT_EQ(kgo_lookup(self->kgo, ""), -EINVAL);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_chan_make(SIZE_MAX, 0)), -E2BIG);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_chan_make(8, SIZE_MAX)), -E2BIG);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_select(UNMAPPED, 1025)), -E2BIG);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_readv(conn, UNMAPPED, 1025)), -E2BIG);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_serve(conn, 1, 0, name, KGO_SERVE_DATA_MAX + 1)),
		  -E2BIG);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_pread(conn, name, 1, UINT64_MAX)), -EINVAL);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_dial(SOCK_STREAM, &addr)), -EINVAL);
	EXPECT_EQ(stats_of(self->kgo).handles, 1);
}

/* Every struct that holds a pointer or a 64-bit number, for the sake of the 32-bit build. */
TEST_F(input, every_struct_is_understood)
{
	char head[3] = {}, tail[4] = {};
	const struct kgo_iovec vec[] = { { (uintptr_t)head, 2 }, { (uintptr_t)tail, 3 } };
	struct kgo_sockaddr addr, peer;
	int64_t server = start_echo(self->kgo, &addr);
	int64_t conn = must(via_ring(self->kgo, kgo_op_dial(SOCK_STREAM, &addr)));
	const struct kgo_select_case cases[] = { kgo_on_timer(0), kgo_on_readable(conn) };
	struct kgo_server_counters counters;
	struct kgo_p_stats_args p;

	ASSERT_EQ(via_ring(self->kgo, kgo_op_write(conn, "hello", 5)), 5);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_select(cases, 2)), 1);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_readv(conn, vec, 2)), 5);
	EXPECT_STREQ(head, "he");
	EXPECT_STREQ(tail, "llo");
	EXPECT_EQ(via_ring(self->kgo, kgo_op_peer_addr(conn, &peer)), 0);
	EXPECT_EQ(memcmp(&peer, &addr, sizeof(addr)), 0);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_server_stats(server, &counters)), 0);
	EXPECT_EQ(counters.active, 1);
	EXPECT_EQ(stats_of(self->kgo).handles, 3);
	EXPECT_EQ(kgo_p_stats(self->kgo, 0, &p), 0);
	EXPECT_GT(kgo_set_maxprocs(self->kgo, 1), 0);
	EXPECT_GE(kgo_export(self->kgo, conn), 0);
}

TEST_HARNESS_MAIN
