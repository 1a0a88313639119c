/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A goroutine can park on one thread and resume on another, but the kernel
 * lets the compiler keep "current" in a register across calls. This header
 * makes every use read it again. That has to reach the kernel's own inline
 * functions too, so it must be seen before any of them.
 */
#ifndef _KGO_CURRENT_H
#define _KGO_CURRENT_H

#ifdef current
#error "include <kgo/kgo.h> before all other headers, or current goes stale in goroutines"
#endif

#if !defined(CONFIG_SMP)
#error "kgo needs CONFIG_SMP: it reads per-CPU data and spins on locks as only such kernels do"
#elif defined(CONFIG_PREEMPT_RT)
#error "kgo does not support CONFIG_PREEMPT_RT: it takes spinlocks with interrupts off"
#endif

#include <asm/current.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define kgo_percpu_current current_task
#else
#define kgo_percpu_current pcpu_hot.current_task
#endif

#ifndef __CHECKER__
static __always_inline struct task_struct *kgo_current_task(void)
{
	struct task_struct *task;

	asm volatile("movq %%gs:%1, %0" : "=r" (task) : "m" (kgo_percpu_current));
	return task;
}

#undef current
#define current kgo_current_task()
#endif

#endif /* _KGO_CURRENT_H */
