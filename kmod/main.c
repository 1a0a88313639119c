// SPDX-License-Identifier: GPL-2.0
/* Starting and stopping the layers. */
#include <linux/module.h>

#include "arch/context.h"
#include "bpf/bpf.h"
#include "debug/debug.h"
#include "io/file.h"
#include "sched/g.h"
#include "user/user.h"

static int __init kgo_init(void)
{
	const struct kgo_user_extension *bpf;
	int err;

	kgo_arch_init();
	err = kgo_arch_check();
	if (err)
		return err;
	bpf = kgo_bpf_init();
	err = PTR_ERR_OR_ZERO(bpf) ?: kgo_io_init();
	if (err)
		return err;
	err = kgo_sched_init();
	if (err)
		goto exit_io;
	err = kgo_debug_init();
	if (err)
		goto exit_sched;
	err = kgo_device_init(bpf);
	if (!err)
		return 0;

	kgo_debug_exit();
exit_sched:
	kgo_sched_exit();
exit_io:
	kgo_io_exit();
	return err;
}
module_init(kgo_init);

static void __exit kgo_exit(void)
{
	kgo_device_exit();
	kgo_debug_exit();
	kgo_sched_exit();
	kgo_io_exit();
}
module_exit(kgo_exit);

MODULE_DESCRIPTION("Goroutines in the kernel");
MODULE_LICENSE("GPL");
