// SPDX-License-Identifier: GPL-2.0
/* Regular files and block devices. */
#include "common.h"

#include <linux/fs.h>
#include <linux/pagemap.h>

#define ON_DISK		IO_DIR "/ext4/file"
#define IN_MEMORY	IO_DIR "/file"
#define DEVICE		IO_DIR "/disk"
#define DEVICE_FREE	(48 * SZ_1M)	/* where the file system on it ends */
#define BLOCK		SZ_4K
#define BLOCKS		64
#define SIZE		(BLOCKS * BLOCK)

static ssize_t move_at(struct kgo_file *file, int dir, void *data, size_t len, loff_t offset,
		       ktime_t deadline)
{
	struct kvec vec = { data, len };
	struct iov_iter iter;

	iov_iter_kvec(&iter, dir, &vec, 1, len);
	if (dir == ITER_DEST)
		return kgo_read_iter(file, &iter, offset, deadline);
	return kgo_write_iter(file, &iter, offset, deadline);
}

/* A file that holds @data, both on the disk and in the page cache. */
static struct kgo_file *make_file(const void *data)
{
	struct kgo_file *file = io_open(ON_DISK, O_RDWR | O_CREAT | O_TRUNC);

	return file && EXPECT_EQ(kgo_write(file, data, SIZE, GUARD), SIZE) &&
	       EXPECT_EQ(kgo_fsync(file, false), 0) ? file : NULL;
}

static void drop_cache(struct kgo_file *file)
{
	struct file *filp = kgo_file_export(file);

	truncate_inode_pages(filp->f_mapping, 0);
	fput(filp);
}

static u64 handoffs(void)
{
	struct kgo_runtime_stats stats;

	kgo_runtime_stats(kgo_test_runtime(), &stats);
	return stats.handoffs;
}

/* Read each block, and return how often that gave up the P. Page faults and locks can too. */
static long read_blocks(struct kgo_file *file, const void *expected, bool cold, ktime_t deadline)
{
	void *block = kgo_test_alloc(BLOCK);
	u64 before = handoffs();

	for (loff_t at = 0; at < SIZE; at += BLOCK) {
		if (cold)
			drop_cache(file);
		if (!EXPECT_EQ(move_at(file, ITER_DEST, block, BLOCK, at, deadline), BLOCK) ||
		    !EXPECT_EQ(memcmp(block, expected + at, BLOCK), 0))
			break;
	}
	return handoffs() - before;
}

static void check_position(const char *path)
{
	struct kgo_file *file = io_open(path, O_RDWR | O_CREAT | O_TRUNC);
	struct kgo_file *reader = io_open(path, O_RDONLY);
	struct kgo_file *log = io_open(path, O_WRONLY | O_APPEND);
	char text[16];

	ASSERT_TRUE(file && reader && log);
	EXPECT_TRUE(io_say(file, "one ") && io_say(file, "two "));
	EXPECT_EQ(move_at(file, ITER_SOURCE, "O", 1, 0, GUARD), 1);
	EXPECT_TRUE(io_say(file, "3 ") && io_say(log, "four"));
	EXPECT_TRUE(io_hear(reader, "One "));
	EXPECT_EQ(move_at(reader, ITER_DEST, text, sizeof(text), 10, GUARD), 4);
	EXPECT_TRUE(io_hear(reader, "two 3 four") && io_hear_eof(reader));

	EXPECT_EQ(move_at(reader, ITER_DEST, text, 1, -2, GUARD), -EINVAL);
	EXPECT_EQ(kgo_write(reader, "x", 1, GUARD), -EBADF);
	EXPECT_EQ(kgo_read(log, text, 1, GUARD), -EBADF);
	EXPECT_EQ(kgo_fsync(file, true), 0);
	kgo_close(file);
	EXPECT_EQ(kgo_read(file, text, 1, GUARD), -EBADF);
	EXPECT_EQ(kgo_fsync(file, true), -EBADF);
}

KGO_TEST_EACH(position_and_offsets_are_apart)
{
	check_position(IN_MEMORY);
	SKIP_UNLESS_DISK();
	check_position(ON_DISK);
}

