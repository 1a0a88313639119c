/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/linkage.h>
#include <asm/asm.h>
#include <asm/unwind_hints.h>

#include "compat.h"

	.text

/*
 * Save the stack pointer at %rdi, and load it from %rsi. Every register but
 * %rbp is lost; see kgo_arch_switch().
 */
SYM_FUNC_START(kgo_x86_switch)
	pushq	%rbp
	movq	%rsp, (%rdi)
	movq	(%rsi), %rsp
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
