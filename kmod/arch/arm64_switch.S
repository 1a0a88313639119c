/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/linkage.h>
#include <asm/assembler.h>
#include <asm/asm-bug.h>

	.text

/*
 * Save the stack pointer at x0, and load it from x1. Every register but x29 is
 * lost; see kgo_arch_switch().
 */
SYM_FUNC_START(kgo_arm64_switch)
	stp	x29, x30, [sp, #-16]!
	mov	x2, sp
	str	x2, [x0]
	ldr	x2, [x1]
	mov	sp, x2
	ldp	x29, x30, [sp], #16
	ret
SYM_FUNC_END(kgo_arm64_switch)
/* A return probe here would be set after the caller saved the task's hooks. */
NOKPROBE(kgo_arm64_switch)

/*
 * Where the first switch to a stack returns, with the rest of a struct
 * kgo_first_frame left to pop. Backtraces end at the second label.
 */
SYM_CODE_START(kgo_arm64_stack_start)
	ldr	x0, [sp], #16
	blr	x0
SYM_INNER_LABEL(kgo_arm64_stack_end, SYM_L_GLOBAL)
	ASM_BUG()
SYM_CODE_END(kgo_arm64_stack_start)