KGO_TEST_EACH(cached_reads_finish_at_once)
{
	const void *data = io_pattern(SIZE);
	struct kgo_file *file;

	SKIP_UNLESS_DISK();
	file = make_file(data);
	ASSERT_PTR(file);
	EXPECT_LT(read_blocks(file, data, false, KGO_NOW), BLOCKS / 4);
}

struct slow_page {
	struct page *page;	/* locked and not up to date, as if a disk were reading it */
	u64 handoffs;		/* so far */
};

static long unlock_after_hand_off(void *arg)
{
	const struct slow_page *slow = arg;

	EXPECT_EVENTUALLY(handoffs() > slow->handoffs);
	unlock_page(slow->page);
	put_page(slow->page);
	return 0;
}

/* An emulated disk can answer every read before the first attempt has given up. */
static void check_slow_read(struct kgo_file *file, const void *data)
{
	struct slow_page *slow = kgo_test_new(struct slow_page);
	struct file *filp = kgo_file_export(file);
	void *block = kgo_test_alloc(BLOCK);
	struct kgo_g *g;

	drop_cache(file);
	slow->page = grab_cache_page(filp->f_mapping, 0);
	fput(filp);
	ASSERT_TRUE(slow->page);
	EXPECT_EQ(move_at(file, ITER_DEST, block, BLOCK, 0, KGO_NOW), -ETIMEDOUT);
	slow->handoffs = handoffs();
	g = io_start(unlock_after_hand_off, slow, false);
	EXPECT_EQ(move_at(file, ITER_DEST, block, BLOCK, 0, GUARD), BLOCK);
	EXPECT_EQ(memcmp(block, data, BLOCK), 0);
	EXPECT_EQ(io_finish(g), 0);
}

KGO_TEST_EACH(cold_reads_and_fsync_hand_off)
{
	const void *data = io_pattern(SIZE);
	struct kgo_file *file;
	u64 before;

	SKIP_UNLESS_DISK();
	file = make_file(data);
	ASSERT_PTR(file);
	read_blocks(file, data, true, GUARD);
	if (!kgo_self())
		return;
	check_slow_read(file, data);
	before = handoffs();
	EXPECT_EQ(kgo_fsync(file, false), 0);
	EXPECT_GT(handoffs(), before);
}

KGO_TEST_EACH(direct_io_parks)
{
	void *data = io_pattern(SIZE), *back = kgo_test_alloc(SIZE);
	struct kgo_file *file;

	SKIP_UNLESS_DISK();
	ASSERT_PTR(make_file(back));
	file = io_open(ON_DISK, O_RDWR | O_DIRECT);
	ASSERT_PTR(file);
	ASSERT_EQ(kgo_write(file, data, SIZE, GUARD), SIZE);
	EXPECT_TRUE(io_hear_bytes(io_open(ON_DISK, O_RDONLY), data, SIZE));
	EXPECT_LT(read_blocks(file, data, false, GUARD), BLOCKS / 4);

	EXPECT_EQ(move_at(file, ITER_DEST, back, BLOCK, 0, KGO_NOW), -ETIMEDOUT);
	EXPECT_EQ(move_at(file, ITER_DEST, back, BLOCK, 1, GUARD), -EINVAL);
	EXPECT_EQ(move_at(file, ITER_DEST, back, SIZE, SIZE - BLOCK, GUARD), BLOCK);
	/* This has to allocate, which a submission that may not wait refuses to do. */
	EXPECT_EQ(kgo_write(file, data, SIZE, GUARD), SIZE);
	EXPECT_EQ(move_at(file, ITER_DEST, back, SIZE, SIZE, GUARD), SIZE);
	EXPECT_EQ(memcmp(back, data, SIZE), 0);
}

