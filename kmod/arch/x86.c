// SPDX-License-Identifier: GPL-2.0
/* Per-task state that x86-64 goroutines need to be the same on every M. */
#include <linux/random.h>

#include "arch/context.h"

static unsigned long shared_canary __ro_after_init;

void __init kgo_arch_init(void)
{
	/* The zero byte stops a string overflow from writing or revealing it. */
	shared_canary = get_random_long() & ~0xffUL;
}

static __always_inline unsigned long swap_canary(unsigned long canary)
{
#ifdef CONFIG_STACKPROTECTOR
	preempt_disable();
	this_cpu_write(fixed_percpu_data.stack_canary, canary);
	canary = xchg(&current->stack_canary, canary);
	preempt_enable();
#endif
	return canary;
}

/*
 * Run an M's body. A frame is checked against the canary of the task that
 * returns from it, so all Ms need the same one.
 */
noinline __no_stack_protector void kgo_arch_run_thread(void (*fn)(void *arg), void *arg)
{
	unsigned long own_canary = swap_canary(shared_canary);

	fn(arg);
	swap_canary(own_canary);
}
