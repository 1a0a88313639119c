// SPDX-License-Identifier: GPL-2.0
/* Channels. chan.h has the invariants. */
#include <linux/export.h>
#include <linux/slab.h>

#include "sched/park.h"
#include "sync/chan.h"

/* These take the element's size so that it can be a constant. */

static __always_inline void buffer_push(struct kgo_chan *chan, const void *elem, u32 size)
{
	u32 count = chan->count, tail = chan->head + count;

	if (tail >= chan->capacity)
		tail -= chan->capacity;
	kgo_elem_copy(chan->buffer + tail * size, elem, size);
	WRITE_ONCE(chan->count, count + 1);
	kgo_chan_note_event(chan, KGO_CHAN_RECV);
}

/* Take the oldest element, and return its slot. The caller settles the count. */
static __always_inline void *buffer_shift(struct kgo_chan *chan, void *elem, u32 size)
{
	u32 head = chan->head;
	void *slot = chan->buffer + head * size;

	chan->head = head + 1 == chan->capacity ? 0 : head + 1;
	if (elem)
		kgo_elem_copy(elem, slot, size);
	return slot;
}

static __always_inline void buffer_pop(struct kgo_chan *chan, void *elem, u32 size)
{
	buffer_shift(chan, elem, size);
	WRITE_ONCE(chan->count, chan->count - 1);
	kgo_chan_note_event(chan, KGO_CHAN_SEND);
}

/* Complete a claimed partner's transfer as well as the caller's. */
static __always_inline void chan_meet(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem,
				      u32 size, const struct kgo_waiter *partner)
{
	if (dir == KGO_CHAN_SEND) {
		if (partner->data)
			kgo_elem_copy(partner->data, elem, size);
	} else if (chan->count) {
		/* The buffer is full, so the slot that this empties is its new tail. */
		kgo_elem_copy(buffer_shift(chan, elem, size), partner->data, size);
	} else if (elem) {
		kgo_elem_copy(elem, partner->data, size);
	}
}

/* Whether it could go ahead through the buffer. No partner is waiting. */
static __always_inline bool chan_use_buffer(struct kgo_chan *chan, enum kgo_chan_dir dir,
					    void *elem, u32 size)
{
	if (dir == KGO_CHAN_SEND && chan->count != chan->capacity)
		buffer_push(chan, elem, size);
	else if (dir == KGO_CHAN_RECV && chan->count)
		buffer_pop(chan, elem, size);
	else
		return false;
	return true;
}

static __always_inline int chan_move(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem,
				     struct kgo_wait **partner)
{
	struct kgo_waiter *waiter = NULL;

	lockdep_assert_held(&chan->lock);
	*partner = NULL;
	/* Waiters that a close has yet to reach must fail like the rest. */
	if (likely(!chan->closed))
		waiter = kgo_waiters_claim(&chan->waiters[kgo_chan_opposite(dir)]);
	else if (dir == KGO_CHAN_SEND)
		return chan->closed;

	if (waiter) {
		chan_meet(chan, dir, elem, chan->elem_size, waiter);
		*partner = waiter->wait;
		return 0;
	}
	return chan_use_buffer(chan, dir, elem, chan->elem_size) ? 0 : chan->closed ?: -EAGAIN;
}

/*
 * Send or receive without waiting, under the lock; -EAGAIN if that cannot be
 * done. The caller must wake *@partner if it is set, best after unlocking.
 */
int kgo_chan_move(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem,
		  struct kgo_wait **partner)
{
	return chan_move(chan, dir, elem, partner);
}

int kgo_chan_try(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem)
{
	struct kgo_wait *partner;
	unsigned long flags;
	int err;

	spin_lock_irqsave(&chan->lock, flags);
	err = chan_move(chan, dir, elem, &partner);
	spin_unlock_irqrestore(&chan->lock, flags);
	if (partner)
		kgo_wait_wake(partner, 0);
	return err;
}

int kgo_chan_try_send_raw(struct kgo_chan *chan, const void *elem)
{
	return kgo_chan_try(chan, KGO_CHAN_SEND, (void *)elem);
}
EXPORT_SYMBOL_GPL(kgo_chan_try_send_raw);