KGO_TEST_EACH(block_device_is_read_and_written)
{
	const size_t len = 3 * SZ_1M / 2;
	void *data = io_pattern(len), *back = kgo_test_alloc(len);
	struct kgo_file *cached, *direct;

	SKIP_UNLESS_DISK();
	cached = io_open(DEVICE, O_RDWR);
	direct = io_open(DEVICE, O_RDWR | O_DIRECT);
	ASSERT_TRUE(cached && direct);
	ASSERT_EQ(move_at(cached, ITER_SOURCE, back, len, DEVICE_FREE, GUARD), len);
	ASSERT_EQ(kgo_fsync(cached, false), 0);
	ASSERT_EQ(move_at(direct, ITER_SOURCE, data, len, DEVICE_FREE, GUARD), len);
	ASSERT_EQ(move_at(direct, ITER_DEST, back, len, DEVICE_FREE, GUARD), len);
	EXPECT_EQ(memcmp(back, data, len), 0);
	ASSERT_EQ(move_at(cached, ITER_DEST, memset(back, 0, len), len, DEVICE_FREE, GUARD), len);
	EXPECT_EQ(memcmp(back, data, len), 0);
	EXPECT_EQ(move_at(direct, ITER_SOURCE, data, BLOCK, SZ_1T, GUARD), -ENOSPC);
}

static long copy_out(void *arg)
{
	const struct io_pair *ends = arg;

	return kgo_copy(ends->a, ends->b, GUARD);
}

KGO_TEST(copy_to_a_socket_starts_at_the_position)
{
	struct io_pair *ends = kgo_test_new(struct io_pair), pair;
	const void *data = io_pattern(SIZE);

	SKIP_UNLESS_DISK();
	ASSERT_TRUE(make_file(data) && io_tcp(&pair));
	for (int compact = 0; compact < 2; compact++) {
		struct kgo_g *g;

		*ends = (struct io_pair){ pair.a, io_open(ON_DISK, O_RDONLY) };
		ASSERT_TRUE(ends->b && io_hear_bytes(ends->b, data, 123));
		drop_cache(ends->b);
		g = io_start(copy_out, ends, compact);
		EXPECT_TRUE(io_hear_bytes(pair.b, data + 123, SIZE - 123));
		EXPECT_EQ(io_finish(g), SIZE - 123);
		EXPECT_TRUE(io_hear_eof(ends->b));
	}
}

#define SECTOR	512
#define READERS	700

struct readers {
	struct kgo_file *file;
	const void *data;
	atomic_t next;
};

static long read_to_stack(void *arg)
{
	struct readers *readers = arg;
	loff_t at = atomic_inc_return(&readers->next) * SECTOR % SIZE;
	char space[2 * SECTOR];
	char *sector = PTR_ALIGN(&space[0], SECTOR);
	ssize_t ret;

	/* None may finish before all have a stack, however slowly they are spawned. */
	do {
		ret = kgo_yield();
	} while (!ret && atomic_read(&readers->next) < READERS);
	ret = ret ?: move_at(readers->file, ITER_DEST, sector, SECTOR, at, GUARD);
	return ret == SECTOR ? memcmp(sector, readers->data + at, SECTOR) ? -EILSEQ : 0 : ret;
}

/* There are more readers than stacks, so each loses its own while the disk is busy. */
KGO_TEST(direct_reads_survive_a_moved_stack)
{
	const struct kgo_spawn_opts compact = { .compact = true };
	struct readers *readers = kgo_test_new(struct readers);
	struct kgo_runtime_stats stats;

	SKIP_UNLESS_DISK();
	ASSERT_PTR(kgo_test_make_runtime(&(struct kgo_runtime_opts){ .maxprocs = 1 }));
	readers->data = io_pattern(SIZE);
	ASSERT_PTR(make_file(readers->data));
	readers->file = io_open(ON_DISK, O_RDONLY | O_DIRECT);
	ASSERT_PTR(readers->file);
	for (int i = 0; i < READERS; i++)
		ASSERT_EQ(kgo_spawn_with(kgo_test_group(), read_to_stack, readers, &compact), 0);
	ASSERT_EQ(kgo_group_wait(kgo_test_group(), GUARD), 0);
	EXPECT_EQ(kgo_group_error(kgo_test_group()), 0);
	kgo_runtime_stats(kgo_test_runtime(), &stats);
	EXPECT_GT(stats.total.stack_copies, 0);
}

