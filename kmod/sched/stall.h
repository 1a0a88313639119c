/* SPDX-License-Identifier: GPL-2.0 */
/* Noticing that something has made no progress for a while. */
#ifndef _KGO_SCHED_STALL_H
#define _KGO_SCHED_STALL_H

#include "sched/sched.h"

/* Who is told. Each call comes again when its stall has lasted twice as long. */
struct kgo_stall_ops {
	/* With rt->lock held and the M on a CPU. */
	void (*no_safe_point)(const struct kgo_m *m, unsigned int seconds);
	/* From whoever is ending the group. May sleep. */
	void (*group_held_up)(struct kgo_group *group, unsigned int seconds);
	/* May sleep. */
	void (*all_ms_blocked)(struct kgo_runtime *rt, unsigned int seconds);
};

/* NULL for nobody. Calls that have begun may still be running when this returns. */
void kgo_stall_set_ops(const struct kgo_stall_ops *ops);

void kgo_stall_init(struct kgo_runtime *rt);
void kgo_stall_watch_p(struct kgo_p *p, bool progressed);
void kgo_stall_watch_m(struct kgo_m *m);
void kgo_stall_watch_cap(struct kgo_runtime *rt);
void kgo_stall_wait_empty(struct kgo_group *group);

#endif /* _KGO_SCHED_STALL_H */
