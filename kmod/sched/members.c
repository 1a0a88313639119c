// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>

#include "sched/group.h"

#define MOVES_TO_SPREAD	64
#define NO_CPU		(-1)	/* as kgo_g.member_cpu: the first list */

static void list_init(struct kgo_member_list *list)
{
	spin_lock_init(&list->lock);
	INIT_LIST_HEAD(&list->gs);
}

void kgo_members_init(struct kgo_group *group)
{
	list_init(&group->members.first);
}

void kgo_members_free(struct kgo_group *group)
{
	if (group->members_by_cpu)
		free_percpu(group->members_by_cpu);
}

/* Any context. Without memory, the first list goes on serving. */
static noinline void spread(struct kgo_group *group)
{
	struct kgo_member_list __percpu *lists;
	int cpu;

	lists = alloc_percpu_gfp(struct kgo_member_list, GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);
	if (!lists)
		return;
	for_each_possible_cpu(cpu)
		list_init(per_cpu_ptr(lists, cpu));
	if (cmpxchg(&group->members_by_cpu, NULL, lists))
		free_percpu(lists);
}

void kgo_group_enlist(struct kgo_g *g)
{
	struct kgo_member_list __percpu *lists = READ_ONCE(g->group->members_by_cpu);
	struct kgo_members *members = &g->group->members;
	int cpu = raw_smp_processor_id();
	struct kgo_member_list *list = lists ? per_cpu_ptr(lists, cpu) : &members->first;
	bool contended = false;
	unsigned long flags;

	g->member_cpu = lists ? cpu : NO_CPU;
	g->extras |= KGO_G_ENLISTED;
	spin_lock_irqsave(&list->lock, flags);
	list_add_tail(&g->member, &list->gs);
	if (!lists && members->last_cpu != cpu) {
		members->last_cpu = cpu;
		contended = !(++members->moves % MOVES_TO_SPREAD);
	}
	spin_unlock_irqrestore(&list->lock, flags);
	if (contended)
		spread(g->group);
}

void kgo_group_delist(struct kgo_g *g)
{
	struct kgo_member_list *list = &g->group->members.first;

	if (g->member_cpu != NO_CPU)
		list = per_cpu_ptr(READ_ONCE(g->group->members_by_cpu), g->member_cpu);
	spin_lock_irq(&list->lock);
	list_del(&g->member);
	spin_unlock_irq(&list->lock);
}

/* Gs are put back one by one, so the lock can be dropped after each while others come and go. */
static void cancel_list(struct kgo_member_list *list)
{
	unsigned long flags;
	LIST_HEAD(todo);

	spin_lock_irqsave(&list->lock, flags);
	list_splice_init(&list->gs, &todo);
	while (!list_empty(&todo)) {
		struct kgo_g *g = list_first_entry(&todo, struct kgo_g, member);

		list_move_tail(&g->member, &list->gs);
		kgo_wait_cancel(g);
		spin_unlock_irqrestore(&list->lock, flags);
		spin_lock_irqsave(&list->lock, flags);
	}
	spin_unlock_irqrestore(&list->lock, flags);
}

/* After marking the group, and a full barrier: a G that joins too late for this sees the mark. */
void kgo_members_cancel(struct kgo_group *group)
{
	struct kgo_member_list __percpu *lists = READ_ONCE(group->members_by_cpu);
	int cpu;

	cancel_list(&group->members.first);
	if (lists)
		for_each_possible_cpu(cpu)
			cancel_list(per_cpu_ptr(lists, cpu));
}
