/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/linkage.h>
#include <asm/asm.h>
#include <asm/unwind_hints.h>

#include "compat.h"

	.text

/*
 * void kgo_x86_switch(void **save_sp, void *const *load_sp)
 *
 * The saved registers form a struct inactive_task_frame, so that the kernel's
 * unwinder can start from a parked goroutine.
 */
SYM_FUNC_START(kgo_x86_switch)
	pushq	%rbp
	pushq	%rbx
	pushq	%r12
	pushq	%r13
	pushq	%r14
	pushq	%r15

	movq	%rsp, (%rdi)
	movq	(%rsi), %rsp

	popq	%r15
	popq	%r14
	popq	%r13
	popq	%r12
	popq	%rbx
	popq	%rbp
	RET
SYM_FUNC_END(kgo_x86_switch)
/* A return probe here would be set after the caller saved the task's hooks. */
_ASM_NOKPROBE(kgo_x86_switch)

/*
 * The return address of a stack's first function, where backtraces end. The
 * unwinder looks at the byte before a return address.
 */
SYM_CODE_START_LOCAL(kgo_x86_stack_bottom)
	UNWIND_HINT_END_OF_STACK
	nop
SYM_INNER_LABEL(kgo_x86_stack_end, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	ud2
SYM_CODE_END(kgo_x86_stack_bottom)
