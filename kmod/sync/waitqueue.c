// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting on a kernel wait queue. The entry stays on the queue for the whole
 * kgo_wait_event() and remembers a wake-up that finds nobody parked, so the
 * condition is tested with no wait open, and may do anything.
 */
#include <linux/export.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "sched/g.h"

struct kgo_wq_entry {
	struct wait_queue_entry entry;
	struct wait_queue_head *wq;	/* NULL once the queue has let go of the entry */
	spinlock_t lock;		/* guards the rest */
	struct list_head waiters;	/* at most one */
	bool woken;
	int result;			/* 0, or -EIDRM if the queue is going away */
};

static int wq_wake(struct wait_queue_entry *entry, unsigned int mode, int sync, void *key)
{
	struct kgo_wq_entry *e = container_of(entry, struct kgo_wq_entry, entry);
	/* Not a test of the bit: on some queues the key is a pointer. */
	bool gone = key == poll_to_key(EPOLLHUP | POLLFREE);
	struct kgo_waiter *waiter;
	unsigned long flags;

	spin_lock_irqsave(&e->lock, flags);
	if (gone)
		e->result = -EIDRM;
	waiter = kgo_waiters_claim(&e->waiters);
	e->woken = !waiter;
	if (waiter)
		kgo_wait_wake(waiter->wait, e->result);
	spin_unlock_irqrestore(&e->lock, flags);

	if (gone) {
		list_del_init(&entry->entry);
		/* The last touch of the entry. Pairs with __kgo_wait_event_end(). */
		smp_store_release(&e->wq, NULL);
	}
	return 1;
}

static struct kgo_wq_entry *wq_join(struct wait_queue_head *wq)
{
	struct kgo_wq_entry *e = kzalloc(sizeof(*e), GFP_KERNEL_ACCOUNT);

	if (!e)
		return NULL;
	init_waitqueue_func_entry(&e->entry, wq_wake);
	e->wq = wq;
	spin_lock_init(&e->lock);
	INIT_LIST_HEAD(&e->waiters);
	add_wait_queue(wq, &e->entry);
	/* Before the condition is read. Pairs with the barrier in wq_has_sleeper(). */
	smp_mb();
	return e;
}

/* The condition was false: join the queue the first time, and after that wait. */
int __kgo_wait_event_step(struct wait_queue_head *wq, struct kgo_wq_entry **entry,
			  ktime_t deadline)
{
	struct kgo_wq_entry *e = *entry;
	unsigned long flags;
	int err;

	if (!e) {
		*entry = wq_join(wq);
		return *entry ? 0 : -ENOMEM;
	}

	err = kgo_safe_point();
	if (err)
		return err;

	spin_lock_irqsave(&e->lock, flags);
	if (!e->woken)
		return kgo_wait_on(&e->waiters, &e->lock, flags, NULL, KGO_WAIT_QUEUE, deadline);
	e->woken = false;
	err = e->result;
	spin_unlock_irqrestore(&e->lock, flags);

	/* On a busy queue, this may never get as far as parking. */
	if (!err && ktime_after(ktime_get(), deadline))
		return -ETIMEDOUT;
	return err;
}
EXPORT_SYMBOL_GPL(__kgo_wait_event_step);

void __kgo_wait_event_end(struct kgo_wq_entry *e)
{
	struct wait_queue_head *wq;

	/* After wake_up_pollfree(), a queue lasts for a grace period. */
	rcu_read_lock();
	/* Pairs with the release in wq_wake(). */
	wq = smp_load_acquire(&e->wq);
	if (wq)
		remove_wait_queue(wq, &e->entry);
	rcu_read_unlock();
	kfree(e);
}
EXPORT_SYMBOL_GPL(__kgo_wait_event_end);
