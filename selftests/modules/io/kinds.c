// SPDX-License-Identifier: GPL-2.0
/* Pipes, eventfd and timerfd, user memory, and the kinds of file that are refused. */
#include "common.h"

#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "../../io_fds.h"
#include "io/file.h"

/* A file of the process that runs the case, and a word of its memory. */
static struct kgo_file *imported;
static u64 __user *word;

static struct kgo_file *import(struct file *filp)
{
	struct kgo_file *file;

	if (!EXPECT_PTR(filp))
		return ERR_PTR(-EBADF);
	file = kgo_file_import(kgo_test_group(), filp);
	fput(filp);
	return file;
}

static void run_each_on(int fd, void (*body)(void))
{
	unsigned long page;

	ASSERT_PTR(kgo_test_make_runtime(&(struct kgo_runtime_opts){ .for_process = true }));
	imported = import(fget(fd));
	ASSERT_PTR(imported);
	page = vm_mmap(NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, 0);
	ASSERT_FALSE(IS_ERR_VALUE(page));
	word = (u64 __user *)page;
	for (int caller = KGO_TEST_THREAD; caller <= KGO_TEST_COMPACT; caller++)
		kgo_test_run_body(caller, body);
	vm_munmap(page, PAGE_SIZE);
}

static ssize_t move_word(int dir, ktime_t deadline)
{
	struct iov_iter iter;

	iov_iter_ubuf(&iter, dir, word, sizeof(*word));
	if (dir == ITER_DEST)
		return kgo_read_iter(imported, &iter, KGO_AT_POS, deadline);
	return kgo_write_iter(imported, &iter, KGO_AT_POS, deadline);
}

static long add_one(void *file)
{
	const u64 one = 1;

	return EXPECT_EQ(kgo_write(file, &one, sizeof(one), GUARD), sizeof(one));
}

static long read_counter(void *file)
{
	u64 count;
	ssize_t ret = kgo_read(file, &count, sizeof(count), GUARD);

	return ret == sizeof(count) ? count : ret;
}

static void use_eventfd(void)
{
	u64 count = 2;

	EXPECT_EQ(kgo_write(imported, &count, sizeof(count), GUARD), -EINVAL);
	EXPECT_EQ(kgo_write(imported, &count, 4, GUARD), -EINVAL);
	EXPECT_EQ(kgo_read(imported, &count, sizeof(count), KGO_NOW), -ETIMEDOUT);
	io_once_waiting(add_one, imported);
	EXPECT_EQ(read_counter(imported), 1);

	ASSERT_EQ(put_user(41, word), 0);
	EXPECT_EQ(move_word(ITER_SOURCE, GUARD), sizeof(count));
	add_one(imported);
	EXPECT_EQ(read_counter(imported), 42);

	/* The file polls as writable, but has no room for this much. */
	add_one(imported);
	ASSERT_EQ(put_user(U64_MAX - 1, word), 0);
	EXPECT_EQ(move_word(ITER_SOURCE, kgo_after(NSEC_PER_MSEC)), -ETIMEDOUT);
	EXPECT_FALSE(signal_pending(current));
	EXPECT_EQ(read_counter(imported), 1);

	/* At the counter's limit, a write has to wait for a read. */
	ASSERT_EQ(put_user(U64_MAX - 1, word), 0);
	EXPECT_EQ(move_word(ITER_SOURCE, GUARD), sizeof(count));
	io_once_waiting(read_counter, imported);
	add_one(imported);
	EXPECT_EQ(read_counter(imported), 1);
}

KGO_TEST(eventfd_counts_and_wakes)
{
	run_each_on(IO_FD_EVENT, use_eventfd);
}

static void use_timerfd(void)
{
	u64 ticks;

	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(put_user(0, word), 0);
		ASSERT_EQ(move_word(ITER_DEST, GUARD), sizeof(ticks));
		ASSERT_EQ(get_user(ticks, word), 0);
		EXPECT_GT(ticks, 0);
	}
	/* Without this method, it cannot be read into kernel memory. */
	if (imported->filp->f_op->read_iter)
		EXPECT_GT(read_counter(imported), 0);
	EXPECT_EQ(move_word(ITER_SOURCE, GUARD), -EINVAL);
}

KGO_TEST(timerfd_ticks)
{
	run_each_on(IO_FD_TIMER, use_timerfd);
}

static void use_bad_memory(void)
{
	struct iov_iter iter;
	struct io_pair pair;

	ASSERT_TRUE(io_tcp(&pair));
	iov_iter_ubuf(&iter, ITER_SOURCE, NULL, 5);
	EXPECT_EQ(kgo_write_iter(pair.a, &iter, KGO_AT_POS, GUARD), -EFAULT);
	ASSERT_TRUE(io_say(pair.a, "hello"));
	iov_iter_ubuf(&iter, ITER_DEST, NULL, 5);
	EXPECT_EQ(kgo_read_iter(pair.b, &iter, KGO_AT_POS, GUARD), -EFAULT);
	EXPECT_TRUE(io_hear(pair.b, "hello"));
}

KGO_TEST(bad_user_memory_loses_nothing)
{
	run_each_on(IO_FD_EVENT, use_bad_memory);
}

