/* SPDX-License-Identifier: GPL-2.0 */
/* The deadlines of a goroutine's waits. */
#ifndef _KGO_SCHED_DEADLINE_H
#define _KGO_SCHED_DEADLINE_H

#include "sched/g.h"

void kgo_deadline_init(struct kgo_g *g);
void kgo_deadline_stop(struct kgo_g *g);
int kgo_deadline_park(struct kgo_g *g, ktime_t deadline);

void kgo_deadline_delay_start(struct kgo_g *g, ktime_t start_at);
bool kgo_deadline_start_came(struct kgo_g *g);

#endif /* _KGO_SCHED_DEADLINE_H */
