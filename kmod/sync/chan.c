// SPDX-License-Identifier: GPL-2.0
/* Channels. chan.h has the invariants. */
#include <linux/export.h>
#include <linux/slab.h>

#include "sync/chan.h"

static __always_inline void *chan_slot(const struct kgo_chan *chan, u32 index)
{
	if (index >= chan->capacity)
		index -= chan->capacity;
	return chan->buffer + index * chan->elem_size;
}

static __always_inline int chan_give(struct kgo_chan *chan, const void *elem,
				     struct kgo_wait **partner)
{
	struct kgo_waiter *receiver = kgo_waiters_claim(&chan->waiters[KGO_CHAN_RECV]);
	u32 count = chan->count;

	if (receiver) {
		kgo_elem_copy(receiver->data, elem, chan->elem_size);
		*partner = receiver->wait;
		return 0;
	}
	if (count == chan->capacity)
		return -EAGAIN;

	kgo_elem_copy(chan_slot(chan, chan->head + count), elem, chan->elem_size);
	WRITE_ONCE(chan->count, count + 1);
	kgo_chan_note_event(chan, KGO_CHAN_RECV);
	return 0;
}

static __always_inline int chan_take(struct kgo_chan *chan, void *elem, struct kgo_wait **partner)
{
	struct kgo_waiter *sender = NULL;
	void *slot;

	/* Senders that a close has yet to reach must fail like the rest. */
	if (likely(!chan->closed))
		sender = kgo_waiters_claim(&chan->waiters[KGO_CHAN_SEND]);
	if (sender)
		*partner = sender->wait;

	if (!chan->count) {
		if (!sender)
			return chan->closed ?: -EAGAIN;
		kgo_elem_copy(elem, sender->data, chan->elem_size);
		return 0;
	}

	slot = chan->buffer + chan->head * chan->elem_size;
	if (++chan->head == chan->capacity)
		chan->head = 0;
	kgo_elem_copy(elem, slot, chan->elem_size);
	if (sender) {
		/* The buffer was full, so the slot just emptied is its new tail. */
		kgo_elem_copy(slot, sender->data, chan->elem_size);
	} else {
		WRITE_ONCE(chan->count, chan->count - 1);
		kgo_chan_note_event(chan, KGO_CHAN_SEND);
	}
	return 0;
}

static __always_inline int chan_move(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem,
				     struct kgo_wait **partner)
{
	lockdep_assert_held(&chan->lock);
	*partner = NULL;
	if (dir == KGO_CHAN_RECV)
		return chan_take(chan, elem, partner);
	return unlikely(chan->closed) ? chan->closed : chan_give(chan, elem, partner);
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

/* Returns -EAGAIN, with the lock dropped, to have the caller start again. */
static __always_inline int chan_wait(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem,
				     unsigned long flags, ktime_t deadline)
	__releases(&chan->lock)
{
	unsigned int how = dir == KGO_CHAN_SEND ? KGO_WAIT_CHAN_SEND : KGO_WAIT_CHAN_RECV;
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

	kgo_chan_note_event(chan, kgo_chan_opposite(dir));
	err = kgo_wait_on(&chan->waiters[dir], &chan->lock, flags, data, how, deadline);
	if (dir == KGO_CHAN_RECV && data != elem && !err)
		kgo_elem_copy(elem, data, size);
	return err;
}

static __always_inline int chan_transfer(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem,
					 ktime_t deadline)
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

int kgo_chan_send_raw(struct kgo_chan *chan, const void *elem, ktime_t deadline)
{
	return chan_transfer(chan, KGO_CHAN_SEND, (void *)elem, deadline);
}
EXPORT_SYMBOL_GPL(kgo_chan_send_raw);

int kgo_chan_recv_raw(struct kgo_chan *chan, void *elem, ktime_t deadline)
{
	return chan_transfer(chan, KGO_CHAN_RECV, elem, deadline);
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
