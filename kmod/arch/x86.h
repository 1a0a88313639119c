/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 half of arch/context.h. */
#ifndef _KGO_ARCH_X86_H
#define _KGO_ARCH_X86_H

#include <linux/linkage.h>
#include <asm/switch_to.h>

#include "compat.h"

asmlinkage void kgo_x86_switch(void **save_sp, void *const *load_sp);
asmlinkage void kgo_x86_stack_end(void);

/* Where a stack's frames begin. As on a task's stack, a pt_regs lies above. */
static __always_inline void *kgo_stack_top(void *stack)
{
	return stack + THREAD_SIZE - TOP_OF_KERNEL_STACK_PADDING - sizeof(struct pt_regs);
}

/* Make @context start in @entry, which must call kgo_context_begin() and not return. */
static __always_inline void kgo_context_init(struct kgo_context *context, void *stack,
					     void (*entry)(void))
{
	unsigned long *return_address = kgo_stack_top(stack) - sizeof(long);
	struct inactive_task_frame *frame = (struct inactive_task_frame *)return_address - 1;

	*return_address = (unsigned long)kgo_x86_stack_end;
	frame->ret_addr = (unsigned long)entry;
	frame->bp = 0;
	context->sp = frame;
	context->stack = stack;
}

static __always_inline void kgo_arch_switch(void **save_sp, const struct kgo_context *to)
{
	/* An oops rewinds to this address, which must not be another goroutine's. */
	kgo_set_top_of_stack((unsigned long)to->stack + THREAD_SIZE - TOP_OF_KERNEL_STACK_PADDING);
	kgo_x86_switch(save_sp, &to->sp);
}

#endif /* _KGO_ARCH_X86_H */