struct rereader {
	struct kgo_file *file;
	void *data;
	int reads;
};

static long read_until_stopped(void *arg)
{
	struct rereader *reader = arg;
	ssize_t ret;

	while ((ret = move_at(reader->file, ITER_DEST, reader->data, SIZE, 0, KGO_FOREVER)) > 0)
		WRITE_ONCE(reader->reads, reader->reads + 1);
	memset(reader->data, 0, SIZE);
	return ret;
}

/* A read is nearly always in flight, and would overwrite the zeroes if it were left behind. */
KGO_TEST(cancel_and_close_wait_for_the_device)
{
	struct rereader *reader = kgo_test_new(struct rereader);
	struct kgo_file *file;

	SKIP_UNLESS_DISK();
	file = make_file(io_pattern(SIZE));
	ASSERT_PTR(file);
	reader->data = kgo_test_alloc(SIZE);
	for (int round = 0; round < 8; round++) {
		bool cancel = round % 2;
		struct kgo_g *g;

		reader->reads = 0;
		reader->file = io_open(ON_DISK, O_RDONLY | O_DIRECT);
		ASSERT_PTR(reader->file);
		g = io_start(read_until_stopped, reader, round & 2);
		ASSERT_EVENTUALLY(READ_ONCE(reader->reads));
		if (cancel)
			kgo_cancel(g);
		else
			kgo_close(reader->file);
		ASSERT_EQ(io_finish(g), cancel ? -ECANCELED : -EBADF);
		EXPECT_EQ(kgo_fsync(file, false), 0);
		EXPECT_FALSE(memchr_inv(reader->data, 0, SIZE));
	}
}

static long append_lines(void *file)
{
	for (int i = 0; i < 20 && io_say(file, "a line\n"); i++)
		kgo_yield();
	return 0;
}

/* With @apart, each has its own import of the one open file, as after "2>&1". */
static void check_writers(bool apart)
{
	struct kgo_file *file = io_open(ON_DISK, O_WRONLY | O_CREAT | O_TRUNC);

	ASSERT_PTR(file);
	for (int i = 0; i < 4; i++) {
		struct file *filp = kgo_file_export(file);

		if (apart)
			file = io_keep(kgo_file_import(kgo_test_group(), filp));
		fput(filp);
		ASSERT_PTR(file);
		io_start(append_lines, file, i % 2);
	}
	ASSERT_EQ(kgo_group_wait(kgo_test_group(), GUARD), 0);
	file = io_open(ON_DISK, O_RDONLY);
	ASSERT_PTR(file);
	for (int i = 0; i < 4 * 20; i++)
		ASSERT_TRUE(io_hear(file, "a line\n"));
	EXPECT_TRUE(io_hear_eof(file));
}

KGO_TEST(writers_share_the_position)
{
	SKIP_UNLESS_DISK();
	check_writers(false);
	check_writers(true);
}

static long count_blocks(void *file)
{
	void *block = kgo_test_alloc(BLOCK);
	long count = 0;

	while (kgo_read(file, block, BLOCK, GUARD) == BLOCK)
		count++;
	return count;
}

KGO_TEST(direct_readers_share_the_position)
{
	struct kgo_file *file, *again;
	struct kgo_g *first, *second;
	struct file *filp;

	SKIP_UNLESS_DISK();
	ASSERT_PTR(make_file(io_pattern(SIZE)));
	file = io_open(ON_DISK, O_RDONLY | O_DIRECT);
	ASSERT_PTR(file);
	filp = kgo_file_export(file);
	again = io_keep(kgo_file_import(kgo_test_group(), filp));
	fput(filp);
	ASSERT_PTR(again);

	EXPECT_EQ(kgo_read(file, kgo_test_alloc(BLOCK), 1, GUARD), -EINVAL);
	EXPECT_EQ(filp->f_pos, 0);
	first = io_start(count_blocks, file, false);
	second = io_start(count_blocks, again, true);
	EXPECT_EQ(io_finish(first) + io_finish(second), BLOCKS);
	EXPECT_EQ(filp->f_pos, SIZE);
}
