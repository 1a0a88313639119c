/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_LOCK_H
#define _KGO_LOCK_H

#include <linux/atomic.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/spinlock.h>

/**
 * DOC: Locks
 *
 * Waiting for one of these parks the goroutine and leaves its thread free, and
 * a goroutine may park while it holds one. Ordinary threads can share them.
 * Taking a lock is a safe point, so it can fail: check the result, and use
 * kgo_shield() in clean-up that must have the lock.
 *
 * Embed a lock anywhere but on a compact goroutine's stack, and initialise it
 * with its init call; or define a static one with DEFINE_KGO_MUTEX(name),
 * DEFINE_KGO_RWMUTEX(name), DEFINE_KGO_SEM(name, count), DEFINE_KGO_COND(name)
 * or DEFINE_KGO_ONCE(name). All members are private.
 *
 * A lock needs its destroy call only if others may still be inside a call on it.
 * Waiters get -EIDRM, and its memory can be freed when the call returns.
 */

struct kgo_waitlist {
	spinlock_t lock;		/* guards the rest */
	unsigned int visitors;		/* waiters, and woken ones that will be back */
	struct list_head waiters;
	bool destroyed;
};

struct kgo_mutex {
	atomic_long_t state;		/* the holder, and flags */
	struct kgo_waitlist list;
	bool waking;			/* list.lock: a woken waiter is on its way */
};

struct kgo_sem {
	struct kgo_waitlist list;
	atomic_t state;			/* the free units, and a flag */
};

struct kgo_rwmutex {
	struct kgo_sem sem;		/* a reader takes one unit, and a writer all */
	unsigned long writer;		/* written by the writer that holds it */
};

struct kgo_cond {
	spinlock_t lock;		/* guards @waiters */
	struct list_head waiters;
};

struct kgo_once {
	struct kgo_mutex mutex;		/* guards writes to the rest */
	long result;
	bool done;
};

#define KGO_SEM_MAX INT_MAX	/* most units in a semaphore */

#define __KGO_WAITERS_INIT(name) \
	{ .lock = __SPIN_LOCK_UNLOCKED(name.lock), .waiters = LIST_HEAD_INIT(name.waiters) }
#define __KGO_MUTEX_INIT(name) { .list = __KGO_WAITERS_INIT(name.list) }
#define __KGO_SEM_INIT(name, n) { .list = __KGO_WAITERS_INIT(name.list), .state = { (n) } }

#define DEFINE_KGO_MUTEX(name) struct kgo_mutex name = __KGO_MUTEX_INIT(name)
#define DEFINE_KGO_SEM(name, count) struct kgo_sem name = __KGO_SEM_INIT(name, count)
#define DEFINE_KGO_RWMUTEX(name) \
	struct kgo_rwmutex name = { .sem = __KGO_SEM_INIT(name.sem, KGO_SEM_MAX) }
#define DEFINE_KGO_COND(name) struct kgo_cond name = __KGO_WAITERS_INIT(name)
#define DEFINE_KGO_ONCE(name) struct kgo_once name = { .mutex = __KGO_MUTEX_INIT(name.mutex) }

/**
 * kgo_mutex_init() - initialise a mutex, unlocked
 * @mutex: the mutex
 *
 * Context: Any.
 */
void kgo_mutex_init(struct kgo_mutex *mutex);

/**
 * kgo_mutex_lock() - take a mutex
 * @mutex: the mutex
 * @deadline: when to give up
 *
 * Waiters are woken in order. A newcomer may get in first, but a waiter that
 * wakes to find so is handed the mutex by the next unlock, and cannot starve.
 *
 * Context: May park.
 * Return: 0 with the mutex held, -EDEADLK if the caller holds it, or -EIDRM.
 */
int __must_check kgo_mutex_lock(struct kgo_mutex *mutex, ktime_t deadline);

/**
 * kgo_mutex_try_lock() - take a mutex if that needs no wait
 * @mutex: the mutex
 *
 * Context: Process. Never parks.
 * Return: 0 with the mutex held, or -EAGAIN.
 */
int __must_check kgo_mutex_try_lock(struct kgo_mutex *mutex);

/**
 * kgo_mutex_unlock() - release a mutex
 * @mutex: the mutex
 *
 * For a lock that one goroutine takes and another releases, use a semaphore.
 *
 * Context: Process. Never parks.
 * Return: 0, or -EPERM if the caller does not hold it.
 */
int kgo_mutex_unlock(struct kgo_mutex *mutex);

/**
 * kgo_mutex_destroy() - fail a mutex's waiters, and wait for them to leave
 * @mutex: the mutex, which nobody but the caller may hold
 *
 * Context: May park, and cannot be cancelled.
 */
void kgo_mutex_destroy(struct kgo_mutex *mutex);

/**
 * kgo_rwmutex_init() - initialise a read-write mutex, unlocked
 * @rw: the mutex
 *
 * Context: Any.
 */
void kgo_rwmutex_init(struct kgo_rwmutex *rw);

/**
 * kgo_rwmutex_lock() - take a read-write mutex for writing
 * @rw: the mutex
 * @deadline: when to give up
 *
 * Readers and writers are served in order of arrival, so neither starves.
 *
 * Context: May park.
 * Return: 0 with the mutex held, -EDEADLK if the caller is its writer, or -EIDRM.
 */
int __must_check kgo_rwmutex_lock(struct kgo_rwmutex *rw, ktime_t deadline);

/**
 * kgo_rwmutex_try_lock() - take a read-write mutex for writing if that needs no wait
 * @rw: the mutex
 *
 * Context: Process. Never parks.
 * Return: 0 with the mutex held, or -EAGAIN.
 */
int __must_check kgo_rwmutex_try_lock(struct kgo_rwmutex *rw);

