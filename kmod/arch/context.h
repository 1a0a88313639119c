/* SPDX-License-Identifier: GPL-2.0 */
/* Moving a task from one stack to another, and the task state that goes along. */
#ifndef _KGO_ARCH_CONTEXT_H
#define _KGO_ARCH_CONTEXT_H

#include <linux/sched.h>
#include <linux/sched/task_stack.h>

/* A suspended flow of control. Guarded by whoever may resume it. */
struct kgo_context {
	void *sp;
	void *stack;	/* base of the THREAD_SIZE stack that @sp is in */
};

#ifdef CONFIG_X86_64
#include "arch/x86.h"
#else
#include "arch/arm64.h"
#endif

#define KGO_RETURN_HOOKS (IS_ENABLED(CONFIG_RETHOOK) || IS_ENABLED(CONFIG_KRETPROBES))

/* kretprobes keep the real return addresses of a stack's frames in the task. */
static __always_inline struct llist_node **kgo_return_hooks(struct task_struct *task)
{
#if defined(CONFIG_RETHOOK)
	return &task->rethooks.first;
#elif defined(CONFIG_KRETPROBES)
	return &task->kretprobe_instances.first;
#else
	return NULL;
#endif
}

static __always_inline void kgo_set_return_hooks(struct llist_node *hooks)
{
	if (KGO_RETURN_HOOKS)
		*kgo_return_hooks(current) = hooks;
}

/* The first thing that a new context does. */
static __always_inline void kgo_context_begin(void)
{
	kgo_set_return_hooks(NULL);
	preempt_enable();
}

/*
 * Suspend the caller into @from and resume @to. Returns, possibly as another
 * task, when something resumes @from. Preemption is disabled exactly once.
 */
static __always_inline void __kgo_context_switch(struct kgo_context *from,
						 const struct kgo_context *to)
{
	struct task_struct *task = current;
	struct llist_node *hooks = NULL;

	if (KGO_RETURN_HOOKS)
		hooks = *kgo_return_hooks(task);
	/* Unwinders, hardened usercopy and debugobjects all go by this field. */
	WRITE_ONCE(task->stack, to->stack);
	kgo_arch_switch(&from->sp, to);
	kgo_set_return_hooks(hooks);
}

static __always_inline void kgo_context_switch(struct kgo_context *from,
					       const struct kgo_context *to)
{
	preempt_disable();
	__kgo_context_switch(from, to);
	preempt_enable();
}

void kgo_arch_init(void);
int kgo_arch_check(void);
void kgo_arch_run_thread(void (*fn)(void *arg), void *arg);

void *kgo_arch_stack_alloc(gfp_t gfp);
void kgo_arch_stack_free(void *stack);

#endif /* _KGO_ARCH_CONTEXT_H */
