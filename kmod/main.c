// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

MODULE_DESCRIPTION("Goroutines in the kernel");
MODULE_LICENSE("GPL");
