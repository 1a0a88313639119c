/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_CHAN_H
#define _KGO_CHAN_H

#include <linux/build_bug.h>
#include <linux/ktime.h>
#include <linux/sizes.h>
#include <linux/types.h>

/**
 * DOC: Channels
 *
 * Declare a channel type with DECLARE_KGO_CHAN(), and the compiler checks
 * every element that is sent or received::
 *
 *	DECLARE_KGO_CHAN(int_chan, int);
 *
 *	struct int_chan *ch = kgo_chan_make(int_chan, group, 16);
 *
 *	err = kgo_chan_send(ch, 42, KGO_FOREVER);
 *	while (!kgo_chan_recv(ch, &n, KGO_FOREVER))
 *		sum += n;
 *
 * Where the element's size is known only at run time, use a struct kgo_chan
 * and the calls that end in "_raw". Calls that move no element take either.
 *
 * A send or receive that fails has transferred nothing. Beyond the errors of a
 * safe point, it can fail with:
 *
 * * -EPIPE: the channel is closed and, for a receive, drained.
 * * -EIDRM: the same, because it was freed.
 * * -ENOMEM: a compact goroutine had no memory to hold the element in.
 */

struct kgo_chan;
struct kgo_group;

#define KGO_CHAN_ELEM_MAX	SZ_64K	/* largest element, in bytes */
#define KGO_CHAN_BUFFER_MAX	SZ_1G	/* largest buffer, in bytes and in elements */

/**
 * DECLARE_KGO_CHAN() - declare a type of channel
 * @name: channels of this type are pointers to struct @name
 * @type: the type of their elements
 */
#define DECLARE_KGO_CHAN(name, type) struct name { typeof(type) *kgo_elem; }

DECLARE_KGO_CHAN(__kgo_any_chan, void);

/* A typed channel is a struct kgo_chan under another name: its member is never read. */
#define __kgo_elem_type(ch) typeof(*(ch)->kgo_elem)

/**
 * kgo_chan_raw() - forget a channel's element type
 * @ch: a channel of any type, or a struct kgo_chan
 *
 * Return: the same channel as a struct kgo_chan.
 */
#define kgo_chan_raw(ch)							\
	((void)sizeof(__builtin_choose_expr(__same_type(ch, struct kgo_chan *),	\
					    (struct __kgo_any_chan *)NULL, ch)->kgo_elem), \
	 (struct kgo_chan *)(ch))

/* Whether @value is a constant of the same kind as @elem: number, pointer and so on. */
#ifdef __CHECKER__
#define __kgo_constant_like(...) 1
#else
#define __kgo_constant_like(value, elem)					\
	__builtin_choose_expr(__builtin_constant_p(value),			\
			      __builtin_classify_type(value) == __builtin_classify_type(elem), 0)
#endif

/* The address of a copy of @value, which has the element's type or is a constant like it. */
#define __kgo_elem_from(ch, value)						\
	((void)sizeof(struct {							\
		static_assert(__same_type(value, *(ch)->kgo_elem) ||		\
			      __kgo_constant_like(value, *(ch)->kgo_elem),	\
			      "wrong element type for this channel");		\
	}), (void)sizeof(*(ch)->kgo_elem = (value)),				\
	 (__kgo_elem_type(ch)[1]) { value })

/* @ptr, which points to the element's type or is NULL. */
#define __kgo_elem_to(ch, ptr)							\
	((void)sizeof(struct {							\
		static_assert(__same_type(ptr, (ch)->kgo_elem) ||		\
			      (__same_type(ptr, NULL) && __builtin_constant_p(ptr)), \
			      "wrong element type for this channel");		\
	}), (ptr))

/**
 * kgo_chan_make_raw() - make a channel with elements of a given size
 * @owner: the group that frees it on ending, or NULL if the caller will
 * @elem_size: bytes in an element, which may be none
 * @capacity: elements that it buffers; with none, a send waits for a receive
 *
 * Context: Process. May sleep.
 * Return: the channel, or an ERR_PTR(): -E2BIG past %KGO_CHAN_ELEM_MAX or
 * %KGO_CHAN_BUFFER_MAX, -ECANCELED if @owner has ended, or -ENOMEM.
 */
struct kgo_chan *kgo_chan_make_raw(struct kgo_group *owner, size_t elem_size, size_t capacity);

/**
 * kgo_chan_make() - make a channel
 * @name: its type, as given to DECLARE_KGO_CHAN()
 * @owner: the group that frees it on ending, or NULL if the caller will
 * @capacity: elements that it buffers; with none, a send waits for a receive
 *
 * Context: Process. May sleep.
 * Return: a pointer to struct @name, or an ERR_PTR() as for kgo_chan_make_raw().
 */
#define kgo_chan_make(name, owner, capacity) __kgo_chan_make(struct name, owner, capacity)

#define __kgo_chan_make(type, owner, capacity) \
	((type *)kgo_chan_make_raw(owner, sizeof(__kgo_elem_type((type *)NULL)), capacity))

/**
 * kgo_chan_send_raw() - kgo_chan_send() without the type check
 * @chan: the channel
 * @elem: the element's bytes
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: as kgo_chan_send().
 */
int kgo_chan_send_raw(struct kgo_chan *chan, const void *elem, ktime_t deadline);

