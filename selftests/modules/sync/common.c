// SPDX-License-Identifier: GPL-2.0
#include "common.h"

#include <linux/hrtimer.h>
#include <linux/kthread.h>

struct task {
	kgo_fn_t fn;
	void *arg;
	struct kgo_g *g;		/* either this, */
	struct task_struct *thread;	/* or this; neither if it failed to start */
	long result;
	bool started, done;
};

static long task_run(void *arg)
{
	struct task *task = arg;

	WRITE_ONCE(task->started, true);
	task->result = task->fn(task->arg);
	/* Pairs with task_is_done(). */
	smp_store_release(&task->done, true);
	return 0;
}

static int task_thread(void *task)
{
	allow_signal(SIGINT);
	return task_run(task);
}

static void task_end(void *arg)
{
	struct task *task = arg;

	interrupt(task);
	if (task->g) {
		kgo_join(task->g, NULL, KGO_FOREVER);
		kgo_g_put(task->g);
	} else {
		kthread_stop(task->thread);
		put_task_struct(task->thread);
	}
}

struct task *start_as(enum kgo_test_caller caller, kgo_fn_t fn, void *arg)
{
	struct task *task = kgo_test_new(struct task);
	struct kgo_spawn_opts opts = { .compact = caller == KGO_TEST_COMPACT, .handle = &task->g };
	struct task_struct *thread;

	task->fn = fn;
	task->arg = arg;
	if (caller == KGO_TEST_THREAD) {
		thread = kthread_create(task_thread, task, "kgo_test");
		task->result = PTR_ERR_OR_ZERO(thread);
		if (!task->result) {
			task->thread = get_task_struct(thread);
			wake_up_process(thread);
		}
	} else {
		EXPECT_EQ(kgo_spawn_with(kgo_test_group(), task_run, task, &opts), 0);
	}

	if (EXPECT_TRUE(task->g || task->thread))
		kgo_test_defer(task_end, task);
	else
		task->done = true;
	return task;
}

struct task *start(kgo_fn_t fn, void *arg)
{
	return start_as(kgo_test_caller(), fn, arg);
}

struct task *start_blocked(kgo_fn_t fn, void *arg)
{
	struct task *task = start(fn, arg);

	EXPECT_EVENTUALLY(task_is_blocked(task) || task_is_done(task));
	EXPECT_FALSE(task_is_done(task));
	return task;
}

bool task_is_blocked(const struct task *task)
{
	if (!READ_ONCE(task->started))
		return false;
	if (task->g)
		return kgo_g_state(task->g) == KGO_G_WAITING;
	return READ_ONCE(task->thread->__state) & (TASK_INTERRUPTIBLE | TASK_NOLOAD);
}

bool task_is_done(const struct task *task)
{
	/* Pairs with task_run(). */
	return smp_load_acquire(&task->done);
}

int interrupt(struct task *task)
{
	if (task->g) {
		kgo_cancel(task->g);
		return -ECANCELED;
	}
	if (task->thread)
		send_sig(SIGINT, task->thread, 1);
	return -EINTR;
}

long finish(struct task *task)
{
	return EXPECT_EVENTUALLY(task_is_done(task)) ? task->result : -ETIME;
}

static struct kgo_group *root_group(void)
{
	return kgo_runtime_root(kgo_test_runtime());
}

struct long_chan *make_chan(size_t capacity)
{
	struct long_chan *ch;

	/* Callers do not check, and cannot go on without it. */
	while (!EXPECT_PTR(ch = kgo_chan_make(long_chan, root_group(), capacity)))
		kgo_test_pause(KGO_NOW);
	return ch;
}

struct kgo_timer *make_timer(void)
{
	struct kgo_timer *timer;

	while (!EXPECT_PTR(timer = kgo_timer_make(root_group())))
		kgo_test_pause(KGO_NOW);
	return timer;
}

static void put_group(void *group)
{
	kgo_group_put(group);
}

struct kgo_group *make_group(struct kgo_group *parent, const struct kgo_group_opts *opts)
{
	struct kgo_group *group = kgo_group_create(parent ?: kgo_test_group(), opts);

	if (!EXPECT_PTR(group))
		group = kgo_test_group();
	kgo_test_defer(put_group, kgo_group_get(group));
	return group;
}

void use_one_p(void)
{
	struct kgo_runtime_opts opts = { .maxprocs = 1, .strict_order = true };

	EXPECT_PTR(kgo_test_make_runtime(&opts));
}

struct interrupt_call {
	struct hrtimer timer;
	struct task task;
};

static enum hrtimer_restart interrupt_call_fire(struct hrtimer *timer)
{
	EXPECT_TRUE(in_hardirq());
	task_run(&container_of(timer, struct interrupt_call, timer)->task);
	return HRTIMER_NORESTART;
}

long in_interrupt_call(kgo_fn_t fn, void *arg)
{
	struct interrupt_call *call = kgo_test_new(struct interrupt_call);
	long result;

	call->task.fn = fn;
	call->task.arg = arg;
	hrtimer_init(&call->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	call->timer.function = interrupt_call_fire;
	hrtimer_start(&call->timer, 0, HRTIMER_MODE_REL_HARD);
	result = finish(&call->task);
	hrtimer_cancel(&call->timer);
	return result;
}

long recv_one(void *chan)
{
	struct long_chan *ch = chan;
	long value;

	return kgo_chan_recv(ch, &value, KGO_FOREVER) ?: value;
}

long send_seven(void *chan)
{
	struct long_chan *ch = chan;

	return kgo_chan_send(ch, 7, KGO_FOREVER);
}

long sleep_forever(void *unused)
{
	return kgo_sleep_until(KGO_FOREVER);
}

long await_tick(void *timer)
{
	return kgo_timer_wait(timer, KGO_FOREVER);
}

long identity(void *arg)
{
	return (long)arg;
}
