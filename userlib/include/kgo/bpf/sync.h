/* SPDX-License-Identifier: MIT */
/* Part of <kgo/bpf.h>: channels, timers, select and locks. Each lasts until kgo_close(). */
#ifndef KGO_BPF_SYNC_H
#define KGO_BPF_SYNC_H

#include <kgo/bpf/base.h>

/* An element that is not of the channel's size gets -EMSGSIZE. */
#define kgo_chan_make(type, capacity) __kgo_do(CHAN_MAKE, .len = sizeof(type), .arg = (capacity))

/* A copy of @value, since the verifier passes only writable memory to a kfunc. */
#define __kgo_elem(value) (void *)(typeof(value)[1]){ value }, sizeof(value)

/* These return 0; or -EPIPE once it is closed and, for a receive, drained. */
#define kgo_chan_send(chan, value, deadline) kgo_bpf_chan_send(chan, __kgo_elem(value), deadline)
#define kgo_chan_recv(chan, ptr, deadline)   kgo_bpf_chan_recv(chan, ptr, sizeof(*(ptr)), deadline)

/* The same, or -EAGAIN in place of a wait. */
#define kgo_chan_try_send(chan, value)	kgo_bpf_chan_try(chan, __kgo_elem(value), true)
#define kgo_chan_try_recv(chan, ptr)	kgo_bpf_chan_try(chan, ptr, sizeof(*(ptr)), false)

/* Say that nothing more will be sent. The handle stays open. */
__kgo_inline long kgo_chan_close(kgo_handle chan)
{
	return __kgo_do(CHAN_CLOSE, .handle = chan);
}

__kgo_inline long kgo_chan_len(kgo_handle chan)
{
	return __kgo_do(CHAN_LEN, .handle = chan);
}

__kgo_inline kgo_handle kgo_timer_make(void)
{
	return __kgo_do(TIMER_MAKE);
}

/* With a @period of 0 there is one tick. These two return whether they called a tick off. */
__kgo_inline long kgo_timer_start(kgo_handle timer, __s64 when, __u64 period)
{
	return kgo_bpf_timer_start(timer, when, period);
}

__kgo_inline long kgo_timer_stop(kgo_handle timer)
{
	return kgo_bpf_timer_stop(timer);
}

__kgo_inline long kgo_timer_wait(kgo_handle timer, __s64 deadline)
{
	return __kgo_op(deadline, (__s64 *)NULL, TIMER_WAIT, .handle = timer);
}

struct kgo_case {
	__u64 kind;
	kgo_handle handle;	/* 0 turns the case off */
	void *elem;
	__u64 size;
};

#define kgo_case_send(chan, value)	{ KGO_ON_SEND, chan, __kgo_elem(value) }
#define kgo_case_recv(chan, ptr)	{ KGO_ON_RECV, chan, ptr, sizeof(*(ptr)) }
#define kgo_case_timer(timer)		{ KGO_ON_TIMER, timer, NULL, 0 }
#define kgo_case_cancelled(group)	{ KGO_ON_CANCELLED, group, NULL, 0 }
#define kgo_case_finished(group)	{ KGO_ON_FINISHED, group, NULL, 0 }
#define kgo_case_readable(file)		{ KGO_ON_READABLE, file, NULL, 0 }
#define kgo_case_writable(file)		{ KGO_ON_WRITABLE, file, NULL, 0 }

/*
 * Unrolled, so that no case is left in memory and every size is a constant. A plain
 * "#pragma unroll" would be spent before inlining, where the count is not yet known.
 */
__kgo_inline long __kgo_select_cases(const struct kgo_case *cases, int count, bool ordered,
				     bool nowait, int *status, __s64 deadline)
{
	int chosen, err = 0;

#pragma clang loop unroll(full)
	for (int i = 0; i < count; i++)
		kgo_bpf_select_add(cases[i].kind, cases[i].handle, cases[i].elem ?: &err,
				   cases[i].size);
	chosen = kgo_bpf_select(ordered, nowait, deadline, &err);
#pragma clang loop unroll(full)
	for (int i = 0; i < count; i++) {
		/* Or the calls would be merged into one, whose size is not a constant. */
		barrier_var(chosen);
		if (chosen == i && cases[i].kind == KGO_ON_RECV)
			kgo_bpf_select_take(cases[i].elem, cases[i].size);
	}

	if (!status)
		return err ?: chosen;
	*status = err;
	return chosen;
}

