/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_GOROUTINE_H
#define _KGO_GOROUTINE_H

#include <linux/bits.h>
#include <linux/ktime.h>
#include <linux/types.h>

/**
 * DOC: Safe points
 *
 * A call whose context is "May park" is a safe point: the goroutine can be
 * preempted there, and can come back on another thread and CPU. It must hold
 * no spinlock, RCU section, kmap or block plug, and no sleeping kernel lock
 * unless it has called kgo_lock_thread(). Every such call can return:
 *
 * * -ECANCELED: the goroutine or its group is cancelled.
 * * -ETIMEDOUT: it would have had to wait beyond its deadline.
 * * -EDEADLK: it was made in atomic context. This also logs a warning.
 * * -EINTR: the caller is an ordinary thread, which sleeps where a goroutine
 *   parks, and a signal is pending.
 *
 * A deadline is an absolute CLOCK_MONOTONIC time: see kgo_after().
 */

struct kgo_g;
struct kgo_group;

#define KGO_FOREVER	KTIME_MAX	/* the deadline that never comes */
#define KGO_NOW		((ktime_t)0)	/* the deadline that has passed */

#define KGO_ARG_MAX	64	/* largest argument that a spawn can copy */
#define KGO_SEGMENTS_MAX 1024	/* most stack segments of one goroutine */

/**
 * typedef kgo_fn_t - the body of a goroutine
 * @arg: what the spawner passed
 *
 * Return: the goroutine's result. A negative errno counts as a failure.
 */
typedef long (*kgo_fn_t)(void *arg);

/**
 * enum kgo_g_state - what a goroutine is doing
 * @KGO_G_IDLE: made, and not yet queued
 * @KGO_G_RUNNABLE: in a queue
 * @KGO_G_RUNNING: on an M that has a P
 * @KGO_G_SYSCALL: on an M that gave up its P to block
 * @KGO_G_WAITING: parked
 * @KGO_G_COPYSTACK: its compact stack is being saved
 * @KGO_G_DEAD: it has returned
 */
enum kgo_g_state {
	KGO_G_IDLE,
	KGO_G_RUNNABLE,
	KGO_G_RUNNING,
	KGO_G_SYSCALL,
	KGO_G_WAITING,
	KGO_G_COPYSTACK,
	KGO_G_DEAD,
};

/**
 * struct kgo_spawn_opts - how to spawn; all zeroes is kgo_spawn()
 * @compact: keep only the live part of the stack while parked. The goroutine
 *	promises that nobody uses a pointer into its stack during a safe point.
 *	Pointers passed to kgo's own calls are fine. Others may share the stack,
 *	and wait while this one's M sleeps on it; so any sleep that is long, or
 *	that another goroutine must end, has to go through kgo_call_blocking().
 * @arg_size: if not zero, the goroutine gets a pointer to its own copy of this
 *	many bytes of the argument. At most %KGO_ARG_MAX.
 * @start_at: if not zero, when to start. Until then the goroutine takes no
 *	stack, and cancellation ends it without running its body.
 * @handle: if set, receives a reference, to be dropped with kgo_g_put()
 */
struct kgo_spawn_opts {
	bool compact;
	size_t arg_size;
	ktime_t start_at;
	struct kgo_g **handle;
};

/**
 * kgo_after() - the deadline that is some time from now
 * @ns: nanoseconds; a sum too large to represent gives %KGO_FOREVER
 *
 * Context: Any.
 * Return: the deadline.
 */
ktime_t kgo_after(u64 ns);

/**
 * kgo_spawn() - start a goroutine
 * @group: its group, which also selects the runtime
 * @fn: its body, which runs exactly once if the spawn succeeds
 * @arg: passed to @fn
 *
 * Context: Any but NMI. Never parks.
 * Return: 0, -ECANCELED if @group is cancelled, -EAGAIN if it or the runtime
 * is at its limit, or -ENOMEM.
 */
int kgo_spawn(struct kgo_group *group, kgo_fn_t fn, void *arg);

/**
 * kgo_spawn_with() - kgo_spawn() with options
 * @group: its group
 * @fn: its body
 * @arg: passed to @fn, or copied for it
 * @opts: the options
 *
 * Context: Any but NMI. Never parks.
 * Return: as kgo_spawn(), or -E2BIG for too large an argument.
 */
int kgo_spawn_with(struct kgo_group *group, kgo_fn_t fn, void *arg,
		   const struct kgo_spawn_opts *opts);

/**
 * kgo_spawn_wait() - wait for room in a limited group, then spawn
 * @group: its group
 * @fn: its body
 * @arg: passed to @fn, or copied for it
 * @opts: the options, or NULL
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: as kgo_spawn_with(); -EAGAIN only at the runtime's limit.
 */
int kgo_spawn_wait(struct kgo_group *group, kgo_fn_t fn, void *arg,
		   const struct kgo_spawn_opts *opts, ktime_t deadline);

/**
 * kgo_self() - the calling goroutine
 *
 * Context: Any.
 * Return: the goroutine, with no new reference, or NULL outside one.
 */
struct kgo_g *kgo_self(void);

/**
 * kgo_g_get() - take a reference to a goroutine
 * @g: kgo_self(), or a goroutine that the caller has a reference to
 *
 * A reference stays usable after the goroutine, its group and its runtime end.
 *
 * Context: Any.
 * Return: @g.
 */
