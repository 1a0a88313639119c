// SPDX-License-Identifier: GPL-2.0
/*
 * A trial of the stack switch, which rests on things that no kernel promises to
 * modules. One thread starts a context, and another resumes it, as Ms would.
 */
#include <linux/completion.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "arch/context.h"

#define THREADS 2

/* Used by one thread at a time. */
static struct {
	struct kgo_context context;
	struct kgo_context caller;
	struct task_struct *thread;
	struct completion left;
	unsigned int visits;
	const char *failure;
} trial;

static void expect(bool holds, const char *otherwise)
{
	if (!holds && !trial.failure)
		trial.failure = otherwise;
}

static void visited(void)
{
	unsigned int visits = 0;

	kgo_context_begin();
	for (;;) {
		expect(current_stack_pointer - (unsigned long)trial.context.stack < THREAD_SIZE,
		       "the stack pointer is not in the new stack");
		expect(object_is_on_stack(&visits), "the kernel does not know the new stack");
		expect(current == trial.thread, "current names the wrong thread");
		expect(visits++ == trial.visits++, "a local variable was lost");
		kgo_context_switch(&trial.context, &trial.caller);
	}
}

/* It never returns, so a return probe on it would never be given back. */
NOKPROBE_SYMBOL(visited);

static void visit(void *unused)
{
	unsigned int visits = trial.visits;
	int count = preempt_count();

	trial.caller.stack = current->stack;
	pause_graph_tracing();
	kgo_context_switch(&trial.caller, &trial.context);
	unpause_graph_tracing();
	expect(trial.visits == visits + 1, "the new context did not run");
	expect(object_is_on_stack(&visits), "the thread did not get its own stack back");
	expect(preempt_count() == count, "the preemption count changed");

	/* As in kgo_ms_being_unwound(): someone may still be reading the other stack. */
	smp_mb();
	while (refcount_read(&current->stack_refcount) > 1)
		schedule_timeout_idle(1);
}

static int visitor(void *unused)
{
	kgo_arch_run_thread(visit, NULL);
	complete(&trial.left);
	return 0;
}

static int __init visit_from_new_thread(void)
{
	struct task_struct *thread = kthread_create(visitor, NULL, "kgo_check");

	if (IS_ERR(thread))
		return PTR_ERR(thread);
	trial.thread = get_task_struct(thread);
	wake_up_process(thread);
	wait_for_completion(&trial.left);
	kthread_stop(thread);
	put_task_struct(thread);
	return 0;
}

int __init kgo_arch_check(void)
{
	void *stack = kgo_arch_stack_alloc(GFP_KERNEL);
	int err = 0;

	if (!stack)
		return -ENOMEM;
	init_completion(&trial.left);
	expect(IS_ALIGNED((unsigned long)stack, THREAD_ALIGN), "a new stack is not aligned");
	kgo_context_init(&trial.context, stack, visited);
	for (unsigned int i = 0; i < THREADS && !err && !trial.failure; i++)
		err = visit_from_new_thread();
	kgo_arch_stack_free(stack);

	if (!trial.failure)
		return err;
	pr_err("kgo: cannot switch stacks on this kernel: %s\n", trial.failure);
	return -EOPNOTSUPP;
}
