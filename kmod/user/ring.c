// SPDX-License-Identifier: GPL-2.0
/*
 * The rings' memory, and the completion ring.
 *
 * The program provides the memory and the kernel pins it. Mapping the device
 * instead would tie a knot: the mapping holds the file, the file holds the
 * runtime, and the runtime's Ms hold the mapping.
 *
 * A goroutine that finds the ring full parks with its completion in hand, and
 * submission stops until all such have been moved in. So nothing is lost, and
 * the backlog takes no memory beyond the goroutines that were already there. The
 * submitter cannot park, and has one slot to leave a completion in.
 */
#include <linux/eventfd.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "sched/park.h"
#include "user/ring.h"

/* The most completions to move with interrupts off. */
#define KGO_REFILL_BATCH 64

void kgo_ring_init(struct kgo_ring *ring)
{
	mutex_init(&ring->sq_lock);
	spin_lock_init(&ring->cq_lock);
	INIT_LIST_HEAD(&ring->posters);
	init_waitqueue_head(&ring->sleepers);
	init_waitqueue_head(&ring->pollers);
	ring->wanted = U32_MAX;
}

static int pin_memory(struct kgo_ring *ring, unsigned long start, unsigned int nr_pages)
{
	unsigned long limit = rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
	int pinned, err = -ENOMEM;
	struct page **pages;

	pages = kvmalloc_array(nr_pages, sizeof(*pages), GFP_KERNEL_ACCOUNT);
	if (!pages)
		return -ENOMEM;
	if (atomic64_add_return(nr_pages, &current->mm->pinned_vm) > limit &&
	    !capable(CAP_IPC_LOCK))
		goto uncharge;

	pinned = pin_user_pages_fast(start, nr_pages, FOLL_WRITE | FOLL_LONGTERM, pages);
	if (pinned < 0) {
		err = pinned;
		goto uncharge;
	}
	if (pinned < nr_pages) {
		err = -EFAULT;
		goto unpin;
	}

	ring->shared = vmap(pages, nr_pages, VM_MAP, PAGE_KERNEL);
	if (!ring->shared)
		goto unpin;
	ring->pages = pages;
	ring->nr_pages = nr_pages;
	return 0;

unpin:
	unpin_user_pages(pages, pinned);
uncharge:
	atomic64_sub(nr_pages, &current->mm->pinned_vm);
	kvfree(pages);
	return err;
}

int kgo_ring_map(struct kgo_ring *ring, const struct kgo_setup_args *args)
{
	struct eventfd_ctx *eventfd = NULL;
	int err;

	if (args->sq_entries > KGO_SQ_ENTRIES_MAX || args->cq_entries > KGO_CQ_ENTRIES_MAX)
		return -E2BIG;
	if (!is_power_of_2(args->sq_entries) || !is_power_of_2(args->cq_entries) ||
	    !PAGE_ALIGNED(args->rings))
		return -EINVAL;

	if (args->flags & KGO_SETUP_EVENTFD) {
		eventfd = eventfd_ctx_fdget(args->eventfd);
		if (IS_ERR(eventfd))
			return PTR_ERR(eventfd);
	} else if (args->eventfd) {
		return -EINVAL;
	}

	err = pin_memory(ring, args->rings,
			 PFN_UP(KGO_RINGS_SIZE(args->sq_entries, args->cq_entries)));
	if (err) {
		if (eventfd)
			eventfd_ctx_put(eventfd);
		return err;
	}

	ring->eventfd = eventfd;
	ring->sq_entries = args->sq_entries;
	ring->cq_entries = args->cq_entries;
	ring->sqes = (void *)(ring->shared + 1);
	ring->cqes = (void *)ring->shared + KGO_CQES_OFFSET(args->sq_entries);
	return 0;
}

void kgo_ring_open(struct kgo_ring *ring)
{
	memset(ring->shared, 0, sizeof(*ring->shared));
	spin_lock_irq(&ring->cq_lock);
	ring->open = true;
	spin_unlock_irq(&ring->cq_lock);
}

void kgo_ring_close(struct kgo_ring *ring)
{
	spin_lock_irq(&ring->cq_lock);
	ring->open = false;
	spin_unlock_irq(&ring->cq_lock);

	kgo_waiters_flush(&ring->posters, &ring->cq_lock, -ECANCELED);
	wake_up_all(&ring->sleepers);
	wake_up_poll(&ring->pollers, EPOLLHUP);
}

