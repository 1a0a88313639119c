/* SPDX-License-Identifier: GPL-2.0 */
/* Backtraces of goroutines, wherever they are. Each call adds to what @trace has. */
#ifndef _KGO_ARCH_UNWIND_H
#define _KGO_ARCH_UNWIND_H

#include "arch/context.h"

#define KGO_FRAMES_MAX 48

struct kgo_backtrace {
	unsigned int count;
	unsigned long ips[KGO_FRAMES_MAX];	/* innermost first */
};

/*
 * A suspended context that is a copy, with pointers into its stack adjusted.
 * @stand_in is zeroed memory, since the kernel unwinds only tasks.
 */
void kgo_unwind_context(struct kgo_backtrace *trace, const struct kgo_context *context,
			struct task_struct *stand_in);

/*
 * An M that has a goroutine, with its runtime's lock held: that keeps it from exiting, and
 * any stack from being freed. If it runs meanwhile, the result is harmless nonsense.
 */
void kgo_unwind_task(struct kgo_backtrace *trace, struct task_struct *task);

/* The task that the calling interrupt handler has interrupted. */
void kgo_unwind_interrupted(struct kgo_backtrace *trace);

#endif /* _KGO_ARCH_UNWIND_H */
