// SPDX-License-Identifier: GPL-2.0
/* Starting and stopping the layers. */
#include <linux/module.h>

#include "sched/g.h"

static int __init kgo_init(void)
{
	return kgo_sched_init();
}
module_init(kgo_init);

static void __exit kgo_exit(void)
{
	kgo_sched_exit();
}
module_exit(kgo_exit);

MODULE_DESCRIPTION("Goroutines in the kernel");
MODULE_LICENSE("GPL");