struct kgo_g *kgo_g_get(struct kgo_g *g);

/**
 * kgo_g_put() - drop a reference to a goroutine
 * @g: the goroutine
 *
 * Context: Any but NMI.
 */
void kgo_g_put(struct kgo_g *g);

/**
 * kgo_g_id() - a goroutine's id
 * @g: the goroutine
 *
 * Context: Any.
 * Return: a positive number that no other goroutine has had since kgo loaded.
 */
u64 kgo_g_id(const struct kgo_g *g);

/**
 * kgo_g_state() - what a goroutine was doing a moment ago
 * @g: the goroutine
 *
 * Context: Any.
 * Return: its state.
 */
enum kgo_g_state kgo_g_state(const struct kgo_g *g);

/**
 * kgo_join() - wait for a goroutine to return
 * @g: the goroutine; the caller keeps its reference
 * @result: if set, receives what its body returned
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: 0, or -EDEADLK if @g is the caller.
 */
int kgo_join(struct kgo_g *g, long *result, ktime_t deadline);

/**
 * kgo_cancel() - make one goroutine's safe points fail from now on
 * @g: the goroutine
 *
 * Context: Any but NMI. Never parks.
 */
void kgo_cancel(struct kgo_g *g);

/**
 * kgo_check() - a safe point and nothing more, for loops that compute
 *
 * Context: May park.
 * Return: 0 to carry on.
 */
int kgo_check(void);

/**
 * kgo_yield() - go to the back of the global queue
 *
 * Context: May park.
 * Return: 0 to carry on.
 */
int kgo_yield(void);

/**
 * kgo_park() - wait for the goroutine's permit, and use it up
 * @deadline: when to give up
 *
 * Context: May park. Goroutines only.
 * Return: 0 if it took the permit, or -EPERM outside a goroutine.
 */
int kgo_park(ktime_t deadline);

/**
 * kgo_unpark() - give a goroutine its permit; permits do not add up
 * @g: the goroutine
 *
 * What the caller wrote before is visible once kgo_park() returns 0.
 *
 * Context: Any but NMI. Never parks.
 */
void kgo_unpark(struct kgo_g *g);

/**
 * kgo_sleep_until() - wait for a time to come
 * @deadline: the time
 *
 * Context: May park.
 * Return: 0 once it has come, and never before.
 */
int kgo_sleep_until(ktime_t deadline);

/**
 * kgo_sleep() - wait for a duration
 * @ns: nanoseconds
 *
 * Context: May park.
 * Return: as kgo_sleep_until().
 */
static inline int kgo_sleep(u64 ns)
{
	return kgo_sleep_until(kgo_after(ns));
}

/**
 * kgo_shield() - hide cancellation from the caller until kgo_unshield()
 *
 * For clean-up that has to wait. Give those waits deadlines, since whoever
 * destroys the group waits for them. Nests; does nothing outside a goroutine.
 *
 * Context: Any. Never parks.
 */
void kgo_shield(void);

/**
 * kgo_unshield() - undo one kgo_shield()
 *
 * Context: Any. Never parks.
 */
void kgo_unshield(void);

/**
 * kgo_lock_thread() - keep the caller's M to itself until kgo_unlock_thread()
 *
 * The goroutine may then park while it holds a mutex or anything else that
 * belongs to a task. Nests; does nothing outside a goroutine.
 *
 * Context: Any. Never parks.
 */
void kgo_lock_thread(void);

/**
 * kgo_unlock_thread() - undo one kgo_lock_thread()
 *
 * Context: Any. Never parks.
 */
void kgo_unlock_thread(void);

/**
 * kgo_enter_blocking() - hand off the P before a call that is known to sleep
 *
 * Until kgo_exit_blocking() the caller is like an ordinary thread, for which
 * cancellation is a fatal signal: interruptible and killable sleeps end. Does
 * not nest; does nothing outside a goroutine.
 *
 * Context: Process. Never parks.
 */
void kgo_enter_blocking(void);

/**
 * kgo_exit_blocking() - get a P again after kgo_enter_blocking()
 *
 * Context: May park.
 * Return: as kgo_check().
 */
int kgo_exit_blocking(void);

/**
 * kgo_call_blocking() - call a function that is known to sleep
 * @fn: the function, which runs as between kgo_enter_blocking() and
 *	kgo_exit_blocking()
 * @arg: passed to @fn
 *
 * A compact goroutine runs @fn on the M's stack, so that those who share its
 * own stack are not held up. @fn must then use no pointer into that stack.
 *
 * Context: May park.
 * Return: what @fn returned, or a safe point's error if it was not called.
 */
long kgo_call_blocking(kgo_fn_t fn, void *arg);

/**
 * kgo_call_deep() - call a function with at least half a stack to spare
 * @fn: the function, typically one step of a recursion
 * @arg: passed to @fn
 *
 * Continues on a fresh stack segment when the current one is half used.
 *
 * Context: May sleep. Goroutines only.
 * Return: what @fn returned; or, without calling it, -EOVERFLOW past
 * %KGO_SEGMENTS_MAX segments, -ENOMEM, or -EPERM outside a goroutine.
 */
long kgo_call_deep(kgo_fn_t fn, void *arg);

#endif /* _KGO_GOROUTINE_H */
