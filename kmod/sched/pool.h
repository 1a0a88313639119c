/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pools of unused objects. Each P has a cache that needs no lock, and trades
 * whole chains with its runtime's depot, in constant time.
 */
#ifndef _KGO_SCHED_POOL_H
#define _KGO_SCHED_POOL_H

#include <linux/spinlock.h>
#include <linux/types.h>

struct kgo_pooled {
	struct kgo_pooled *next;
	/* Only for the head of a chain in a depot: */
	struct kgo_pooled *next_chain;
	unsigned int chain_len;
};

struct kgo_depot {
	spinlock_t lock;		/* guards the next three */
	struct kgo_pooled *chains;
	unsigned int count;		/* objects in all chains */
	unsigned int unused;		/* lowest @count since kgo_depot_age() */
	unsigned int chain_len;		/* of a full chain; constant */
};

/* Private to its user. Two chains, so that working at a chain's edge takes no lock. */
struct kgo_cache {
	struct kgo_pooled *head;
	struct kgo_pooled *full;
	unsigned int count;		/* objects at @head */
};

void kgo_depot_init(struct kgo_depot *depot, unsigned int chain_len);
struct kgo_pooled *kgo_depot_get(struct kgo_depot *depot);
void kgo_depot_put(struct kgo_depot *depot, struct kgo_pooled *object);
unsigned int kgo_depot_age(struct kgo_depot *depot);

bool kgo_cache_refill(struct kgo_cache *cache, struct kgo_depot *depot);
void kgo_cache_spill(struct kgo_cache *cache, struct kgo_depot *depot);
void kgo_cache_drain(struct kgo_cache *cache, struct kgo_depot *depot);

static __always_inline struct kgo_pooled *kgo_cache_get(struct kgo_cache *cache,
							struct kgo_depot *depot)
{
	struct kgo_pooled *object;

	if (unlikely(!cache->head) && !kgo_cache_refill(cache, depot))
		return NULL;
	object = cache->head;
	cache->head = object->next;
	cache->count--;
	return object;
}

static __always_inline void kgo_cache_put(struct kgo_cache *cache, struct kgo_depot *depot,
					  struct kgo_pooled *object)
{
	if (unlikely(cache->count == depot->chain_len))
		kgo_cache_spill(cache, depot);
	object->next = cache->head;
	cache->head = object;
	cache->count++;
}

#endif /* _KGO_SCHED_POOL_H */
