/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The Gs of a group that cancellation may have to wake. A G joins when it first
 * waits and stays until it returns, so most spawns and parks take no lock.
 */
#ifndef _KGO_SCHED_MEMBERS_H
#define _KGO_SCHED_MEMBERS_H

#include "sched/g.h"

struct kgo_member_list {
	spinlock_t lock;	/* guards @gs */
	struct list_head gs;
};

/* One list does for most groups. One that several CPUs keep joining gets a list for each. */
struct kgo_members {
	struct kgo_member_list first;
	int last_cpu;		/* first.lock: that joined it */
	unsigned int moves;	/* first.lock: times that @last_cpu has changed */
};

void kgo_members_init(struct kgo_group *group);
void kgo_members_free(struct kgo_group *group);
void kgo_members_cancel(struct kgo_group *group);
void kgo_group_enlist(struct kgo_g *g);
void kgo_group_delist(struct kgo_g *g);

#endif /* _KGO_SCHED_MEMBERS_H */
