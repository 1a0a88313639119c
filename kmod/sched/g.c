// SPDX-License-Identifier: GPL-2.0
/* The goroutine as an object: its memory, its references, and its end. */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "sched/census.h"
#include "sched/owner.h"
#include "sched/spawn.h"

/* Most saved frames fall between two of kmalloc()'s sizes, 256 and 512. */
#define FRAMES_ABOVE	256
#define FRAMES_STEP	64

static const char *const frames_names[] = { "kgo_frames_320", "kgo_frames_384", "kgo_frames_448" };

static struct kmem_cache *g_cache __ro_after_init;
static struct kmem_cache *frames_caches[ARRAY_SIZE(frames_names)] __ro_after_init;

int __init kgo_gs_init(void)
{
	/* Replies and payloads are copied between user memory and these two fields. */
	g_cache = kmem_cache_create_usercopy("kgo_g", sizeof(struct kgo_g), 0,
					     SLAB_HWCACHE_ALIGN | SLAB_ACCOUNT,
					     offsetof(struct kgo_g, small_scratch),
					     offsetofend(struct kgo_g, local) -
					     offsetof(struct kgo_g, small_scratch), NULL);
	if (!g_cache)
		return -ENOMEM;
	for (int i = 0; i < ARRAY_SIZE(frames_caches); i++) {
		unsigned int size = FRAMES_ABOVE + (i + 1) * FRAMES_STEP;

		frames_caches[i] = kmem_cache_create(frames_names[i], size, 0, 0, NULL);
		if (!frames_caches[i]) {
			kgo_gs_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void kgo_gs_exit(void)
{
	for (int i = 0; i < ARRAY_SIZE(frames_caches); i++)
		kmem_cache_destroy(frames_caches[i]);
	kmem_cache_destroy(g_cache);
}

/* Replace @g->saved with room for @size bytes. May sleep. */
bool kgo_g_grow_saved(struct kgo_g *g, size_t size)
{
	size_t class = (size - FRAMES_ABOVE - 1) / FRAMES_STEP, room;
	gfp_t gfp = kgo_stack_gfp(g->rt);
	void *saved;

	if (size > FRAMES_ABOVE && class < ARRAY_SIZE(frames_caches)) {
		room = round_up(size, FRAMES_STEP);
		saved = kmem_cache_alloc(frames_caches[class], gfp);
	} else {
		room = kmalloc_size_roundup(size);
		saved = kmalloc(room, gfp);
	}
	if (!saved)
		return false;
	kfree(g->saved);
	g->saved = saved;
	g->saved_words = room / sizeof(long);
	return true;
}

/* A spawn is legal in any context, and without CONFIG_PREEMPT_COUNT none looks preemptible. */
static gfp_t spawn_gfp(const struct kgo_runtime *rt, bool may_sleep)
{
	if (may_sleep || (preemptible() && !rcu_preempt_depth() && task_is_running(current)))
		return GFP_KERNEL;
	/* A cgroup lets GFP_ATOMIC past its limit. */
	return rt->owner.memcg ? GFP_NOWAIT : GFP_ATOMIC;
}

/* Pooled Gs are kept in the state that this sets up. @may_sleep if the caller knows so. */
noinline struct kgo_g *kgo_g_alloc(struct kgo_runtime *rt, bool may_sleep)
{
	struct mem_cgroup *old_memcg;
	struct kgo_g *g;

	if (!atomic_add_unless(&rt->nr_gs, 1, rt->max_goroutines))
		return ERR_PTR(-EAGAIN);

	old_memcg = set_active_memcg(rt->owner.memcg);
	g = kmem_cache_zalloc(g_cache, spawn_gfp(rt, may_sleep) | __GFP_NOWARN);
	set_active_memcg(old_memcg);
	if (!g) {
		atomic_dec(&rt->nr_gs);
		return ERR_PTR(-ENOMEM);
	}
	g->rt = rt;
	refcount_set(&g->refs, 1);
	spin_lock_init(&g->lock);
	INIT_LIST_HEAD(&g->joiners);
	g->wait.waiter.wait = &g->wait;
	kgo_deadline_init(g);
	kgo_census_add(g);
	return g;
}

/* Free up to @count dead Gs from the depot, and return how many. */
unsigned long kgo_gs_free(struct kgo_runtime *rt, unsigned long count)
{
	struct kgo_pooled *pooled;
	unsigned long freed;

	for (freed = 0; freed < count && (pooled = kgo_depot_get(&rt->dead_gs)); freed++) {
		struct kgo_g *g = container_of(pooled, struct kgo_g, pooled);

		kgo_census_remove(g);
		kmem_cache_free(g_cache, g);
		atomic_dec(&rt->nr_gs);
		cond_resched();
	}
	return freed;
}

void *kgo_scratch_grow(struct kgo_g *g, size_t size)
{
	void *scratch = size <= INT_MAX ? kvmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN) : NULL;

	if (scratch) {
		kvfree(g->scratch);
		g->scratch = scratch;
		g->scratch_size = size;
		g->extras |= KGO_G_SCRATCH;
	}
	return scratch;
}

static void drop_extras(struct kgo_g *g)
{
	if (g->extras & KGO_G_ALARMED)
		kgo_deadline_stop(g);
	if (g->extras & KGO_G_ENLISTED)
		kgo_group_delist(g);
	if (g->extras & KGO_G_HAS_ROOM)
		kgo_group_give_room(g->group);
	if (g->extras & KGO_G_SCRATCH) {
		kvfree(g->scratch);
		g->scratch = NULL;
		g->scratch_size = 0;
	}
}

/* Tell those with references that @g is dead. Returns false if they keep it. */
static noinline bool announce_death(struct kgo_g *g)
{
	struct kgo_runtime *rt = g->rt;

	spin_lock_irq(&g->lock);
	kgo_set_state(g, KGO_G_DEAD);
	spin_unlock_irq(&g->lock);
	kgo_waiters_flush(&g->joiners, &g->lock, 0);

	kgo_census_remove(g);
	if (refcount_dec_and_test(&g->refs)) {
		refcount_set(&g->refs, 1);
		kgo_census_add(g);
		return true;
	}
	atomic_dec(&rt->nr_gs);
	return false;
}

static __always_inline void report_failure(struct kgo_g *g, long result)
{
	if (IS_ERR_VALUE(result) && !(result == -ECANCELED && kgo_g_cancelled(g)))
		kgo_group_fail(g->group, result);
}

void kgo_g_conclude(struct kgo_g *g, long result)
{
	report_failure(g, result);
	if (g->extras & KGO_G_HAS_ROOM) {
		g->extras &= ~KGO_G_HAS_ROOM;
		kgo_group_give_room(g->group);
	}
}

/* The part of kgo_g_finish() that few short goroutines need. Returns false if @g is kept. */
bool kgo_g_wind_up(struct kgo_g *g)
{
	report_failure(g, g->result);
	drop_extras(g);
	return kgo_g_is_unshared(g) || announce_death(g);
}

int kgo_join(struct kgo_g *g, long *result, ktime_t deadline)
{
	int err = kgo_safe_point();
	unsigned long flags;

	if (err)
		return err;
	if (g == kgo_self())
		return -EDEADLK;

	spin_lock_irqsave(&g->lock, flags);
	if (READ_ONCE(g->state) == KGO_G_DEAD)
		spin_unlock_irqrestore(&g->lock, flags);
	else
		err = kgo_wait_on(&g->joiners, &g->lock, flags, NULL, KGO_WAIT_JOIN, deadline);
	if (!err && result)
		*result = g->result;
	return err;
}
EXPORT_SYMBOL_GPL(kgo_join);

struct kgo_g *kgo_self(void)
{
	const struct kgo_m *m = kgo_current_m();

	return m && in_task() ? m->hot.g ?: m->blocked_g : NULL;
}
EXPORT_SYMBOL_GPL(kgo_self);

struct kgo_g *kgo_g_get(struct kgo_g *g)
{
	refcount_inc(&g->refs);
	return g;
}
EXPORT_SYMBOL_GPL(kgo_g_get);

/* A live G has a reference to itself, so the last one here is to a dead G. */
void kgo_g_put(struct kgo_g *g)
{
	if (refcount_dec_and_test(&g->refs))
		kmem_cache_free(g_cache, g);
}
EXPORT_SYMBOL_GPL(kgo_g_put);

u64 kgo_g_id(const struct kgo_g *g)
{
	return g->id;
}
EXPORT_SYMBOL_GPL(kgo_g_id);

enum kgo_g_state kgo_g_state(const struct kgo_g *g)
{
	return READ_ONCE(g->copying) ? KGO_G_COPYSTACK : READ_ONCE(g->state);
}
EXPORT_SYMBOL_GPL(kgo_g_state);
