// SPDX-License-Identifier: GPL-2.0
/* Making goroutines, and queueing them for the first time. */
#include "sched/spawn.h"

atomic64_t kgo_last_id;

struct kgo_g *kgo_spawn_alloc(struct kgo_group *group, bool may_sleep)
{
	struct kgo_g *g = kgo_g_alloc(group->rt, may_sleep);

	if (IS_ERR(g)) {
		if (group->limit)
			kgo_group_give_room(group);
		kgo_group_drop(group);
	}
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

void kgo_spawn_globally(struct kgo_g *g)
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
	struct kgo_spawn new = { kgo_current_p(group->rt) };
	struct kgo_g *g;
	int err;

	err = kgo_spawn_admit(group, new.p ? kgo_this_m()->hot.g : NULL, has_room) ?:
	      kgo_spawn_begin(&new, group, fn, opts->compact, site);
	if (unlikely(err))
		return err;

	g = new.g;
	g->arg = opts->arg_size ? memcpy(g->local, arg, opts->arg_size) : arg;
	if (opts->handle)
		*opts->handle = kgo_g_get(g);
	if (opts->start_at)
		kgo_deadline_delay_start(g, opts->start_at);
	else
		kgo_spawn_end(&new);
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
	int err = kgo_spawn_admit(group, NULL, has_room);
	struct kgo_pooled *pooled;
	struct kgo_g *g;

	if (unlikely(err))
		return ERR_PTR(err);

	pooled = kgo_cache_get(&batch->cache, &batch->rt->dead_gs);
	g = pooled ? container_of(pooled, struct kgo_g, pooled) : kgo_spawn_alloc(group, true);
	if (!pooled && IS_ERR(g))
		return g;
	kgo_g_prepare(g, group, fn, kgo_take_id(&batch->next_id, &batch->end_id), compact,
		      _RET_IP_);
	g->arg = g->local;
	kgo_g_list_add(&batch->spawned, g);
	return g;
}

void kgo_batch_flush(struct kgo_batch *batch)
{
	if (batch->spawned.count)
		queue_globally(batch->rt, &batch->spawned);
	kgo_g_list_init(&batch->spawned);
}

void kgo_batch_end(struct kgo_batch *batch)
{
	kgo_cache_drain(&batch->cache, &batch->rt->dead_gs);
	kgo_batch_flush(batch);
}