#define __kgo_select(ordered, nowait, status, deadline, ...)				\
	__kgo_select_cases((struct kgo_case[]){ __VA_ARGS__ },				\
			   sizeof((struct kgo_case[]){ __VA_ARGS__ }) / sizeof(struct kgo_case), \
			   ordered, nowait, status, deadline)

/*
 * Perform one of the cases, and return its position. *@status gets 0 or that case's
 * error, such as -EPIPE; if @status is NULL, the error is returned instead. The
 * first form chooses uniformly among ready cases, and the second the earliest. The
 * third returns -EAGAIN in place of a wait. The stack has room for a few dozen cases;
 * for more, call kgo_bpf_select_add() in a loop.
 */
#define kgo_select(status, deadline, ...) __kgo_select(false, false, status, deadline, __VA_ARGS__)
#define kgo_select_ordered(status, deadline, ...) \
	__kgo_select(true, false, status, deadline, __VA_ARGS__)
#define kgo_try_select(status, ...) __kgo_select(false, true, status, KGO_NOW, __VA_ARGS__)

/*
 * A goroutine may park while it holds a lock, and unlocks what it still holds when it
 * returns. Holding more than KGO_BPF_HELD_MAX gets -ENOLCK, and unlocking what it does
 * not hold -EPERM. The try forms return -EAGAIN in place of a wait.
 */
#define kgo_mutex_make()		kgo_bpf_lock_make(KGO_LOCK_MUTEX, 0)
#define kgo_mutex_lock(mutex, deadline)	kgo_bpf_lock(mutex, KGO_LOCK_MUTEX, 0, false, deadline)
#define kgo_mutex_try_lock(mutex)	kgo_bpf_lock(mutex, KGO_LOCK_MUTEX, 0, true, KGO_NOW)
#define kgo_mutex_unlock(mutex)		kgo_bpf_unlock(mutex, KGO_LOCK_MUTEX, 0)

#define kgo_rwmutex_make()			kgo_bpf_lock_make(KGO_LOCK_WRITE, 0)
#define kgo_rwmutex_lock(rw, deadline)		kgo_bpf_lock(rw, KGO_LOCK_WRITE, 0, false, deadline)
#define kgo_rwmutex_try_lock(rw)		kgo_bpf_lock(rw, KGO_LOCK_WRITE, 0, true, KGO_NOW)
#define kgo_rwmutex_unlock(rw)			kgo_bpf_unlock(rw, KGO_LOCK_WRITE, 0)
#define kgo_rwmutex_read_lock(rw, deadline)	kgo_bpf_lock(rw, KGO_LOCK_READ, 0, false, deadline)
#define kgo_rwmutex_try_read_lock(rw)		kgo_bpf_lock(rw, KGO_LOCK_READ, 0, true, KGO_NOW)
#define kgo_rwmutex_read_unlock(rw)		kgo_bpf_unlock(rw, KGO_LOCK_READ, 0)

/* A semaphore's units belong to nobody, so they are not released on return. */
#define kgo_sem_make(count)			kgo_bpf_lock_make(KGO_LOCK_SEM, count)
#define kgo_sem_acquire(sem, n, deadline)	kgo_bpf_lock(sem, KGO_LOCK_SEM, n, false, deadline)
#define kgo_sem_try_acquire(sem, n)		kgo_bpf_lock(sem, KGO_LOCK_SEM, n, true, KGO_NOW)
#define kgo_sem_release(sem, n)			kgo_bpf_unlock(sem, KGO_LOCK_SEM, n)

#endif /* KGO_BPF_SYNC_H */