KGO_TEST_EACH(pipe_carries_data_and_its_end)
{
	const void *data = io_pattern(SZ_256K);
	struct io_pair pipe;
	char byte;

	ASSERT_TRUE(io_pipe(&pipe));
	EXPECT_EQ(kgo_read(pipe.a, &byte, 1, GUARD), -EBADF);
	EXPECT_EQ(kgo_write(pipe.b, "x", 1, GUARD), -EBADF);
	io_start_writing(pipe.a, data, SZ_256K);
	EXPECT_TRUE(io_hear_bytes(pipe.b, data, SZ_256K) && io_hear_eof(pipe.b));
}

KGO_TEST_GO(pipe_without_a_reader_fails_the_writer)
{
	struct io_pair pipe;

	ASSERT_TRUE(io_pipe(&pipe));
	io_fill(pipe.a);
	io_once_waiting(io_close, pipe.b);
	EXPECT_EQ(kgo_write(pipe.a, "x", 1, GUARD), -EPIPE);
}

/* Both are woken, through imports of their own, and either may find the pipe empty again. */
KGO_TEST(reader_that_loses_a_race_for_a_pipe_parks)
{
	struct kgo_file *ends[2];
	struct kgo_g *readers[2];
	struct io_pair pipe;
	int loser;

	ASSERT_TRUE(io_pipe(&pipe));
	for (int i = 0; i < 2; i++) {
		ends[i] = io_keep(import(kgo_file_export(pipe.b)));
		ASSERT_PTR(ends[i]);
		readers[i] = io_start(io_read_byte, ends[i], true);
		ASSERT_TRUE(readers[i] && io_parked(readers[i]));
	}
	ASSERT_TRUE(io_say(pipe.a, "x"));
	ASSERT_EVENTUALLY(kgo_g_state(readers[0]) == KGO_G_DEAD ||
			  kgo_g_state(readers[1]) == KGO_G_DEAD);
	loser = kgo_g_state(readers[0]) == KGO_G_DEAD;
	EXPECT_EQ(io_finish(readers[!loser]), 'x');
	ASSERT_TRUE(io_parked(readers[loser]));
	kgo_close(ends[loser]);
	EXPECT_EQ(io_finish(readers[loser]), -EBADF);
}

/* Such a file has two wait queues. */
KGO_TEST_EACH(fifo_open_both_ways_wakes_both_ways)
{
	struct kgo_file *fifo = io_open(IO_DIR "/fifo", O_RDWR);
	struct kgo_g *g;
	size_t len;

	ASSERT_PTR(fifo);
	io_once_waiting(io_say_hello, fifo);
	EXPECT_TRUE(io_hear(fifo, "hello"));
	/* Its writer may still have the turn, and then the fifo would only seem full. */
	EXPECT_EQ(kgo_write(fifo, "", 0, kgo_test_deadline()), 0);
	len = io_fill(fifo);
	g = io_start(io_say_hello, fifo, true);
	ASSERT_TRUE(g && io_parked(g));
	EXPECT_TRUE(io_hear_bytes(fifo, kgo_test_alloc(len), len) && io_hear(fifo, "hello"));
}

KGO_TEST(import_leaves_the_flags_alone)
{
	struct kgo_file *file = import(fget(IO_FD_PIPE));
	struct file *filp;
	char byte;

	ASSERT_PTR(file);
	EXPECT_EQ(kgo_read(file, &byte, 1, KGO_NOW), -ETIMEDOUT);
	filp = kgo_file_export(file);
	ASSERT_PTR(filp);
	EXPECT_FALSE(filp->f_flags & O_NONBLOCK);
	fput(filp);
}

KGO_TEST(unsupported_kinds_are_refused)
{
	static const char *const paths[] = {
		"/", "/dev/null", "/proc/self/status", "/proc/sys/kernel/ostype",
		"/sys/kernel/uevent_seqnum",
	};
	struct kgo_group *group = kgo_test_group();
	struct socket *sock;

	for (int i = 0; i < ARRAY_SIZE(paths); i++) {
		if (!EXPECT_EQ(kgo_open(group, paths[i], O_RDONLY, 0), -EOPNOTSUPP))
			kgo_test_note("for %s", paths[i]);
	}
	EXPECT_EQ(kgo_open(group, IO_DIR "/fifo", O_PATH, 0), -EOPNOTSUPP);
	EXPECT_EQ(kgo_open(group, IO_DIR "/missing", O_RDONLY, 0), -ENOENT);
	EXPECT_EQ(import(fget(IO_FD_SIGNAL)), -EOPNOTSUPP);
	EXPECT_EQ(import(fget(IO_FD_EPOLL)), -EOPNOTSUPP);

	ASSERT_EQ(sock_create_kern(&init_net, AF_INET, SOCK_RAW, IPPROTO_UDP, &sock), 0);
	EXPECT_EQ(kgo_file_borrow(group, sock), -EOPNOTSUPP);
	sock_release(sock);
}

static long open_fifo(void *arg)
{
	return PTR_ERR_OR_ZERO(kgo_open(kgo_test_group(), IO_DIR "/fifo", O_RDONLY, 0));
}

KGO_TEST(open_that_blocks_can_be_cancelled)
{
	for (int compact = 0; compact < 2; compact++) {
		struct kgo_g *g = io_start(open_fifo, NULL, compact);

		ASSERT_PTR(g);
		ASSERT_EVENTUALLY(kgo_g_state(g) == KGO_G_SYSCALL);
		kgo_cancel(g);
		EXPECT_EQ(io_finish(g), -ECANCELED);
	}
}
