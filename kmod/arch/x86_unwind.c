// SPDX-License-Identifier: GPL-2.0
/* The x86-64 half of arch/unwind.h. */
#include <asm/switch_to.h>
#include <asm/unwind.h>

#include "arch/unwind.h"

static void collect(struct kgo_backtrace *trace, struct unwind_state *state)
{
	for (; !unwind_done(state) && trace->count < KGO_FRAMES_MAX; unwind_next_frame(state)) {
		unsigned long ip = unwind_get_return_address(state);

		if (!ip || ip == (unsigned long)kgo_x86_stack_end)
			break;
		trace->ips[trace->count++] = ip;
	}
}

void kgo_unwind_context(struct kgo_backtrace *trace, const struct kgo_context *context,
			struct task_struct *stand_in)
{
	struct unwind_state state;

	/* The unwinder reads only the tail of a task's frame, which is the same as ours. */
	BUILD_BUG_ON(offsetof(struct inactive_task_frame, bp) + sizeof(struct kgo_switch_frame) !=
		     sizeof(struct inactive_task_frame));
	/* See kgo_unwind_task(). */
	stand_in->__state = TASK_UNINTERRUPTIBLE;
	stand_in->stack = context->stack;
	stand_in->thread.sp = (unsigned long)context->sp - offsetof(struct inactive_task_frame, bp);
	unwind_start(&state, stand_in, NULL, NULL);
	collect(trace, &state);
}

void kgo_unwind_task(struct kgo_backtrace *trace, struct task_struct *task)
{
	struct unwind_state state;

	/* The unwinder gives up at a return probe in a runnable task, and on Linux 6.1 warns. */
	if (KGO_RETURN_HOOKS && task != current && task_is_running(task) &&
	    READ_ONCE(*kgo_return_hooks(task)))
		return;
	unwind_start(&state, task, NULL, NULL);
	collect(trace, &state);
}

void kgo_unwind_interrupted(struct kgo_backtrace *trace)
{
	struct unwind_state state;

	unwind_start(&state, current, NULL, NULL);
	while (!unwind_done(&state) && !unwind_get_entry_regs(&state, NULL))
		unwind_next_frame(&state);
	collect(trace, &state);
}
