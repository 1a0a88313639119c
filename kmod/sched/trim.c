// SPDX-License-Identifier: GPL-2.0
/* Giving back what is not used: after a while, and at once when memory is short. */
#include "compat.h"
#include "sched/spawn.h"
#include "sched/stack.h"

#define TRIM_PERIOD HZ

static struct shrinker *shrinker __ro_after_init;

/* Move what idle Ps and unused homes hold to the depots. */
static void drain_ps(struct kgo_runtime *rt)
{
	for (unsigned int i = 0; i < rt->nr_ps; i++) {
		struct kgo_p *p = rt->p_by_index[i];

		kgo_homes_trim(p);
		spin_lock_irq(&rt->lock);
		if (!p->m) {
			kgo_cache_drain(&p->dead_gs, &rt->dead_gs);
			kgo_cache_drain(&p->stacks, &rt->stacks);
		}
		spin_unlock_irq(&rt->lock);
	}
}

static unsigned long pooled(const struct kgo_runtime *rt)
{
	return READ_ONCE(rt->dead_gs.count) + READ_ONCE(rt->stacks.count);
}

static void trim_work(struct work_struct *work)
{
	struct kgo_runtime *rt = container_of(work, struct kgo_runtime, trim_work.work);
	bool spare_ms;

	drain_ps(rt);
	kgo_gs_free(rt, kgo_depot_age(&rt->dead_gs));
	kgo_stacks_free(rt, kgo_depot_age(&rt->stacks));
	spare_ms = kgo_ms_trim(rt);

	spin_lock_irq(&rt->lock);
	if (rt->sysmon_on || spare_ms || pooled(rt))
		kgo_trim_later(rt);
	spin_unlock_irq(&rt->lock);
}

void kgo_trim_later(struct kgo_runtime *rt)
{
	lockdep_assert_held(&rt->lock);
	if (!rt->exiting)
		queue_delayed_work(kgo_freezable_workqueue, &rt->trim_work, TRIM_PERIOD);
}

void kgo_trim_init(struct kgo_runtime *rt)
{
	INIT_DELAYED_WORK(&rt->trim_work, trim_work);
}

/* Once the Ms are gone. */
void kgo_trim_all(struct kgo_runtime *rt)
{
	drain_ps(rt);
	kgo_gs_free(rt, ULONG_MAX);
	kgo_stacks_free(rt, ULONG_MAX);
	WARN_ON_ONCE(atomic_read(&rt->nr_gs) || atomic_read(&rt->nr_stacks));
}

static unsigned long shrink_count(struct shrinker *unused, struct shrink_control *control)
{
	struct kgo_runtime *rt;
	unsigned long count = 0;

	if (!mutex_trylock(&kgo_runtimes_lock))
		return 0;
	list_for_each_entry(rt, &kgo_runtimes, node)
		count += pooled(rt);
	mutex_unlock(&kgo_runtimes_lock);
	return count;
}

static unsigned long shrink_scan(struct shrinker *unused, struct shrink_control *control)
{
	struct kgo_runtime *rt;
	unsigned long freed = 0;

	if (!mutex_trylock(&kgo_runtimes_lock))
		return SHRINK_STOP;
	list_for_each_entry(rt, &kgo_runtimes, node) {
		/* Stacks are far the larger, so find them all before freeing any G. */
		if (READ_ONCE(rt->stacks.count) < control->nr_to_scan)
			drain_ps(rt);
		freed += kgo_stacks_free(rt, control->nr_to_scan - freed);
		freed += kgo_gs_free(rt, control->nr_to_scan - freed);
	}
	mutex_unlock(&kgo_runtimes_lock);
	return freed ?: SHRINK_STOP;
}

int __init kgo_shrinker_init(void)
{
	shrinker = kgo_shrinker_create(shrink_count, shrink_scan);
	return shrinker ? 0 : -ENOMEM;
}

void kgo_shrinker_exit(void)
{
	kgo_shrinker_destroy(shrinker);
}
