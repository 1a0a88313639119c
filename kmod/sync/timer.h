/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_SYNC_TIMER_H
#define _KGO_SYNC_TIMER_H

#include "sync/chan.h"

/* The order of locks is @lock, the alarm's base, and then the channel's. */
struct kgo_timer {
	struct kgo_chan ticks;	/* has room for one; first, so that a timer is a channel */
	spinlock_t lock;	/* guards the rest; the alarm uses them only while it is started */
	struct kgo_runtime *rt;	/* NULL once the timer is freed */
	ktime_t when;		/* of the tick that is due next, or was last */
	u64 period;
	struct kgo_alarm alarm;
};

void kgo_timer_tick_taken(struct kgo_timer *timer);

#endif /* _KGO_SYNC_TIMER_H */