/**
 * kgo_chan_recv_raw() - kgo_chan_recv() without the type check
 * @chan: the channel
 * @elem: room for the element's bytes, or NULL to discard them
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: as kgo_chan_recv().
 */
int kgo_chan_recv_raw(struct kgo_chan *chan, void *elem, ktime_t deadline);

/**
 * kgo_chan_try_send_raw() - kgo_chan_try_send() without the type check
 * @chan: the channel
 * @elem: the element's bytes
 *
 * Context: Any but NMI. Never parks.
 * Return: as kgo_chan_try_send().
 */
int kgo_chan_try_send_raw(struct kgo_chan *chan, const void *elem);

/**
 * kgo_chan_try_recv_raw() - kgo_chan_try_recv() without the type check
 * @chan: the channel
 * @elem: room for the element's bytes, or NULL to discard them
 *
 * Context: Any but NMI. Never parks.
 * Return: as kgo_chan_try_recv().
 */
int kgo_chan_try_recv_raw(struct kgo_chan *chan, void *elem);

/**
 * kgo_chan_send() - send an element, waiting for a receiver or for room
 * @ch: the channel
 * @value: a value of exactly its element type, or a constant
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: 0 once a receiver or the buffer has the element.
 */
#define kgo_chan_send(ch, value, deadline) \
	kgo_chan_send_raw(kgo_chan_raw(ch), __kgo_elem_from(ch, value), deadline)

/**
 * kgo_chan_recv() - receive an element, waiting for one
 * @ch: the channel
 * @ptr: where to put it, or NULL to discard it
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: 0 if it received one.
 */
#define kgo_chan_recv(ch, ptr, deadline) \
	kgo_chan_recv_raw(kgo_chan_raw(ch), __kgo_elem_to(ch, ptr), deadline)

/**
 * kgo_chan_try_send() - send an element if that needs no wait
 * @ch: the channel
 * @value: a value of exactly its element type, or a constant
 *
 * Context: Any but NMI. Never parks.
 * Return: 0, -EAGAIN if it would have to wait, -EPIPE or -EIDRM.
 */
#define kgo_chan_try_send(ch, value) \
	kgo_chan_try_send_raw(kgo_chan_raw(ch), __kgo_elem_from(ch, value))

/**
 * kgo_chan_try_recv() - receive an element if that needs no wait
 * @ch: the channel
 * @ptr: where to put it, or NULL to discard it
 *
 * Context: Any but NMI. Never parks.
 * Return: 0, -EAGAIN if it would have to wait, -EPIPE or -EIDRM.
 */
#define kgo_chan_try_recv(ch, ptr) \
	kgo_chan_try_recv_raw(kgo_chan_raw(ch), __kgo_elem_to(ch, ptr))

int __kgo_chan_close(struct kgo_chan *chan);
void __kgo_chan_free(struct kgo_chan *chan);
void __kgo_chan_get(struct kgo_chan *chan);
void __kgo_chan_put(struct kgo_chan *chan);
unsigned int __kgo_chan_len(const struct kgo_chan *chan);
unsigned int __kgo_chan_cap(const struct kgo_chan *chan);
unsigned int __kgo_chan_elem_size(const struct kgo_chan *chan);

/**
 * kgo_chan_close() - say that nothing more will be sent
 * @ch: the channel
 *
 * Waiters and later sends get -EPIPE. So do receives, once the buffer is empty.
 *
 * Context: Any but NMI. Never parks.
 * Return: 0; or -EPIPE or -EIDRM if it was closed or freed before.
 */
#define kgo_chan_close(ch) __kgo_chan_close(kgo_chan_raw(ch))

/**
 * kgo_chan_free() - end a channel now, whether or not a group owns it
 * @ch: the channel, or NULL or an ERR_PTR() to do nothing
 *
 * This closes it, with -EIDRM in place of -EPIPE. Those who are already waiting
 * need no reference to be woken safely; any later call needs one.
 *
 * Context: Any but NMI. Never parks.
 */
#define kgo_chan_free(ch) __kgo_chan_free(kgo_chan_raw(ch))

/**
 * kgo_chan_get() - keep a pointer to a channel usable after it is freed
 * @ch: the channel
 *
 * Freeing it again then does nothing.
 *
 * Context: Any.
 */
#define kgo_chan_get(ch) __kgo_chan_get(kgo_chan_raw(ch))

/**
 * kgo_chan_put() - undo kgo_chan_get()
 * @ch: the channel
 *
 * Context: Any but NMI.
 */
#define kgo_chan_put(ch) __kgo_chan_put(kgo_chan_raw(ch))

/**
 * kgo_chan_len() - how many elements were in a channel's buffer a moment ago
 * @ch: the channel
 *
 * Context: Any.
 * Return: the number.
 */
#define kgo_chan_len(ch) __kgo_chan_len(kgo_chan_raw(ch))

/**
 * kgo_chan_cap() - how many elements a channel's buffer can hold
 * @ch: the channel
 *
 * Context: Any.
 * Return: the number.
 */
#define kgo_chan_cap(ch) __kgo_chan_cap(kgo_chan_raw(ch))

/**
 * kgo_chan_elem_size() - the size of a channel's elements
 * @ch: the channel
 *
 * Context: Any.
 * Return: the size in bytes.
 */
#define kgo_chan_elem_size(ch) __kgo_chan_elem_size(kgo_chan_raw(ch))

#endif /* _KGO_CHAN_H */