void kgo_ring_unmap(struct kgo_ring *ring, struct mm_struct *mm)
{
	vunmap(ring->shared);
	unpin_user_pages_dirty_lock(ring->pages, ring->nr_pages, true);
	atomic64_sub(ring->nr_pages, &mm->pinned_vm);
	kvfree(ring->pages);
	if (ring->eventfd)
		eventfd_ctx_put(ring->eventfd);
}

/* Entries that the program has yet to consume; more than fit, if its head is wrong. */
static __always_inline u32 cq_ready(const struct kgo_ring *ring)
{
	lockdep_assert_held(&ring->cq_lock);
	/* Pairs with the program's release of the head: it has read those entries. */
	return ring->cq_tail - smp_load_acquire(&ring->shared->cq_head);
}

static __always_inline void cq_push(struct kgo_ring *ring, const struct kgo_cqe *cqe)
{
	ring->cqes[ring->cq_tail & (ring->cq_entries - 1)] = *cqe;
	/* Pairs with the program's acquire of the tail. */
	smp_store_release(&ring->shared->cq_tail, ++ring->cq_tail);
}

static void set_backlog(struct kgo_ring *ring, bool backlog)
{
	WRITE_ONCE(ring->backlog, backlog);
	WRITE_ONCE(ring->shared->cq_flags, backlog ? KGO_CQ_BACKLOG : 0);
}

/* Sleepers and pollers queue themselves and then take cq_lock, which orders this test. */
static __always_inline void notify(struct kgo_ring *ring, u32 ready)
{
	if (unlikely(ready >= ring->wanted)) {
		ring->wanted = U32_MAX;
		wake_up_all(&ring->sleepers);
	}
	/* See above. */
	if (waitqueue_active(&ring->pollers))
		wake_up_poll(&ring->pollers, EPOLLIN | EPOLLRDNORM);
	if (ring->eventfd)
		kgo_eventfd_signal(ring->eventfd);
}

/* Move the oldest waiting completion in, if there is one. */
static bool refill_one(struct kgo_ring *ring)
{
	struct kgo_waiter *poster;

	if (ring->holding) {
		ring->holding = false;
		cq_push(ring, &ring->held);
		return true;
	}
	poster = kgo_waiters_claim(&ring->posters);
	if (poster) {
		cq_push(ring, poster->data);
		kgo_wait_complete(poster->wait, 0);
	}
	return poster;
}

/* Returns whether there may be more to move. */
static bool refill_batch(struct kgo_ring *ring)
{
	u32 ready = cq_ready(ring), moved = 0;

	while (ring->backlog && ready < ring->cq_entries && moved < KGO_REFILL_BATCH) {
		if (refill_one(ring)) {
			ready++;
			moved++;
			if (!list_empty(&ring->posters))
				continue;
		}
		set_backlog(ring, false);
	}
	if (moved)
		notify(ring, ready);
	return moved == KGO_REFILL_BATCH;
}

/* Post, or else start a backlog for the caller to join. */
static bool post_or_back_up(struct kgo_ring *ring, const struct kgo_cqe *cqe)
{
	u32 ready = cq_ready(ring);

	if (ring->backlog)
		return false;
	if (ready < ring->cq_entries) {
		cq_push(ring, cqe);
		notify(ring, ready + 1);
		return true;
	}
	set_backlog(ring, true);
	/* The program may have emptied the ring just now, and missed the flag. */
	notify(ring, ring->cq_entries);
	return false;
}

int kgo_ring_refill(struct kgo_ring *ring)
{
	bool more;
	int err;

	do {
		spin_lock_irq(&ring->cq_lock);
		err = cq_ready(ring) > ring->cq_entries ? -ERANGE : 0;
		more = refill_batch(ring);
		spin_unlock_irq(&ring->cq_lock);
		cond_resched();
	} while (more);
	return err;
}

static noinline int post_slow(struct kgo_ring *ring, const struct kgo_cqe *cqe, ktime_t deadline)
{
	unsigned int how = KGO_WAIT_RING;
	struct kgo_g *g = kgo_current_g();
	void *stable = (void *)cqe;
	unsigned long flags;

	if (!(cqe->flags & KGO_CQE_MORE)) {
		how |= KGO_WAIT_UNCANCELLABLE;
	} else if (kgo_moves_when_parked(g, cqe)) {
		stable = kgo_scratch(g, sizeof(*cqe));
		if (!stable)
			return -ENOMEM;
		memcpy(stable, cqe, sizeof(*cqe));
	}

	spin_lock_irqsave(&ring->cq_lock, flags);
	if (!ring->open) {
		spin_unlock_irqrestore(&ring->cq_lock, flags);
		return -ECANCELED;
	}
	if (ring->backlog)
		refill_batch(ring);
	if (post_or_back_up(ring, cqe)) {
		spin_unlock_irqrestore(&ring->cq_lock, flags);
		return 0;
	}
	return kgo_wait_on(&ring->posters, &ring->cq_lock, flags, stable, how, deadline);
}

