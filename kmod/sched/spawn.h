/* SPDX-License-Identifier: GPL-2.0 */
/* The beginning and end of a goroutine. */
#ifndef _KGO_SCHED_SPAWN_H
#define _KGO_SCHED_SPAWN_H

#include "sched/deadline.h"
#include "sched/group.h"
#include "sched/idle.h"

#define KGO_IDS_PER_BATCH 256

extern atomic64_t kgo_last_id;

/* kgo_spawn_wait() for a wrapper: dumps show @site as the spawner. */
int kgo_spawn_wait_from(struct kgo_group *group, kgo_fn_t fn, void *arg,
			const struct kgo_spawn_opts *opts, ktime_t deadline, unsigned long site);
void kgo_spawn_globally(struct kgo_g *g);

bool kgo_g_wind_up(struct kgo_g *g);
unsigned long kgo_gs_free(struct kgo_runtime *rt, unsigned long count);
int kgo_gs_init(void);
void kgo_gs_exit(void);

struct kgo_g *kgo_g_alloc(struct kgo_runtime *rt, bool may_sleep);
bool kgo_g_grow_saved(struct kgo_g *g, size_t size);

static __always_inline u64 kgo_take_id(u64 *next_id, u64 *end_id)
{
	if (unlikely(*next_id == *end_id)) {
		*end_id = atomic64_add_return(KGO_IDS_PER_BATCH, &kgo_last_id) + 1;
		*next_id = *end_id - KGO_IDS_PER_BATCH;
	}
	return (*next_id)++;
}

/* Count a new G in @group. That keeps the group's runtime alive, too. */
static __always_inline int kgo_spawn_admit(struct kgo_group *group, struct kgo_g *spawner,
					   bool has_room)
{
	int err = 0;

	if (spawner && spawner->group == group)
		kgo_group_hold_own(spawner);
	else
		kgo_group_hold(group);
	if (unlikely(READ_ONCE(group->cancelled)))
		err = -ECANCELED;
	else if (unlikely(group->limit) && !has_room)
		err = kgo_group_take_room(group, KGO_NOW);
	if (likely(!err))
		return 0;
	kgo_group_drop(group);
	return err == -ETIMEDOUT ? -EAGAIN : err;
}

/* A new G for an admitted spawn; or an ERR_PTR(), with the admission undone. */
struct kgo_g *kgo_spawn_alloc(struct kgo_group *group, bool may_sleep);

static __always_inline void kgo_g_prepare(struct kgo_g *g, struct kgo_group *group, kgo_fn_t fn,
					  u64 id, bool compact, unsigned long site)
{
	g->group = group;
	g->fn = fn;
	g->id = id;
	g->signals = 0;
	g->extras = 0;
	if (unlikely(group->limit))
		g->extras = KGO_G_HAS_ROOM;
	g->compact = compact;
	g->shields = 0;
	g->thread_locks = 0;
	g->locks_held = 0;
	g->spare_holds = 0;
	g->spawn_site = site;
	/* Pairs with kgo_g_is_live(): who sees it alive again sees its new group. */
	smp_store_release(&g->state, KGO_G_RUNNABLE);
	trace_kgo_spawn(g);
}

/* A spawn that is under way. */
struct kgo_spawn {
	struct kgo_p *p;	/* the caller's, or NULL */
	struct kgo_g *g;
};

/* After kgo_spawn_admit(), make a G for the caller to give an argument. May change the P. */
static __always_inline int kgo_spawn_begin(struct kgo_spawn *spawn, struct kgo_group *group,
					   kgo_fn_t fn, bool compact, unsigned long site)
{
	struct kgo_runtime *rt = group->rt;
	struct kgo_p *p = spawn->p;
	struct kgo_pooled *pooled;
	u64 id;

	if (likely(p)) {
		pooled = kgo_cache_get(&p->dead_gs, &rt->dead_gs);
		id = kgo_take_id(&p->next_id, &p->end_id);
	} else {
		pooled = kgo_depot_get(&rt->dead_gs);
		id = atomic64_inc_return(&kgo_last_id);
	}
	if (likely(pooled)) {
		spawn->g = container_of(pooled, struct kgo_g, pooled);
	} else {
		spawn->g = kgo_spawn_alloc(group, false);
		if (IS_ERR(spawn->g))
			return PTR_ERR(spawn->g);
		spawn->p = kgo_current_p(rt);
	}
	kgo_g_prepare(spawn->g, group, fn, id, compact, site);
	return 0;
}

static __always_inline void kgo_spawn_end(const struct kgo_spawn *spawn)
{
	if (unlikely(!spawn->p))
		return kgo_spawn_globally(spawn->g);
	spawn->p->counters.spawns++;
	kgo_run_next(spawn->p, spawn->g);
}

/* False if @g was cancelled while it waited for its start time. */
static __always_inline bool kgo_g_may_start(struct kgo_g *g)
{
	return likely(!(g->extras & KGO_G_DELAYED)) || kgo_deadline_start_came(g);
}

/* Whether nobody else has the calling goroutine @g, or can get it. */
static __always_inline bool kgo_g_is_unshared(const struct kgo_g *g)
{
	/* Pairs with kgo_g_put(). */
	return atomic_read_acquire(&g->refs.refs) == 1;
}

/* Once @g has returned and has no stack. Its holds on its group pass to the caller. May sleep. */
static __always_inline void kgo_g_finish(struct kgo_m *m, struct kgo_g *g)
{
	struct kgo_p *p;

	if ((IS_ERR_VALUE(g->result) || unlikely(g->extras || !kgo_g_is_unshared(g))) &&
	    !kgo_g_wind_up(g))
		return;
	kgo_set_state(g, KGO_G_DEAD);
	/* Pairs with still_is() in debug/snapshot.c: it is dead before it is reused. */
	smp_wmb();
	p = READ_ONCE(m->p);
	if (likely(p))
		kgo_cache_put(&p->dead_gs, &m->rt->dead_gs, &g->pooled);
	else
		kgo_depot_put(&m->rt->dead_gs, &g->pooled);
}

#endif /* _KGO_SCHED_SPAWN_H */
