/* SPDX-License-Identifier: GPL-2.0 */
/* The beginning and end of a goroutine. */
#ifndef _KGO_SCHED_SPAWN_H
#define _KGO_SCHED_SPAWN_H

#include "sched/group.h"

/* kgo_spawn_wait() for a wrapper: dumps show @site as the spawner. */
int kgo_spawn_wait_from(struct kgo_group *group, kgo_fn_t fn, void *arg,
			const struct kgo_spawn_opts *opts, ktime_t deadline, unsigned long site);

/* The same for kgo_spawn_with(), of a compact goroutine with an argument of this size. */
#define KGO_COMPACT_ARG 40
int kgo_spawn_compact(struct kgo_group *group, kgo_fn_t fn, void *arg, unsigned long site);

bool kgo_g_start_time_came(struct kgo_g *g);
void kgo_g_finish(struct kgo_m *m, struct kgo_g *g);
unsigned long kgo_gs_free(struct kgo_runtime *rt, unsigned long count);
int kgo_gs_init(void);
void kgo_gs_exit(void);

struct kgo_g *kgo_g_alloc(struct kgo_runtime *rt, bool may_sleep);
bool kgo_g_grow_saved(struct kgo_g *g, size_t size);

/* False if @g was cancelled while it waited for its start time. */
static __always_inline bool kgo_g_may_start(struct kgo_g *g)
{
	return likely(!(g->extras & KGO_G_DELAYED)) || kgo_g_start_time_came(g);
}

#endif /* _KGO_SCHED_SPAWN_H */
