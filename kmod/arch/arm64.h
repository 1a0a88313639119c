/* SPDX-License-Identifier: GPL-2.0 */
/* The arm64 half of arch/context.h. */
#ifndef _KGO_ARCH_ARM64_H
#define _KGO_ARCH_ARM64_H

#include <linux/linkage.h>
#include <asm/ptrace.h>
#include <asm/stack_pointer.h>

#include "compat.h"

/* What a suspended context's stack pointer points at. It is a frame record like any other. */
struct kgo_switch_frame {
	unsigned long fp;
	unsigned long lr;
};

/* What kgo_arm64_stack_start() finds on a new stack. */
struct kgo_first_frame {
	struct kgo_switch_frame record;
	void (*entry)(void);
} __aligned(16);

asmlinkage void kgo_arm64_stack_start(void);
asmlinkage void kgo_arm64_stack_end(void);

/* Where a stack's frames begin. As on a task's stack, a pt_regs lies above. */
static __always_inline void *kgo_stack_top(void *stack)
{
	return stack + THREAD_SIZE - sizeof(struct pt_regs);
}

/* Make @context start in @entry, which must call kgo_context_begin() and not return. */
static __always_inline void kgo_context_init(struct kgo_context *context, void *stack,
					     void (*entry)(void))
{
	struct pt_regs *regs = kgo_stack_top(stack);
	struct kgo_first_frame *frame = (struct kgo_first_frame *)regs - 1;

	/* The kernel's unwinder expects a task's frames to end at this record. */
	frame->record.fp = (unsigned long)&regs->stackframe;
	frame->record.lr = (unsigned long)kgo_arm64_stack_start;
	frame->entry = entry;
	context->sp = frame;
	context->stack = stack;
}

static __always_inline void kgo_arch_switch(void **save_sp, const struct kgo_context *to)
{
	register void **x0 asm("x0") = save_sp;
	register void *const *x1 asm("x1") = &to->sp;

	/* As clobbers, registers are saved once by the caller's prologue, not here again. */
	asm volatile("bl kgo_arm64_switch"
		     : "+r" (x0), "+r" (x1)
		     :
		     : "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13",
		       "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24",
		       "x25", "x26", "x27", "x28", "x30", "cc", "memory");
}

#endif /* _KGO_ARCH_ARM64_H */
