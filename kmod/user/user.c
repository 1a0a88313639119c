// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a process's runtime.
 *
 * It cannot last until the file's release, which a forked child can put off, and
 * which never comes if the file is queued in a socket that the runtime holds. It
 * lasts while the descriptor table that it was set up in has a descriptor for
 * it. Every table is emptied in the end, so every runtime ends.
 */
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "user/user.h"

#define SETUP_FLAGS (KGO_SETUP_EVENTFD | KGO_SETUP_BIND | KGO_SETUP_STRICT_ORDER)

/* How long a dying process waits for its goroutines, before it takes one to be stuck. */
#define PATIENCE_MS		3000
#define PATIENCE_GS_PER_MS	10

/* Of its own, since a teardown waits for work on the scheduler's. */
static struct workqueue_struct *teardown_workqueue __ro_after_init;

/* End every wait, and give back the ports and locks that no goroutine has to close. */
static void wind_down(struct kgo_user *user)
{
	kgo_group_cancel(user->root);
	kgo_ring_close(&user->ring);
	kgo_handles_close_all(&user->handles);
}

static void teardown(struct work_struct *work)
{
	struct kgo_user *user = container_of(work, struct kgo_user, teardown);

	wind_down(user);
	kgo_user_leave(user);
	wait_event_idle(user->changed, !refcount_read(&user->calls));
	/* Pairs with the decrements: those calls have finished with the runtime. */
	smp_acquire__after_ctrl_dep();
	kgo_runtime_destroy(user->rt);
	/* The Ms may have been the last to use the owner's mappings, whose files can hold locks. */
	flush_delayed_fput();

	/* Nothing is left that could call a function or post. */
	kgo_funcs_destroy(&user->funcs);
	kgo_policy_destroy(&user->policy);
	kgo_ring_unmap(&user->ring, user->mm);

	/* First, so that rmmod can follow a close. Unloading waits for this work. */
	module_put(THIS_MODULE);
	set_bit(KGO_USER_ENDED, &user->state);
	wake_up_all(&user->changed);
	kgo_user_put(user);
}

static void stop(struct kgo_user *user)
{
	if (!test_and_set_bit(KGO_USER_STOPPED, &user->state))
		queue_work(teardown_workqueue, &user->teardown);
}

static void owner_gone(struct kgo_agent *agent)
{
	stop(container_of(agent, struct kgo_user, agent));
}

struct kgo_user *kgo_user_alloc(void)
{
	struct kgo_user *user = kzalloc(sizeof(*user), GFP_KERNEL_ACCOUNT);

	if (!user)
		return NULL;
	refcount_set(&user->refs, 1);
	init_waitqueue_head(&user->changed);
	user->agent.owner_gone = owner_gone;
	INIT_WORK(&user->teardown, teardown);
	kgo_funcs_init(&user->funcs);
	kgo_ring_init(&user->ring);
	return user;
}

void kgo_user_put(struct kgo_user *user)
{
	if (!refcount_dec_and_test(&user->refs))
		return;
	if (test_bit(KGO_USER_READY, &user->state)) {
		/* An insertion that ran out of memory leaves nodes in an empty table. */
		xa_destroy(&user->handles.table);
		kgo_group_put(user->root);
		put_pid(user->tgid);
		mmdrop(user->mm);
	}
	kfree(user);
}

static int is_file(const void *wanted, struct file *filp, unsigned int fd)
{
	return filp == wanted;
}

/* A table that is not the caller's is one that is being destroyed. */
static bool table_has(struct files_struct *files, const struct file *filp)
{
	return files == current->files && iterate_fd(files, 0, is_file, filp);
}

static int create_runtime(struct kgo_user *user, const struct kgo_setup_args *args)
{
	const struct kgo_runtime_opts opts = {
		.maxprocs = args->maxprocs,
		/* Linux does not count kthreads towards the limit, so apply it to them alone. */
		.max_threads = clamp(rlimit(RLIMIT_NPROC), 1UL,
				     (unsigned long)args->max_threads ?: UINT_MAX),
		.max_goroutines = args->max_goroutines,
		.for_process = true,
		.bind = args->flags & KGO_SETUP_BIND,
		.strict_order = args->flags & KGO_SETUP_STRICT_ORDER,
	};
	int err = kgo_ring_map(&user->ring, args);

	if (err)
		return err;
	user->rt = kgo_runtime_create(&opts);
	if (IS_ERR(user->rt))
		kgo_ring_unmap(&user->ring, current->mm);
	return PTR_ERR_OR_ZERO(user->rt);
}

