// SPDX-License-Identifier: GPL-2.0
/* The arm64 half of arch/unwind.h. Modules cannot start the kernel's unwinder where they like. */
#include <asm/compiler.h>
#include <asm/irq_regs.h>

#include "arch/unwind.h"

static void add(struct kgo_backtrace *trace, unsigned long ip)
{
	if (trace->count < KGO_FRAMES_MAX)
		trace->ips[trace->count++] = ip;
}

/* Follow frame records from @fp, for as long as they lead up @stack. */
static void collect(struct kgo_backtrace *trace, void *stack, unsigned long fp)
{
	unsigned long low = (unsigned long)stack;
	unsigned long high = (unsigned long)kgo_stack_top(stack) - sizeof(struct kgo_switch_frame);

	while (fp >= low && fp <= high && IS_ALIGNED(fp, sizeof(long))) {
		const struct kgo_switch_frame *record = (void *)fp;
		unsigned long ip = ptrauth_strip_kernel_insn_pac(READ_ONCE_NOCHECK(record->lr));

		if (!ip || ip == (unsigned long)kgo_arm64_stack_end)
			break;
		add(trace, ip);
		low = fp + sizeof(*record);
		fp = READ_ONCE_NOCHECK(record->fp);
	}
}

void kgo_unwind_context(struct kgo_backtrace *trace, const struct kgo_context *context,
			struct task_struct *stand_in)
{
	collect(trace, context->stack, (unsigned long)context->sp);
}

void kgo_unwind_task(struct kgo_backtrace *trace, struct task_struct *task)
{
	unsigned long fp = (unsigned long)__builtin_frame_address(0);

	if (task != current)
		fp = data_race(thread_saved_fp(task));	/* stale if it runs meanwhile */
	collect(trace, READ_ONCE(task->stack), fp);
}

void kgo_unwind_interrupted(struct kgo_backtrace *trace)
{
	struct pt_regs *regs = get_irq_regs();

	if (!regs || user_mode(regs))
		return;
	add(trace, instruction_pointer(regs));
	collect(trace, current->stack, frame_pointer(regs));
}
