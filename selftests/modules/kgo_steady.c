// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps preempt notifiers on, so that loading and unloading kgo does not patch the
 * scheduler. QEMU before 8.1 can go on running a breakpoint that was patched away.
 */
#include <linux/module.h>
#include <linux/preempt.h>

#ifdef CONFIG_PREEMPT_NOTIFIERS
static int __init kgo_steady_init(void)
{
	preempt_notifier_inc();
	return 0;
}
module_init(kgo_steady_init);

static void __exit kgo_steady_exit(void)
{
	preempt_notifier_dec();
}
module_exit(kgo_steady_exit);
#endif

MODULE_DESCRIPTION("Keeps an emulated guest from patching its scheduler");
MODULE_LICENSE("GPL");
