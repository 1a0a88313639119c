/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of a channel, for select and timers.
 *
 * Senders wait only while the buffer is full, and receivers only while it is
 * empty. Whoever finds a waiter moves that waiter's element too, so a waiter
 * never has to touch the channel again.
 */
#ifndef _KGO_SYNC_CHAN_H
#define _KGO_SYNC_CHAN_H

#include <linux/refcount.h>
#include <linux/string.h>

#include "sched/g.h"

/* Which way an element moves; the same numbers as a select's cases. */
enum kgo_chan_dir {
	KGO_CHAN_SEND = KGO_CASE_SEND,
	KGO_CHAN_RECV = KGO_CASE_RECV,
};

/*
 * What guards each field:
 *
 * I: Constant once the channel is made.
 * L: @lock.
 * W: @lock for writing; also read without it.
 */
struct kgo_chan {
	spinlock_t lock;		/* see above */
	int closed;			/* W: 0, -EPIPE or -EIDRM */
	u32 count;			/* W: elements in the buffer */
	u32 capacity;			/* I */
	u32 elem_size;			/* I */
	u32 head;			/* L: index of the oldest element */
	u32 events[2];			/* W: times that each direction may have become ready */
	struct list_head waiters[2];	/* W: by direction; a waiter's data is its element */
	void *buffer;			/* I */
	refcount_t refs;
	bool freed;			/* L: the maker's reference has been dropped */
	bool has_owner;			/* I */
	union {
		struct kgo_owned owned;
		struct rcu_head rcu;	/* after the last reference */
	};
};

static inline enum kgo_chan_dir kgo_chan_opposite(enum kgo_chan_dir dir)
{
	return dir == KGO_CHAN_SEND ? KGO_CHAN_RECV : KGO_CHAN_SEND;
}

/* Most elements are a word: too short to pay for a call. */
static __always_inline void kgo_elem_copy(void *to, const void *from, size_t size)
{
	if (size == sizeof(u64))
		__builtin_memcpy(to, from, sizeof(u64));
	else if (size == sizeof(u32))
		__builtin_memcpy(to, from, sizeof(u32));
	else if (size)
		memcpy(to, from, size);
}

/* Call with the lock held when @dir may become ready; see select_none_ready(). */
static __always_inline void kgo_chan_note_event(struct kgo_chan *chan, enum kgo_chan_dir dir)
{
	WRITE_ONCE(chan->events[dir], chan->events[dir] + 1);
}

/* Whether @dir can go ahead with no partner. Only a hint without the lock. */
static __always_inline bool kgo_chan_ready_alone(const struct kgo_chan *chan, enum kgo_chan_dir dir)
{
	return READ_ONCE(chan->count) != (dir == KGO_CHAN_SEND ? chan->capacity : 0) ||
	       READ_ONCE(chan->closed);
}

int kgo_chan_move(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem,
		  struct kgo_wait **partner);
int kgo_chan_try(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem);

/* A send or receive of one word, by a goroutine @g that is past its safe point. */
int kgo_chan_send_word(struct kgo_chan *chan, void *elem, ktime_t deadline, struct kgo_g *g);
int kgo_chan_recv_word(struct kgo_chan *chan, void *elem, ktime_t deadline, struct kgo_g *g);

/* For a channel at the start of a larger allocation, which its last reference frees. */
void kgo_chan_init(struct kgo_chan *chan, u32 elem_size, u32 capacity, void *buffer);
int kgo_chan_set_owner(struct kgo_chan *chan, struct kgo_group *owner,
		       void (*release)(struct kgo_owned *owned));
void kgo_chan_release(struct kgo_owned *owned);

#endif /* _KGO_SYNC_CHAN_H */