int kgo_chan_try_recv_raw(struct kgo_chan *chan, void *elem)
{
	return kgo_chan_try(chan, KGO_CHAN_RECV, elem);
}
EXPORT_SYMBOL_GPL(kgo_chan_try_recv_raw);

static __always_inline enum kgo_wait_reason wait_reason(enum kgo_chan_dir dir)
{
	return dir == KGO_CHAN_SEND ? KGO_WAIT_CHAN_SEND : KGO_WAIT_CHAN_RECV;
}

/* Returns -EAGAIN, with the lock dropped, to have the caller start again. */
static __always_inline int chan_wait(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem,
				     unsigned long flags, ktime_t deadline)
	__releases(&chan->lock)
{
	struct kgo_g *g = kgo_current_g();
	size_t size = chan->elem_size;
	void *data = elem;
	int err;

	if (kgo_moves_when_parked(g, elem) && elem) {
		if (unlikely(size > sizeof(g->small_scratch) && size > g->scratch_size)) {
			spin_unlock_irqrestore(&chan->lock, flags);
			return kgo_scratch(g, size) ? -EAGAIN : -ENOMEM;
		}
		data = kgo_scratch(g, size);
		if (dir == KGO_CHAN_SEND)
			kgo_elem_copy(data, elem, size);
	}

	/* A mere poll must not make a select look again, or it could do so for ever. */
	if (deadline != KGO_NOW)
		kgo_chan_note_event(chan, kgo_chan_opposite(dir));
	err = kgo_wait_on(&chan->waiters[dir], &chan->lock, flags, data, wait_reason(dir),
			  deadline);
	if (dir == KGO_CHAN_RECV && data != elem && !err)
		kgo_elem_copy(elem, data, size);
	return err;
}

static noinline int chan_transfer(struct kgo_chan *chan, void *elem, ktime_t deadline,
				  enum kgo_chan_dir dir)
{
	struct kgo_wait *partner;
	unsigned long flags;
	int err;

	err = kgo_safe_point();
	if (unlikely(err))
		return err;

	for (;;) {
		spin_lock_irqsave(&chan->lock, flags);
		err = chan_move(chan, dir, elem, &partner);
		if (err != -EAGAIN)
			break;
		err = chan_wait(chan, dir, elem, flags, deadline);
		if (likely(err != -EAGAIN))
			return err;
	}
	spin_unlock_irqrestore(&chan->lock, flags);
	if (partner)
		kgo_wait_wake(partner, 0);
	return err;
}

/*
 * Most transfers are of a word, by a goroutine, on an open channel whose lock is
 * free. The word_ functions do just that, and leave all else to chan_transfer().
 * They pass the lock on by tail calls, so that each outcome saves only the
 * registers that it needs, and a parked goroutine has few frames to keep.
 */
#define WORD sizeof(long)

/*
 * Queueing for the lock at once would make CPUs take strict turns, and move the channel
 * between their caches for every word. After a pause, the other has had a run at it.
 * Where locks are being debugged, every transfer comes this way.
 */
#define CONTENDED_PAUSES (IS_ENABLED(CONFIG_DEBUG_SPINLOCK) ? 0 : 64)

static noinline int word_contended(struct kgo_chan *chan, void *elem, ktime_t deadline,
				   enum kgo_chan_dir dir)
{
	for (int i = 0; i < CONTENDED_PAUSES; i++)
		cpu_relax();
	return chan_transfer(chan, elem, deadline, dir);
}

static noinline int word_await(struct kgo_g *g, ktime_t deadline, void *elem)
{
	int err = kgo_g_sleep(g, deadline);

	if (likely(!err && elem))
		kgo_elem_copy(elem, g->small_scratch, WORD);
	return err;
}

