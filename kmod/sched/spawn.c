// SPDX-License-Identifier: GPL-2.0
/* Making goroutines, and queueing them for the first time. */
#include "sched/idle.h"
#include "sched/spawn.h"

#define IDS_PER_BATCH 256

static atomic64_t last_id;

static __always_inline u64 take_id(u64 *next_id, u64 *end_id)
{
	if (unlikely(*next_id == *end_id)) {
		*end_id = atomic64_add_return(IDS_PER_BATCH, &last_id) + 1;
		*next_id = *end_id - IDS_PER_BATCH;
	}
	return (*next_id)++;
}

/* Count a new G in @group. That keeps the group's runtime alive, too. */
static __always_inline int admit(struct kgo_group *group, struct kgo_g *spawner, bool has_room)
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

/* Turn a pooled G, or else a new one, into an admitted one. Only the latter can sleep. */
static __always_inline struct kgo_g *g_prepare(struct kgo_pooled *pooled, struct kgo_group *group,
					       kgo_fn_t fn, u64 id, bool compact,
					       unsigned long site, bool may_sleep)
{
	struct kgo_g *g = container_of(pooled, struct kgo_g, pooled);

	if (unlikely(!pooled)) {
		g = kgo_g_alloc(group->rt, may_sleep);
		if (IS_ERR(g)) {
			if (group->limit)
				kgo_group_give_room(group);
			kgo_group_drop(group);
			return g;
		}
	}
	g->group = group;
	g->fn = fn;
	g->id = id;
	g->signals = 0;
	g->extras = group->limit ? KGO_G_HAS_ROOM : 0;
	g->compact = compact;
	g->shields = 0;
	g->thread_locks = 0;
	g->locks_held = 0;
	g->spare_holds = 0;
	g->spawn_site = site;
	/* Pairs with kgo_g_is_live(): who sees it alive again sees its new group. */
	smp_store_release(&g->state, KGO_G_RUNNABLE);
	trace_kgo_spawn(g);
	return g;
}

static void queue_globally(struct kgo_runtime *rt, const struct kgo_g_list *list)
{
	/* Once queued, the Gs can finish and let the runtime be freed, but only through RCU. */
	preempt_disable();
	kgo_global_put_list(rt, list);
	kgo_wake(rt);
	preempt_enable();
}

static noinline void queue_one_globally(struct kgo_g *g)
{
	struct kgo_g_list list;

	kgo_g_list_init(&list);
	kgo_g_list_add(&list, g);
	queue_globally(g->rt, &list);
}

static __always_inline int spawn(struct kgo_group *group, kgo_fn_t fn, void *arg,
				 const struct kgo_spawn_opts *opts, bool has_room,
				 unsigned long site)
{
	struct kgo_runtime *rt = group->rt;
	struct kgo_pooled *pooled;
	struct kgo_g *g;
	struct kgo_p *p;
	int err;
	u64 id;

	p = kgo_current_p(rt);
	err = admit(group, p ? kgo_this_m()->hot.g : NULL, has_room);
	if (unlikely(err))
		return err;

	if (likely(p)) {
		pooled = kgo_cache_get(&p->dead_gs, &rt->dead_gs);
		id = take_id(&p->next_id, &p->end_id);
	} else {
		pooled = kgo_depot_get(&rt->dead_gs);
		id = atomic64_inc_return(&last_id);
	}
	g = g_prepare(pooled, group, fn, id, opts->compact, site, false);
	if (unlikely(!pooled)) {
		if (IS_ERR(g))
			return PTR_ERR(g);
		p = kgo_current_p(rt);
	}

	g->arg = opts->arg_size ? memcpy(g->local, arg, opts->arg_size) : arg;
	if (opts->handle)
		*opts->handle = kgo_g_get(g);

	if (opts->start_at) {
		kgo_wait_before_start(g, opts->start_at);
	} else if (likely(p)) {
		p->counters.spawns++;
		kgo_runq_put_next(p, g);
		kgo_wake(rt);
	} else {
		queue_one_globally(g);
	}
	return 0;
}

static const struct kgo_spawn_opts plain;

int kgo_spawn(struct kgo_group *group, kgo_fn_t fn, void *arg)
{
	return spawn(group, fn, arg, &plain, false, _RET_IP_);
}
EXPORT_SYMBOL_GPL(kgo_spawn);

static int spawn_with(struct kgo_group *group, kgo_fn_t fn, void *arg,
		      const struct kgo_spawn_opts *opts, bool has_room, unsigned long site)
{
	return spawn(group, fn, arg, opts, has_room, site);
}

int kgo_spawn_with(struct kgo_group *group, kgo_fn_t fn, void *arg,
		   const struct kgo_spawn_opts *opts)
{
	if (opts->arg_size > KGO_ARG_MAX)
		return -E2BIG;
	return spawn_with(group, fn, arg, opts, false, _RET_IP_);
}
EXPORT_SYMBOL_GPL(kgo_spawn_with);

int kgo_spawn_compact(struct kgo_group *group, kgo_fn_t fn, void *arg, unsigned long site)
{
	static const struct kgo_spawn_opts opts = { .compact = true, .arg_size = KGO_COMPACT_ARG };

	return spawn(group, fn, arg, &opts, false, site);
}

int kgo_group_wait_for_room(struct kgo_group *group, ktime_t deadline)
{
	return kgo_safe_point() ?: group->limit ? kgo_group_take_room(group, deadline) : 0;
}

int kgo_spawn_wait_from(struct kgo_group *group, kgo_fn_t fn, void *arg,
			const struct kgo_spawn_opts *opts, ktime_t deadline, unsigned long site)
{
	int err;

	opts = opts ?: &plain;
	if (opts->arg_size > KGO_ARG_MAX)
		return -E2BIG;

	/* The group may be destroyed while the caller is parked. */
	kgo_group_get(group);
	err = kgo_group_wait_for_room(group, deadline);
	/* If this finds the group cancelled, its room no longer matters. */
	if (!err)
		err = spawn_with(group, fn, arg, opts, true, site);
	kgo_group_put(group);
	return err;
}

int kgo_spawn_wait(struct kgo_group *group, kgo_fn_t fn, void *arg,
		   const struct kgo_spawn_opts *opts, ktime_t deadline)
{
	return kgo_spawn_wait_from(group, fn, arg, opts, deadline, _RET_IP_);
}
EXPORT_SYMBOL_GPL(kgo_spawn_wait);

void kgo_batch_begin(struct kgo_batch *batch, struct kgo_runtime *rt)
{
	*batch = (struct kgo_batch){ .rt = rt };
	kgo_g_list_init(&batch->spawned);
}

struct kgo_g *kgo_batch_spawn(struct kgo_batch *batch, struct kgo_group *group, kgo_fn_t fn,
			      bool compact, bool has_room)
{
	int err = admit(group, NULL, has_room);
	struct kgo_g *g;

	if (unlikely(err))
		return ERR_PTR(err);
	g = g_prepare(kgo_cache_get(&batch->cache, &batch->rt->dead_gs), group, fn,
		      take_id(&batch->next_id, &batch->end_id), compact, _RET_IP_, true);
	if (!IS_ERR(g)) {
		g->arg = g->local;
		kgo_g_list_add(&batch->spawned, g);
	}
	return g;
}

void kgo_batch_end(struct kgo_batch *batch)
{
	kgo_cache_drain(&batch->cache, &batch->rt->dead_gs);
	if (batch->spawned.count)
		queue_globally(batch->rt, &batch->spawned);
}