/* Most completions find room, and nobody who wants to hear of them yet. */
static __always_inline bool post_quickly(struct kgo_ring *ring, const struct kgo_cqe *cqe)
{
	bool posted;
	u32 ready;

	if (ring->eventfd || !kgo_quick_trylock(&ring->cq_lock))
		return false;
	ready = cq_ready(ring);
	posted = ready < ring->cq_entries && ready + 1 < ring->wanted && !ring->backlog &&
		 /* As in notify(). */
		 ring->open && !waitqueue_active(&ring->pollers);
	if (likely(posted))
		cq_push(ring, cqe);
	kgo_quick_unlock(&ring->cq_lock);
	return likely(posted);
}

int kgo_ring_post(struct kgo_ring *ring, const struct kgo_cqe *cqe, ktime_t deadline)
{
	return post_quickly(ring, cqe) ? 0 : post_slow(ring, cqe, deadline);
}

void kgo_ring_post_own(struct kgo_ring *ring, const struct kgo_cqe *cqe)
{
	lockdep_assert_held(&ring->sq_lock);
	if (post_quickly(ring, cqe))
		return;

	spin_lock_irq(&ring->cq_lock);
	if (!post_or_back_up(ring, cqe)) {
		WARN_ON_ONCE(ring->holding);
		ring->held = *cqe;
		ring->holding = true;
	}
	spin_unlock_irq(&ring->cq_lock);
}

/* Returns -EAGAIN, having asked to be woken, if the ring has too few. */
static int check_enough(struct kgo_ring *ring, u32 count)
{
	int err = 0;

	spin_lock_irq(&ring->cq_lock);
	while (refill_batch(ring) && cq_ready(ring) < count) {
		spin_unlock_irq(&ring->cq_lock);
		spin_lock_irq(&ring->cq_lock);
	}
	if (cq_ready(ring) < count) {
		ring->wanted = min(ring->wanted, count);
		err = ring->open ? -EAGAIN : -ESHUTDOWN;
	}
	spin_unlock_irq(&ring->cq_lock);
	return err;
}

struct demand {
	const struct kgo_rings *shared;
	u32 count;
};

/* A program that corrupts these misleads only itself. */
static bool looks_enough(const void *arg)
{
	const struct demand *demand = arg;

	return READ_ONCE(demand->shared->cq_tail) - READ_ONCE(demand->shared->cq_head) >=
	       demand->count;
}

bool kgo_ring_linger(struct kgo_ring *ring, u32 count, ktime_t deadline)
{
	struct demand demand = { ring->shared, count };

	return looks_enough(&demand) ||
	       (kgo_may_linger() && kgo_linger(&ring->linger, looks_enough, &demand, deadline));
}

int kgo_ring_wait(struct kgo_ring *ring, u32 count, ktime_t deadline)
{
	ktime_t *expires = deadline == KGO_FOREVER ? NULL : &deadline;
	bool timed_out = false;
	DEFINE_WAIT(wait);
	int err;

	for (;;) {
		prepare_to_wait(&ring->sleepers, &wait, TASK_INTERRUPTIBLE);
		err = check_enough(ring, count);
		if (err == -EAGAIN && timed_out)
			err = -ETIMEDOUT;
		else if (err == -EAGAIN && signal_pending(current))
			err = -EINTR;
		if (err != -EAGAIN)
			break;
		timed_out = !schedule_hrtimeout_range(expires, current->timer_slack_ns,
						      HRTIMER_MODE_ABS);
	}
	finish_wait(&ring->sleepers, &wait);
	return err;
}

__poll_t kgo_ring_poll(struct kgo_ring *ring, struct file *filp, poll_table *table)
{
	__poll_t events = 0;

	poll_wait(filp, &ring->pollers, table);
	spin_lock_irq(&ring->cq_lock);
	if (!ring->open)
		events = EPOLLHUP;
	else if (cq_ready(ring) || ring->backlog)
		events = EPOLLIN | EPOLLRDNORM;
	spin_unlock_irq(&ring->cq_lock);
	return events;
}
