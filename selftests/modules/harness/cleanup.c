// SPDX-License-Identifier: GPL-2.0
/* What other cases rely on in the harness. */
#include "kgo_test.h"

static void runs_first(void *arg)
{
	int *step = arg;

	EXPECT_TRUE(kgo_test_is_over());
	EXPECT_EQ((*step)++, 0);
}

static void runs_second(void *arg)
{
	int *step = arg;

	EXPECT_EQ(*step, 1);
}

KGO_TEST(actions_run_newest_first_after_the_body)
{
	int *step = kgo_test_new(int);

	kgo_test_defer(runs_second, step);
	kgo_test_defer(runs_first, step);
	ASSERT_FALSE(kgo_test_is_over());
}
