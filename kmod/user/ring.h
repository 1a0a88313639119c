/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rings, which live in the program's memory. It can write anything there at
 * any time, so the kernel keeps its own copy of the indices that it advances,
 * masks every index, and reads each entry once.
 */
#ifndef _KGO_USER_RING_H
#define _KGO_USER_RING_H

#include <linux/kgo.h>
#include <linux/ktime.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "sched/linger.h"

/*
 * I: Set by kgo_ring_map(), and constant until kgo_ring_unmap().
 * S: @sq_lock.
 * C: @cq_lock.
 */
struct kgo_ring {
	struct kgo_rings *shared;	/* I */
	struct page **pages;		/* I */
	unsigned int nr_pages;		/* I */

	struct mutex sq_lock;		/* held for a whole batch of submissions */
	struct kgo_sqe *sqes;		/* I */
	u32 sq_entries;			/* I */
	u32 sq_head;			/* S */

	spinlock_t cq_lock ____cacheline_aligned;	/* taken with interrupts off */
	struct kgo_cqe *cqes;		/* I */
	u32 cq_entries;			/* I */
	u32 cq_tail;			/* C */
	u32 wanted;			/* C: the fewest entries that one of @sleepers needs */
	bool open;			/* C: completions have somewhere to go */
	bool backlog;			/* C: completions may be waiting; read by anyone */
	bool holding;			/* C: @held comes before @posters */
	struct kgo_cqe held;		/* C: the submitter's own, which found no room */
	struct list_head posters;	/* C: goroutines that wait for room, oldest first */
	struct eventfd_ctx *eventfd;	/* I */
	struct kgo_linger linger;	/* of threads that wait for goroutines */
	wait_queue_head_t sleepers;	/* threads in kgo_ring_wait() */
	wait_queue_head_t pollers;
};

void kgo_ring_init(struct kgo_ring *ring);
int kgo_ring_map(struct kgo_ring *ring, const struct kgo_setup_args *args);
void kgo_ring_open(struct kgo_ring *ring);

/* From now on completions are dropped, and nobody waits to post one. */
void kgo_ring_close(struct kgo_ring *ring);
void kgo_ring_unmap(struct kgo_ring *ring, struct mm_struct *mm);

/*
 * Post a goroutine's completion, parking while the ring is full. One that has
 * KGO_CQE_MORE can fail as a safe point does. The last cannot, but @cqe must not
 * be on the stack.
 */
int kgo_ring_post(struct kgo_ring *ring, const struct kgo_cqe *cqe, ktime_t deadline);

/* The same for the holder of @sq_lock, who cannot wait, and has seen no backlog since its last. */
void kgo_ring_post_own(struct kgo_ring *ring, const struct kgo_cqe *cqe);

static inline bool kgo_ring_has_backlog(const struct kgo_ring *ring)
{
	return READ_ONCE(ring->backlog);
}

/* How many submissions wait, or -ERANGE if the program's tail is wrong. */
static inline int kgo_ring_submitted(const struct kgo_ring *ring)
{
	/* Pairs with the program's release of the tail. */
	u32 count = smp_load_acquire(&ring->shared->sq_tail) - ring->sq_head;

	lockdep_assert_held(&ring->sq_lock);
	return count <= ring->sq_entries ? count : -ERANGE;
}

static inline void kgo_ring_take(struct kgo_ring *ring, struct kgo_sqe *sqe)
{
	*sqe = ring->sqes[ring->sq_head++ & (ring->sq_entries - 1)];
	/* Keeps the compiler from going back to the ring for a field that has been checked. */
	barrier_data(sqe);
}

static inline void kgo_ring_release_taken(struct kgo_ring *ring)
{
	/* Pairs with the program's acquire of the head, before it reuses those entries. */
	smp_store_release(&ring->shared->sq_head, ring->sq_head);
}

/* Move waiting completions in. Returns 0, or -ERANGE if the program's head is wrong. */
int kgo_ring_refill(struct kgo_ring *ring);

/* Wait for @count completions: the first only for a moment, and without sleeping. */
bool kgo_ring_linger(struct kgo_ring *ring, u32 count, ktime_t deadline);
int kgo_ring_wait(struct kgo_ring *ring, u32 count, ktime_t deadline);
__poll_t kgo_ring_poll(struct kgo_ring *ring, struct file *filp, poll_table *table);

#endif /* _KGO_USER_RING_H */
