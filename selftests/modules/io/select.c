// SPDX-License-Identifier: GPL-2.0
/* Files as cases of a select. */
#include "common.h"

KGO_TEST_EACH(picks_the_readable_file_and_takes_nothing)
{
	struct io_pair tcp, pipe;

	ASSERT_TRUE(io_tcp(&tcp) && io_pipe(&pipe));
	EXPECT_EQ(kgo_try_select(NULL, kgo_case_readable(tcp.b), kgo_case_readable(pipe.b)),
		  -EAGAIN);
	for (int i = 0; i < 2; i++) {
		const struct io_pair *pair = i ? &pipe : &tcp;

		io_once_waiting(io_say_hello, pair->a);
		ASSERT_EQ(kgo_select(NULL, GUARD, kgo_case_readable(tcp.b),
				     kgo_case_readable(pipe.b)), i);
		EXPECT_TRUE(io_hear(pair->b, "hello"));
	}
}

static long read_all(void *file)
{
	void *page = kgo_test_alloc(PAGE_SIZE);

	while (kgo_read(file, page, PAGE_SIZE, KGO_NOW) > 0)
		;
	return 0;
}

KGO_TEST_EACH(waits_until_writable)
{
	struct io_pair pair;

	ASSERT_TRUE(io_sockets(&pair, SOCK_STREAM, IO_UNIX));
	EXPECT_EQ(kgo_try_select(NULL, kgo_case_writable(pair.a)), 0);
	io_fill(pair.a);
	EXPECT_EQ(kgo_select(NULL, kgo_after(NSEC_PER_MSEC), kgo_case_writable(pair.a)),
		  -ETIMEDOUT);
	io_once_waiting(read_all, pair.b);
	EXPECT_EQ(kgo_select(NULL, GUARD, kgo_case_readable(pair.a), kgo_case_writable(pair.a)), 1);
}

KGO_TEST_EACH(closed_file_is_chosen)
{
	struct io_pair pair;
	int status;

	ASSERT_TRUE(io_tcp(&pair));
	io_once_waiting(io_close, pair.b);
	EXPECT_EQ(kgo_select(&status, GUARD, kgo_case_readable(pair.b)), 0);
	EXPECT_EQ(kgo_read(pair.b, &status, 1, GUARD), -EBADF);
	EXPECT_EQ(kgo_try_select(&status, kgo_case_readable(pair.b)), 0);
}
