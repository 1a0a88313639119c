// SPDX-License-Identifier: GPL-2.0
/*
 * A client that is busy in every way when it is unloaded, and whose exit is one
 * kgo_group_destroy(). Any of its code that ran after that would fault.
 */
#include <kgo/kgo.h>

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>

DECLARE_KGO_CHAN(int_chan, int);

static struct kgo_group *group;
static struct int_chan *chan;
static DEFINE_KGO_MUTEX(mutex);
static DECLARE_WAIT_QUEUE_HEAD(queue);
/* Goroutines that have yet to return, and things that have yet to be released. */
static atomic_t outstanding;

static long sends(void *unused)
{
	return kgo_chan_send(chan, 1, KGO_FOREVER);
}

static long selects(void *unused)
{
	return kgo_select(NULL, KGO_FOREVER, kgo_case_recv(chan, NULL)) ?: kgo_sleep(NSEC_PER_MSEC);
}

static long contends(void *unused)
{
	int err = kgo_mutex_lock(&mutex, KGO_FOREVER);

	if (err)
		return err;
	err = kgo_sleep(NSEC_PER_MSEC);
	kgo_mutex_unlock(&mutex);
	return err;
}

static long waits_on_queue(void *unused)
{
	return kgo_wait_event(queue, false, KGO_FOREVER);
}

static long nap(void *unused)
{
	return msleep_interruptible(3600 * MSEC_PER_SEC) ? 0 : -ETIME;
}

static long blocks(void *unused)
{
	return kgo_call_blocking(nap, NULL);
}

static void release_slowly(struct kgo_owned *owned)
{
	kfree(owned);
	usleep_range(100, 200);
	atomic_dec(&outstanding);
}

static long releases_own_group(void *unused)
{
	struct kgo_owned *owned = kmalloc(sizeof(*owned), GFP_KERNEL);

	if (owned && !kgo_group_own(kgo_group_self(), owned, release_slowly))
		atomic_inc(&outstanding);
	else
		kfree(owned);
	kgo_group_release(kgo_group_self());
	return 0;
}

static long makes_groups(void *unused)
{
	struct kgo_group *child = kgo_group_create(group, NULL);

	if (IS_ERR(child))
		return PTR_ERR(child);
	if (kgo_spawn(child, releases_own_group, NULL))
		kgo_group_release(child);
	return kgo_sleep(2 * NSEC_PER_MSEC);
}

static long repeat(void *arg)
{
	kgo_fn_t step = arg;
	long err;

	do
		err = step(NULL);
	while (!err);

	kgo_shield();
	kgo_sleep(20 * NSEC_PER_MSEC);
	kgo_unshield();
	atomic_dec(&outstanding);
	return err;
}

static int __init start(void)
{
	static const kgo_fn_t steps[] = {
		sends, selects, contends, waits_on_queue, blocks, makes_groups,
	};
	struct kgo_spawn_opts later = { .start_at = kgo_after(3600 * NSEC_PER_SEC) };
	struct kgo_timer *ticker = kgo_timer_make(group);
	int err;

	chan = kgo_chan_make(int_chan, group, 0);
	err = PTR_ERR_OR_ZERO(chan) ?: PTR_ERR_OR_ZERO(ticker) ?:
	      kgo_timer_start(ticker, later.start_at, NSEC_PER_SEC) ?:
	      kgo_spawn_with(group, repeat, sends, &later);
	for (unsigned int i = 0; i < 2 * ARRAY_SIZE(steps) && !err; i++) {
		atomic_inc(&outstanding);
		err = kgo_spawn_with(group, repeat, steps[i / 2],
				     &(struct kgo_spawn_opts){ .compact = i % 2 });
	}
	return err;
}

static int __init kgo_unload_init(void)
{
	int err;

	group = kgo_group_create(NULL, NULL);
	if (IS_ERR(group))
		return PTR_ERR(group);
	err = start();
	if (err)
		kgo_group_destroy(group);
	return err;
}
module_init(kgo_unload_init);

static void __exit kgo_unload_exit(void)
{
	int err = kgo_group_destroy(group);

	WARN(err || atomic_read(&outstanding) || wq_has_sleeper(&queue),
	     "destroy gave %d, with %d outstanding\n", err, atomic_read(&outstanding));
}
module_exit(kgo_unload_exit);

MODULE_DESCRIPTION("A client of kgo to unload while it is busy");
MODULE_LICENSE("GPL");