/**
 * kgo_rwmutex_unlock() - undo kgo_rwmutex_lock()
 * @rw: the mutex
 *
 * Context: Process. Never parks.
 * Return: 0, or -EPERM if the caller is not its writer.
 */
int kgo_rwmutex_unlock(struct kgo_rwmutex *rw);

/**
 * kgo_rwmutex_read_lock() - take a read-write mutex for reading
 * @rw: the mutex, which the caller must not hold: a writer may be waiting
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: as kgo_rwmutex_lock().
 */
int __must_check kgo_rwmutex_read_lock(struct kgo_rwmutex *rw, ktime_t deadline);

/**
 * kgo_rwmutex_try_read_lock() - take a read-write mutex for reading if that needs no wait
 * @rw: the mutex
 *
 * Context: Process. Never parks.
 * Return: 0 with the mutex held, or -EAGAIN.
 */
int __must_check kgo_rwmutex_try_read_lock(struct kgo_rwmutex *rw);

/**
 * kgo_rwmutex_read_unlock() - undo the caller's kgo_rwmutex_read_lock()
 * @rw: the mutex
 *
 * Context: Process. Never parks.
 * Return: 0, or -EPERM if it has no reader.
 */
int kgo_rwmutex_read_unlock(struct kgo_rwmutex *rw);

/**
 * kgo_rwmutex_destroy() - fail a read-write mutex's waiters, and wait for them to leave
 * @rw: the mutex, which nobody but the caller may hold
 *
 * Context: May park, and cannot be cancelled.
 */
void kgo_rwmutex_destroy(struct kgo_rwmutex *rw);

/**
 * kgo_sem_init() - initialise a semaphore
 * @sem: the semaphore
 * @count: the units that it starts with, at most %KGO_SEM_MAX
 *
 * Context: Any.
 */
void kgo_sem_init(struct kgo_sem *sem, unsigned int count);

/**
 * kgo_sem_acquire() - take units from a semaphore, all at once
 * @sem: the semaphore
 * @n: how many
 * @deadline: when to give up
 *
 * Waiters are served in order, so small requests cannot starve a large one.
 *
 * Context: May park.
 * Return: 0 with the units taken, -E2BIG past %KGO_SEM_MAX, or -EIDRM.
 */
int __must_check kgo_sem_acquire(struct kgo_sem *sem, unsigned int n, ktime_t deadline);

/**
 * kgo_sem_try_acquire() - take units from a semaphore if that needs no wait
 * @sem: the semaphore
 * @n: how many
 *
 * Context: Any but NMI. Never parks.
 * Return: 0 with the units taken, or -EAGAIN.
 */
int __must_check kgo_sem_try_acquire(struct kgo_sem *sem, unsigned int n);

/**
 * kgo_sem_release() - add units to a semaphore
 * @sem: the semaphore
 * @n: how many
 *
 * Context: Any but NMI. Never parks.
 * Return: 0, or -EOVERFLOW if it would hold more than %KGO_SEM_MAX.
 */
int kgo_sem_release(struct kgo_sem *sem, unsigned int n);

/**
 * kgo_sem_destroy() - fail a semaphore's waiters, and wait for them to leave
 * @sem: the semaphore
 *
 * Context: May park, and cannot be cancelled.
 */
void kgo_sem_destroy(struct kgo_sem *sem);

/**
 * kgo_cond_init() - initialise a condition
 * @cond: the condition
 *
 * Context: Any.
 */
void kgo_cond_init(struct kgo_cond *cond);

/**
 * kgo_cond_wait() - release a mutex, wait for a signal, and take the mutex again
 * @cond: the condition
 * @mutex: the mutex, which the caller holds
 * @deadline: when to give up
 *
 * A wait that times out or is cancelled uses up no signal, and still returns
 * with the mutex held.
 *
 * Context: May park.
 * Return: 0 if signalled. Without the mutex: -EPERM if the caller did not hold
 * it, or -EIDRM if either was destroyed.
 */
int __must_check kgo_cond_wait(struct kgo_cond *cond, struct kgo_mutex *mutex, ktime_t deadline);

/**
 * kgo_cond_signal() - wake the earliest of a condition's waiters, if it has any
 * @cond: the condition
 *
 * Context: Any but NMI. Never parks.
 */
void kgo_cond_signal(struct kgo_cond *cond);

/**
 * kgo_cond_broadcast() - wake all of a condition's waiters
 * @cond: the condition
 *
 * Context: Any but NMI. Never parks.
 */
void kgo_cond_broadcast(struct kgo_cond *cond);

/**
 * kgo_cond_destroy() - fail a condition's waiters
 * @cond: the condition
 *
 * Do this before destroying their mutex, which waits for all of them to return.
 *
 * Context: Any but NMI. Never parks.
 */
void kgo_cond_destroy(struct kgo_cond *cond);

/**
 * kgo_once_init() - initialise a once
 * @once: the once
 *
 * Context: Any.
 */
void kgo_once_init(struct kgo_once *once);

/**
 * kgo_once_do() - call a function unless that has been done, and wait until it has
 * @once: the once
 * @fn: the function, which may park
 * @arg: passed to @fn
 * @deadline: when to give up waiting for another caller
 *
 * Context: May park.
 * Return: what the one call returned, or an error as for kgo_mutex_lock().
 */
long kgo_once_do(struct kgo_once *once, long (*fn)(void *arg), void *arg, ktime_t deadline);

/**
 * kgo_once_destroy() - fail a once's waiters, and wait for them to leave
 * @once: the once, whose function is not running
 *
 * Context: May park, and cannot be cancelled.
 */
void kgo_once_destroy(struct kgo_once *once);

#endif /* _KGO_LOCK_H */
