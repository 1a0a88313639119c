/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The netpoller. No thread polls: a file sits on its kernel wait queues for
 * life, and their callback counts an event and readies a waiter.
 *
 * An operation notes the count, makes an attempt that cannot block, and parks
 * only if the count has not moved, so no event is missed. An event wakes one
 * waiter, and whoever gets anything but -EAGAIN wakes the next: a crowd costs
 * one fruitless attempt per event, whatever its size.
 */
#ifndef _KGO_IO_POLL_H
#define _KGO_IO_POLL_H

#include <linux/err.h>

#include "io/file.h"

/* From an attempt: like -EAGAIN, but no event is promised, so look again soon. */
#define KGO_POLL_UNANNOUNCED (-MAX_ERRNO - 1)

static inline bool kgo_has_passed(ktime_t deadline)
{
	return deadline != KGO_FOREVER && deadline <= ktime_get();
}

void kgo_poll_init(struct kgo_file *file);
void kgo_poll_attach(struct kgo_file *file);
void kgo_poll_detach(struct kgo_file *file);

/* Fail every wait on a file that has been marked closed. */
void kgo_poll_flush(struct kgo_file *file);

/* Mark a connection as draining, and tell those who wait for it to be readable. */
void kgo_poll_drain(struct kgo_file *file);

/* Tell readers of data that the kernel's file knows nothing of. */
void kgo_poll_announce_data(struct kgo_file *file);

/* Whether an attempt to READ or WRITE would get anything but -EAGAIN. For users. */
bool kgo_poll_ready(struct kgo_file *file, int dir);

int kgo_poll_wait(struct kgo_file *file, int dir, unsigned int seen, ktime_t deadline);
int kgo_poll_pause(struct kgo_file *file, int dir, ktime_t deadline);
void kgo_poll_wake_next(struct kgo_file *file, int dir);
int kgo_poll_crowded_safe_point(struct kgo_file *file, int dir);

/*
 * Call @attempt, as a user of @file, until it returns something other than
 * -EAGAIN or the wait fails. A safe point. The caller holds a reference.
 */
static __always_inline long kgo_poll_retry(struct kgo_file *file, int dir,
					   long (*attempt)(struct kgo_file *file, void *op),
					   void *op, ktime_t deadline)
{
	struct kgo_poll_side *side = &file->sides[dir];
	long ret = kgo_safe_point();
	unsigned int seen;

	while (likely(!ret)) {
		/* Pairs with the release in announce(): the attempt sees what was announced. */
		seen = smp_load_acquire(&side->events);
		if (unlikely(!kgo_file_enter(file)))
			return -EBADF;
		ret = attempt(file, op);
		kgo_file_leave(file);

		if (ret == -EAGAIN)
			ret = kgo_poll_wait(file, dir, seen, deadline);
		else if (unlikely(ret == KGO_POLL_UNANNOUNCED))
			ret = kgo_poll_pause(file, dir, deadline);
		else
			break;
		if (ret)
			return ret;
		if (likely(list_empty(&side->waiters)))
			ret = kgo_safe_point();
		else
			ret = kgo_poll_crowded_safe_point(file, dir);
	}
	if (unlikely(!list_empty(&side->waiters)))
		kgo_poll_wake_next(file, dir);
	return ret;
}

#endif /* _KGO_IO_POLL_H */
