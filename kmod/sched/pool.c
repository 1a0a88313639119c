// SPDX-License-Identifier: GPL-2.0
/* The slow paths of pool.h. Any context but NMI. */
#include <linux/minmax.h>

#include "sched/pool.h"

void kgo_depot_init(struct kgo_depot *depot, unsigned int chain_len)
{
	spin_lock_init(&depot->lock);
	depot->chain_len = chain_len;
}

static void depot_add_chain(struct kgo_depot *depot, struct kgo_pooled *chain, unsigned int len)
{
	unsigned long flags;

	if (!chain)
		return;
	chain->chain_len = len;
	spin_lock_irqsave(&depot->lock, flags);
	chain->next_chain = depot->chains;
	depot->chains = chain;
	WRITE_ONCE(depot->count, depot->count + len);
	spin_unlock_irqrestore(&depot->lock, flags);
}

/* Take the newest chain, or only its first object. */
static struct kgo_pooled *depot_take(struct kgo_depot *depot, bool whole_chain)
{
	struct kgo_pooled *chain;
	unsigned long flags;

	if (!READ_ONCE(depot->count))
		return NULL;
	spin_lock_irqsave(&depot->lock, flags);
	chain = depot->chains;
	if (chain) {
		depot->chains = chain->next_chain;
		if (!whole_chain && chain->next) {
			chain->next->chain_len = chain->chain_len - 1;
			chain->next->next_chain = depot->chains;
			depot->chains = chain->next;
			chain->chain_len = 1;
		}
		WRITE_ONCE(depot->count, depot->count - chain->chain_len);
		depot->unused = min(depot->unused, depot->count);
	}
	spin_unlock_irqrestore(&depot->lock, flags);
	return chain;
}

struct kgo_pooled *kgo_depot_get(struct kgo_depot *depot)
{
	return depot_take(depot, false);
}

void kgo_depot_put(struct kgo_depot *depot, struct kgo_pooled *object)
{
	object->next = NULL;
	depot_add_chain(depot, object, 1);
}

/* Returns how many objects nobody has needed since the last call. */
unsigned int kgo_depot_age(struct kgo_depot *depot)
{
	unsigned int unused;

	spin_lock_irq(&depot->lock);
	unused = depot->unused;
	depot->unused = depot->count;
	spin_unlock_irq(&depot->lock);
	return unused;
}

bool kgo_cache_refill(struct kgo_cache *cache, struct kgo_depot *depot)
{
	if (cache->full) {
		cache->head = cache->full;
		cache->count = depot->chain_len;
		cache->full = NULL;
		return true;
	}
	cache->head = depot_take(depot, true);
	cache->count = cache->head ? cache->head->chain_len : 0;
	return cache->head;
}

void kgo_cache_spill(struct kgo_cache *cache, struct kgo_depot *depot)
{
	depot_add_chain(depot, cache->full, depot->chain_len);
	cache->full = cache->head;
	cache->head = NULL;
	cache->count = 0;
}

void kgo_cache_drain(struct kgo_cache *cache, struct kgo_depot *depot)
{
	depot_add_chain(depot, cache->full, depot->chain_len);
	depot_add_chain(depot, cache->head, cache->count);
	*cache = (struct kgo_cache){};
}
