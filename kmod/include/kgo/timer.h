/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_TIMER_H
#define _KGO_TIMER_H

#include <linux/ktime.h>
#include <linux/types.h>

/**
 * DOC: Timers
 *
 * To sleep, use kgo_sleep(); to bound a wait, its deadline; and to run a
 * function later, &kgo_spawn_opts.start_at. A timer is for what remains: a
 * time that someone may move or call off, and regular ticks.
 *
 * A timer holds at most one tick, for kgo_timer_wait() or kgo_case_timer() to
 * take. A periodic one skips the ticks that fall due meanwhile, at no cost, and
 * keeps its phase.
 */

struct kgo_group;
struct kgo_timer;

/**
 * kgo_timer_make() - make a timer, which is stopped
 * @owner: the group that frees it on ending, or NULL if the caller will
 *
 * Context: Process. May sleep.
 * Return: the timer, or an ERR_PTR(): -ECANCELED if @owner has ended, or -ENOMEM.
 */
struct kgo_timer *kgo_timer_make(struct kgo_group *owner);

/**
 * kgo_timer_start() - start or reset a timer
 * @timer: the timer, in any state
 * @when: the time of its first tick
 * @period: nanoseconds between ticks, or 0 for only one
 *
 * Context: Any but NMI. Never parks.
 * Return: as kgo_timer_stop(), which it does first; or -EIDRM if it was freed.
 */
int kgo_timer_start(struct kgo_timer *timer, ktime_t when, u64 period);

/**
 * kgo_timer_stop() - stop a timer, and discard a tick that it holds
 * @timer: the timer, in any state
 *
 * Its waiters go on waiting, for it to be started again.
 *
 * Context: Any but NMI. Never parks.
 * Return: true if that called off a tick, due or not.
 */
bool kgo_timer_stop(struct kgo_timer *timer);

/**
 * kgo_timer_wait() - wait for a tick, and take it
 * @timer: the timer
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: 0, never before the tick's time; or -EIDRM if the timer is freed.
 */
int kgo_timer_wait(struct kgo_timer *timer, ktime_t deadline);

/**
 * kgo_timer_free() - end a timer now, whether or not a group owns it
 * @timer: the timer, or NULL or an ERR_PTR() to do nothing
 *
 * Those who are already waiting get -EIDRM. Any later call needs a reference.
 *
 * Context: Any but NMI. Never parks.
 */
void kgo_timer_free(struct kgo_timer *timer);

/**
 * kgo_timer_get() - keep a pointer to a timer usable after it is freed
 * @timer: the timer
 *
 * Freeing it again then does nothing.
 *
 * Context: Any.
 */
void kgo_timer_get(struct kgo_timer *timer);

/**
 * kgo_timer_put() - undo kgo_timer_get()
 * @timer: the timer
 *
 * Context: Any but NMI.
 */
void kgo_timer_put(struct kgo_timer *timer);

#endif /* _KGO_TIMER_H */
