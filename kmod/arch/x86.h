/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 half of arch/context.h. */
#ifndef _KGO_ARCH_X86_H
#define _KGO_ARCH_X86_H

#include <linux/linkage.h>
#include <asm/asm.h>

#include "compat.h"

/* What a suspended context's stack pointer points at. */
struct kgo_switch_frame {
	unsigned long bp;
	unsigned long ret_addr;
};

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
	struct kgo_switch_frame *frame = (struct kgo_switch_frame *)return_address - 1;

	*return_address = (unsigned long)kgo_x86_stack_end;
	frame->ret_addr = (unsigned long)entry;
	frame->bp = 0;
	context->sp = frame;
	context->stack = stack;
}

static __always_inline void kgo_arch_switch(void **save_sp, const struct kgo_context *to)
{
	void *const *load_sp = &to->sp;

	/* An oops rewinds to this address, which must not be another goroutine's. */
	kgo_set_top_of_stack((unsigned long)to->stack + THREAD_SIZE - TOP_OF_KERNEL_STACK_PADDING);
	/* As clobbers, registers are saved once by the caller's prologue, not here again. */
	asm volatile("call kgo_x86_switch"
		     : "+D" (save_sp), "+S" (load_sp), ASM_CALL_CONSTRAINT
		     :
		     : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
		       "r15", "cc", "memory");
}

#endif /* _KGO_ARCH_X86_H */
