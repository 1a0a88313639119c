/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one way to wait, for goroutines and for ordinary threads.
 *
 * A sleeper opens its struct kgo_wait, puts a struct kgo_waiter on the list of
 * each object that it waits for, and sleeps. Objects, the deadline and
 * cancellation race to claim the wait, and exactly one wins. The sleeper cannot
 * go on until the winner wakes it, so in between the winner may hand data over,
 * with or without the object's lock. A wait that timed out or was cancelled has
 * therefore transferred nothing.
 *
 * An object is a spinlock, always taken with interrupts off, and lists of
 * waiters. A call that may park starts with kgo_safe_point(), before any lock:
 *
 *	err = kgo_safe_point();
 *	if (err)
 *		return err;
 *	spin_lock_irqsave(&obj->lock, flags);
 *	if (!available(obj))
 *		return kgo_wait_on(&obj->waiters, &obj->lock, flags, data, how, deadline);
 */
#ifndef _KGO_SCHED_WAIT_H
#define _KGO_SCHED_WAIT_H

#include <linux/bitops.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/spinlock.h>

/* The "how" of a wait is one reason, and any of the flags after it. */
enum kgo_wait_reason {
	KGO_WAIT_PARK,
	KGO_WAIT_SUSPENDED,
	KGO_WAIT_SLEEP,
	KGO_WAIT_JOIN,
	KGO_WAIT_GROUP,
	KGO_WAIT_GROUP_ROOM,
	KGO_WAIT_CHAN_SEND,
	KGO_WAIT_CHAN_RECV,
	KGO_WAIT_SELECT,
	KGO_WAIT_MUTEX,
	KGO_WAIT_RWMUTEX,
	KGO_WAIT_SEMAPHORE,
	KGO_WAIT_COND,
	KGO_WAIT_ONCE,
	KGO_WAIT_TIMER,
	KGO_WAIT_QUEUE,
	KGO_WAIT_IO_READ,
	KGO_WAIT_IO_WRITE,
	KGO_WAIT_IO_DONE,
	KGO_WAIT_RING,
};

#define KGO_WAIT_REASON_MASK	0xffU
#define KGO_WAIT_UNCANCELLABLE	0x100U	/* neither cancellation nor a signal ends it */
#define KGO_WAIT_FRONT		0x200U	/* kgo_wait_on() queues ahead of the others */

/* Bits of kgo_wait.state, above the "how". */
#define KGO_WAIT_OPEN_BIT	16	/* not claimed yet */
#define KGO_WAIT_ARRIVED_BIT	17	/* see arrive() in wait.c */

const char *kgo_wait_name(unsigned long how);

/* The queue that a waker asks for. */
enum kgo_wake_route {
	KGO_WAKE_NEXT,
	KGO_WAKE_INBOX,
	KGO_WAKE_DUE,
};

/* A sleeper's place in one object's list. Never on a goroutine's stack. */
struct kgo_waiter {
	struct list_head node;	/* guarded by the object's lock */
	spinlock_t *lock;	/* that lock; who swaps in NULL must unlink @node */
	struct kgo_wait *wait;
	void *data;		/* for the object's use; see kgo_scratch() */
};

struct kgo_wait {
	unsigned long state;		/* atomic once open */
	struct task_struct *thread;	/* the sleeper, unless it is a goroutine */
	struct kgo_waiter *winner;	/* who was claimed, if anyone; set by the claimer */
	int result;			/* set by the claimer */
	struct kgo_waiter waiter;	/* for a wait on one object */
};

/*
 * Something that select can wait for without taking anything from it. select
 * calls watch(), which passes @waiter to kgo_waiter_add(), and then ready(),
 * both with no lock held. Whatever may make the object ready wakes all of its
 * watchers with 0, and select asks ready() again; a negative result, as when
 * the object is freed, ends the select with that error for this case.
 */
struct kgo_source {
	bool (*ready)(void *object);
	void (*watch)(void *object, struct kgo_waiter *waiter);
};

/*
 * Open the caller's wait: the goroutine's own, or @spare for a thread. It must
 * be closed by kgo_wait_sleep(), or by the caller's own kgo_wait_claim()
 * succeeding, with no safe point in between.
 */
struct kgo_wait *kgo_wait_open(struct kgo_wait *spare, unsigned int how);

/*
 * Sleep until woken, with no lock held. Returns the waker's result, -ETIMEDOUT,
 * -ECANCELED or -EINTR. Then remove every waiter that was added.
 */
int kgo_wait_sleep(struct kgo_wait *wait, ktime_t deadline);

/* All of a wait on one list. Drops @lock, and does not touch the object afterwards. */
int kgo_wait_on(struct list_head *waiters, spinlock_t *lock, unsigned long irq_flags,
		void *data, unsigned int how, ktime_t deadline) __releases(lock);

static inline bool kgo_wait_claim(struct kgo_wait *wait)
{
	return test_and_clear_bit(KGO_WAIT_OPEN_BIT, &wait->state);
}

/*
 * End a wait that the caller claimed; it and its waiters may be gone at once.
 * Woken by another goroutine, a goroutine takes that P's run-next slot, and
 * otherwise goes to its last P's inbox. Any context but NMI.
 */
void kgo_wait_wake(struct kgo_wait *wait, int result);

/* The same for I/O readiness and completions, which always use the inbox. */
void kgo_wait_complete(struct kgo_wait *wait, int result);

static inline void kgo_waiter_add(struct kgo_waiter *waiter, struct list_head *waiters,
				  spinlock_t *lock)
{
	struct list_head *last = waiters->prev;

	lockdep_assert_held(lock);
	/* list_add_tail() with its check inline: a call would cost every caller a frame. */
	if (WARN_ON_ONCE(last->next != waiters))
		return;
	waiter->lock = lock;
	waiter->node.next = waiters;
	waiter->node.prev = last;
	waiters->prev = &waiter->node;
	WRITE_ONCE(last->next, &waiter->node);
}

/* Safe even if the object has been flushed and freed. Call with no lock held. */
void kgo_waiter_remove(struct kgo_waiter *waiter);

struct kgo_waiter *kgo_waiters_claim_slow(struct list_head *waiters);

/* Take one waiter off its list if its wait can be claimed. Hold the object's lock. */
static inline bool kgo_waiter_claim(struct kgo_waiter *waiter)
{
	struct kgo_wait *wait = waiter->wait;

	if (!kgo_wait_claim(wait))
		return false;
	__list_del(waiter->node.prev, waiter->node.next);
	waiter->lock = NULL;
	wait->winner = waiter;
	return true;
}

/*
 * Claim and unlink the first waiter that is still open, or return NULL. The
 * caller holds the object's lock, and must wake waiter->wait. Waiters that lost
 * to something else can linger, so a list that is not empty proves nothing.
 */
static inline struct kgo_waiter *kgo_waiters_claim(struct list_head *waiters)
{
	struct kgo_waiter *first = list_first_entry_or_null(waiters, struct kgo_waiter, node);

	if (!first || likely(kgo_waiter_claim(first)))
		return first;
	return kgo_waiters_claim_slow(waiters);
}

/* Wake every waiter, with the object's lock held. */
void kgo_waiters_wake_all(struct list_head *waiters, int result);

/*
 * Wake every waiter, without the lock held, and return once none of them will
 * touch the object again, so that it can be freed. The caller has made sure
 * that no more are added. Lets interrupts in as it goes. Any context but NMI.
 */
void kgo_waiters_flush(struct list_head *waiters, spinlock_t *lock, int result);

#endif /* _KGO_SCHED_WAIT_H */
