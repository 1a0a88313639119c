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

#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "kgo needs x86-64 or arm64: it has no stack switch for other architectures"
#elif !defined(CONFIG_SMP)
#error "kgo needs CONFIG_SMP: it reads per-CPU data and spins on locks as only such kernels do"
#elif defined(CONFIG_PREEMPT_RT)
#error "kgo does not support CONFIG_PREEMPT_RT: it takes spinlocks with interrupts off"
#elif defined(CONFIG_SHADOW_CALL_STACK)
#error "kgo does not support CONFIG_SHADOW_CALL_STACK: goroutines have no shadow stacks to switch"
#elif defined(CONFIG_KASAN_SW_TAGS)
#error "kgo does not support CONFIG_KASAN_SW_TAGS: it copies and reuses stacks without their tags"
#endif

#if defined(__CHECKER__)

#include <asm/current.h>

#elif defined(CONFIG_X86_64)

/*
 * Kernels keep the pointer in different per-CPU variables. So leave naming it to
 * <asm/current.h>, and change the two ways in which that may read it.
 */
#include <linux/compiler.h>
#include <asm/percpu.h>

#pragma push_macro("this_cpu_read_stable")
#pragma push_macro("this_cpu_read_const")
#undef this_cpu_read_stable
#undef this_cpu_read_const
#define this_cpu_read_stable(var) this_cpu_read(var)
#define this_cpu_read_const(var) ({						\
	struct task_struct *__task;						\
										\
	asm volatile("movq %1, %0" : "=r" (__task) : "m" (var));		\
	__task;									\
})
#include <asm/current.h>
#pragma pop_macro("this_cpu_read_const")
#pragma pop_macro("this_cpu_read_stable")

#else /* CONFIG_ARM64 */

#include <asm/current.h>

static __always_inline struct task_struct *kgo_current_task(void)
{
	struct task_struct *task;

	asm volatile("mrs %0, sp_el0" : "=r" (task));
	return task;
}

#undef current
#define current kgo_current_task()

#endif

#endif /* _KGO_CURRENT_H */