static __always_inline int word_wait(struct kgo_chan *chan, void *elem, ktime_t deadline,
				     struct kgo_g *g, enum kgo_chan_dir dir)
{
	if (dir == KGO_CHAN_SEND)
		kgo_elem_copy(g->small_scratch, elem, WORD);
	kgo_chan_note_event(chan, kgo_chan_opposite(dir));
	kgo_g_enqueue_and_unlock(g, &chan->waiters[dir], &chan->lock, g->small_scratch,
				 wait_reason(dir));
	return dir == KGO_CHAN_SEND ? kgo_g_sleep(g, deadline) : word_await(g, deadline, elem);
}

static __always_inline int word_transfer(struct kgo_chan *chan, void *elem, ktime_t deadline,
					 struct kgo_g *g, enum kgo_chan_dir dir)
{
	struct list_head *partners = &chan->waiters[kgo_chan_opposite(dir)];
	struct kgo_waiter *partner;

	if (unlikely(!kgo_quick_trylock(&chan->lock)))
		return word_contended(chan, elem, deadline, dir);
	if (unlikely(chan->closed))
		goto unusual;

	partner = list_first_entry(partners, struct kgo_waiter, node);
	if (!list_entry_is_head(partner, partners, node)) {
		if (unlikely(!kgo_waiter_claim(partner)))
			goto unusual;
		chan_meet(chan, dir, elem, WORD, partner);
		kgo_quick_unlock(&chan->lock);
		return kgo_g_grant(partner->wait);
	}
	if (chan_use_buffer(chan, dir, elem, WORD)) {
		kgo_quick_unlock(&chan->lock);
		return 0;
	}
	if (likely(deadline != KGO_NOW))
		return word_wait(chan, elem, deadline, g, dir);
unusual:
	kgo_quick_unlock(&chan->lock);
	return chan_transfer(chan, elem, deadline, dir);
}

int kgo_chan_send_word(struct kgo_chan *chan, void *elem, ktime_t deadline, struct kgo_g *g)
{
	return word_transfer(chan, elem, deadline, g, KGO_CHAN_SEND);
}

int kgo_chan_recv_word(struct kgo_chan *chan, void *elem, ktime_t deadline, struct kgo_g *g)
{
	return word_transfer(chan, elem, deadline, g, KGO_CHAN_RECV);
}

int kgo_chan_send_raw(struct kgo_chan *chan, const void *elem, ktime_t deadline)
{
	struct kgo_g *g = likely(chan->elem_size == WORD) ? kgo_undisturbed_g() : NULL;

	if (unlikely(!g))
		return chan_transfer(chan, (void *)elem, deadline, KGO_CHAN_SEND);
	return kgo_chan_send_word(chan, (void *)elem, deadline, g);
}
EXPORT_SYMBOL_GPL(kgo_chan_send_raw);

int kgo_chan_recv_raw(struct kgo_chan *chan, void *elem, ktime_t deadline)
{
	struct kgo_g *g = likely(chan->elem_size == WORD) ? kgo_undisturbed_g() : NULL;

	if (unlikely(!g))
		return chan_transfer(chan, elem, deadline, KGO_CHAN_RECV);
	return kgo_chan_recv_word(chan, elem, deadline, g);
}
EXPORT_SYMBOL_GPL(kgo_chan_recv_raw);

/* Close with @why unless that is done, and fail the waiters. Returns the earlier reason. */
static int chan_shut(struct kgo_chan *chan, int why, unsigned long flags)
	__releases(&chan->lock)
{
	bool waited_on = !list_empty(&chan->waiters[KGO_CHAN_SEND]) ||
			 !list_empty(&chan->waiters[KGO_CHAN_RECV]);
	int before = chan->closed;

	why = before ?: why;
	WRITE_ONCE(chan->closed, why);
	kgo_chan_note_event(chan, KGO_CHAN_SEND);
	kgo_chan_note_event(chan, KGO_CHAN_RECV);
	/* Whoever sees the close may free the channel at once. */
	if (waited_on)
		__kgo_chan_get(chan);
	spin_unlock_irqrestore(&chan->lock, flags);

	if (waited_on) {
		kgo_waiters_flush(&chan->waiters[KGO_CHAN_RECV], &chan->lock, why);
		kgo_waiters_flush(&chan->waiters[KGO_CHAN_SEND], &chan->lock, why);
		__kgo_chan_put(chan);
	}
	return before;
}

