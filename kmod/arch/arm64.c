// SPDX-License-Identifier: GPL-2.0
/* Per-task state that arm64 goroutines need to be the same on every M. */
#include <linux/random.h>
#include <asm/pointer_auth.h>

#include "arch/context.h"

/* What a frame is checked with, by the task that returns from it. */
struct frame_secrets {
	unsigned long canary;
#ifdef CONFIG_ARM64_PTR_AUTH_KERNEL
	struct ptrauth_keys_kernel keys;
#endif
};

static struct frame_secrets shared __ro_after_init;

void __init kgo_arch_init(void)
{
	get_random_bytes(&shared, sizeof(shared));
	/* The zero byte stops a string overflow from writing or revealing it. */
	shared.canary &= ~0xffUL;
}

/* Inline, since no function that was entered before this could return after it. */
static __always_inline void swap_secrets(struct frame_secrets *secrets)
{
	/* That includes the scheduler's, which installs the task's key on the way back. */
	preempt_disable();
#ifdef CONFIG_STACKPROTECTOR_PER_TASK
	swap(current->stack_canary, secrets->canary);
#endif
#ifdef CONFIG_ARM64_PTR_AUTH_KERNEL
	swap(current->thread.keys_kernel, secrets->keys);
	ptrauth_thread_switch_kernel(current);
#endif
	preempt_enable();
}

/* Run an M's body, with the canary and the key for return addresses that all Ms have. */
noinline __no_stack_protector void kgo_arch_run_thread(void (*fn)(void *arg), void *arg)
{
	struct frame_secrets secrets = shared;

	swap_secrets(&secrets);
	fn(arg);
	swap_secrets(&secrets);
}