int kgo_user_setup(struct kgo_user *user, struct file *filp, const struct kgo_setup_args *args)
{
	int err;

	if (args->flags & ~SETUP_FLAGS)
		return -EINVAL;
	if (args->max_handles > KGO_HANDLES_MAX)
		return -E2BIG;
	if (test_and_set_bit_lock(KGO_USER_CLAIMED, &user->state))
		return -EALREADY;
	err = create_runtime(user, args);
	if (err) {
		clear_bit_unlock(KGO_USER_CLAIMED, &user->state);
		return err;
	}

	user->root = kgo_group_get(kgo_runtime_root(user->rt));
	user->tgid = get_task_pid(current, PIDTYPE_TGID);
	user->mm = current->mm;
	mmgrab(user->mm);
	user->files = current->files;
	kgo_handles_init(&user->handles, args->max_handles ?: KGO_HANDLES_MAX);
	kgo_policy_init(&user->policy, args->max_pinned);
	kgo_ring_open(&user->ring);
	refcount_set(&user->calls, 1);
	refcount_inc(&user->refs);
	__module_get(THIS_MODULE);

	/* Pairs with the tests of READY, and with lose_owner()'s read of the agent. */
	smp_store_release(&user->rt->owner.agent, &user->agent);
	test_and_set_bit(KGO_USER_READY, &user->state);

	/* Another thread may have closed the descriptor too early for its flush to count. */
	if (!table_has(user->files, filp))
		stop(user);
	return 0;
}

/* Begin an ioctl. Only the owner may, and only while it runs the program that set up. */
int kgo_user_enter(struct kgo_user *user)
{
	if (!test_bit_acquire(KGO_USER_READY, &user->state))
		return -ENOTCONN;
	if (task_tgid(current) != user->tgid)
		return -EPERM;
	if (unlikely(current->mm != user->mm))
		stop(user);
	if (test_bit(KGO_USER_STOPPED, &user->state) || !refcount_inc_not_zero(&user->calls))
		return -ESHUTDOWN;
	return 0;
}

void kgo_user_leave(struct kgo_user *user)
{
	if (refcount_dec_and_test(&user->calls))
		wake_up_all(&user->changed);
}

static unsigned long patience(struct kgo_user *user)
{
	struct kgo_runtime_stats stats = {};

	if (refcount_inc_not_zero(&user->calls)) {
		kgo_runtime_stats(user->rt, &stats);
		kgo_user_leave(user);
	}
	return msecs_to_jiffies(PATIENCE_MS + stats.goroutines / PATIENCE_GS_PER_MS);
}

static bool has_ended(const struct kgo_user *user)
{
	return test_bit_acquire(KGO_USER_ENDED, &user->state);
}

/* A descriptor has left the table @files. */
void kgo_user_flush(struct kgo_user *user, struct file *filp, struct files_struct *files)
{
	unsigned long timeout;

	if (!test_bit_acquire(KGO_USER_READY, &user->state) || files != user->files ||
	    has_ended(user) || table_has(files, filp))
		return;

	timeout = patience(user);
	/* Here too, because a socket that an exiting task closes does not linger. */
	wind_down(user);
	stop(user);

	/* A program that lives on may reuse its buffers next. One that is dying must die. */
	if (current->mm != user->mm || wait_event_killable(user->changed, has_ended(user)))
		wait_event_idle_timeout(user->changed, has_ended(user), timeout);
}

int __init kgo_users_init(void)
{
	teardown_workqueue = alloc_workqueue("kgo_teardown", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return teardown_workqueue ? 0 : -ENOMEM;
}

void kgo_users_exit(void)
{
	destroy_workqueue(teardown_workqueue);
}