int __kgo_chan_close(struct kgo_chan *chan)
{
	unsigned long flags;

	spin_lock_irqsave(&chan->lock, flags);
	return chan_shut(chan, -EPIPE, flags);
}
EXPORT_SYMBOL_GPL(__kgo_chan_close);

/* The end of a channel, which no group owns any more. */
void kgo_chan_release(struct kgo_owned *owned)
{
	struct kgo_chan *chan = container_of(owned, struct kgo_chan, owned);
	unsigned long flags;
	bool again;

	spin_lock_irqsave(&chan->lock, flags);
	again = chan->freed;
	chan->freed = true;
	chan_shut(chan, -EIDRM, flags);
	if (!again)
		__kgo_chan_put(chan);
}

void __kgo_chan_free(struct kgo_chan *chan)
{
	if (!IS_ERR_OR_NULL(chan) && (!chan->has_owner || kgo_group_disown(&chan->owned)))
		kgo_chan_release(&chan->owned);
}
EXPORT_SYMBOL_GPL(__kgo_chan_free);

void __kgo_chan_get(struct kgo_chan *chan)
{
	refcount_inc(&chan->refs);
}
EXPORT_SYMBOL_GPL(__kgo_chan_get);

void __kgo_chan_put(struct kgo_chan *chan)
{
	if (!refcount_dec_and_test(&chan->refs))
		return;
	/* vfree() may sleep, and the caller may hold a spinlock. */
	if (is_vmalloc_addr(chan))
		kvfree_rcu(chan, rcu);
	else
		kfree(chan);
}
EXPORT_SYMBOL_GPL(__kgo_chan_put);

void kgo_chan_init(struct kgo_chan *chan, u32 elem_size, u32 capacity, void *buffer)
{
	*chan = (struct kgo_chan){
		.capacity = capacity,
		.elem_size = elem_size,
		.buffer = buffer,
		.refs = REFCOUNT_INIT(1),
	};
	spin_lock_init(&chan->lock);
	INIT_LIST_HEAD(&chan->waiters[KGO_CHAN_SEND]);
	INIT_LIST_HEAD(&chan->waiters[KGO_CHAN_RECV]);
}

/* The last step of making a channel, which is freed on failure. @owner may be NULL. */
int kgo_chan_set_owner(struct kgo_chan *chan, struct kgo_group *owner,
		       void (*release)(struct kgo_owned *owned))
{
	int err;

	if (!owner)
		return 0;
	chan->has_owner = true;
	err = kgo_group_own(owner, &chan->owned, release);
	if (err)
		__kgo_chan_put(chan);
	return err;
}

struct kgo_chan *kgo_chan_make_raw(struct kgo_group *owner, size_t elem_size, size_t capacity)
{
	struct kgo_chan *chan;
	int err;

	if (elem_size > KGO_CHAN_ELEM_MAX || capacity > KGO_CHAN_BUFFER_MAX ||
	    elem_size * capacity > KGO_CHAN_BUFFER_MAX)
		return ERR_PTR(-E2BIG);

	chan = kvmalloc(sizeof(*chan) + elem_size * capacity, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!chan)
		return ERR_PTR(-ENOMEM);
	kgo_chan_init(chan, elem_size, capacity, chan + 1);
	err = kgo_chan_set_owner(chan, owner, kgo_chan_release);
	return err ? ERR_PTR(err) : chan;
}
EXPORT_SYMBOL_GPL(kgo_chan_make_raw);

unsigned int __kgo_chan_len(const struct kgo_chan *chan)
{
	return READ_ONCE(chan->count);
}
EXPORT_SYMBOL_GPL(__kgo_chan_len);

unsigned int __kgo_chan_cap(const struct kgo_chan *chan)
{
	return chan->capacity;
}
EXPORT_SYMBOL_GPL(__kgo_chan_cap);

unsigned int __kgo_chan_elem_size(const struct kgo_chan *chan)
{
	return chan->elem_size;
}
EXPORT_SYMBOL_GPL(__kgo_chan_elem_size);
