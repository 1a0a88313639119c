/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_SELECT_H
#define _KGO_SELECT_H

#include <kgo/chan.h>
#include <kgo/goroutine.h>

#include <linux/bits.h>
#include <linux/kernel.h>

/**
 * DOC: Select
 *
 * A select waits until one of its cases can go ahead, performs that one alone,
 * and returns its position::
 *
 *	switch (ret = kgo_select(NULL, kgo_after(NSEC_PER_SEC),
 *				 kgo_case_recv(jobs, &job),
 *				 kgo_case_timer(ticker))) {
 *	case 0:
 *		return run(job);
 *	case 1:
 *		return report();
 *	default:	// closed, timed out or cancelled
 *		return ret;
 *	}
 *
 * A case whose channel, timer, file or group is NULL is never ready. The caller
 * keeps the files and groups of its cases from being freed until it returns.
 */

struct kgo_source;
struct kgo_timer;

#define KGO_SELECT_MAX		1024	/* most cases in one select */

#define KGO_SELECT_ORDERED	BIT(0)	/* prefer earlier cases, instead of a uniform choice */
#define KGO_SELECT_NOWAIT	BIT(1)	/* a default: -EAGAIN if no case is ready */

enum kgo_case_kind {
	KGO_CASE_SEND,
	KGO_CASE_RECV,
	KGO_CASE_TIMER,
	KGO_CASE_SOURCE,
};

/**
 * struct kgo_case - one case of a select, made by one of the calls below
 * @kind: what to do
 * @object: what to do it to; NULL turns the case off
 * @elem: the element to send, or where to receive one
 * @source: how to watch @object
 */
struct kgo_case {
	enum kgo_case_kind kind;
	void *object;
	union {
		void *elem;
		const struct kgo_source *source;
	};
};

/**
 * kgo_case_send_raw() - kgo_case_send() without the type check or the copy
 * @chan: the channel
 * @elem: the element's bytes
 *
 * Return: the case.
 */
static inline struct kgo_case kgo_case_send_raw(struct kgo_chan *chan, const void *elem)
{
	return (struct kgo_case){ .kind = KGO_CASE_SEND, .object = chan, .elem = (void *)elem };
}

/**
 * kgo_case_recv_raw() - kgo_case_recv() without the type check
 * @chan: the channel
 * @elem: room for the element's bytes, or NULL to discard them
 *
 * Return: the case.
 */
static inline struct kgo_case kgo_case_recv_raw(struct kgo_chan *chan, void *elem)
{
	return (struct kgo_case){ .kind = KGO_CASE_RECV, .object = chan, .elem = elem };
}

/**
 * kgo_case_send() - a case that sends, as kgo_chan_send() does
 * @ch: the channel
 * @value: the element, of which a copy lasts as long as the enclosing block
 *
 * Return: the case.
 */
#define kgo_case_send(ch, value) kgo_case_send_raw(kgo_chan_raw(ch), __kgo_elem_from(ch, value))

/**
 * kgo_case_recv() - a case that receives, as kgo_chan_recv() does
 * @ch: the channel
 * @ptr: where to put the element, or NULL to discard it
 *
 * Return: the case.
 */
#define kgo_case_recv(ch, ptr) kgo_case_recv_raw(kgo_chan_raw(ch), __kgo_elem_to(ch, ptr))

/**
 * kgo_case_timer() - a case that takes a tick, as kgo_timer_wait() does
 * @timer: the timer
 *
 * Return: the case.
 */
static inline struct kgo_case kgo_case_timer(struct kgo_timer *timer)
{
	return (struct kgo_case){ .kind = KGO_CASE_TIMER, .object = timer };
}

/* A case that waits for @object to be ready, and takes nothing from it. */
static inline struct kgo_case kgo_case_source(const struct kgo_source *source, void *object)
{
	return (struct kgo_case){ .kind = KGO_CASE_SOURCE, .object = object, .source = source };
}

extern const struct kgo_source kgo_group_cancelled_source;
extern const struct kgo_source kgo_group_empty_source;

/**
 * kgo_case_cancelled() - a case that is ready once a group is cancelled
 * @group: the group; the caller's own needs no case, since it fails the select
 *
 * Return: the case.
 */
static inline struct kgo_case kgo_case_cancelled(struct kgo_group *group)
{
	return kgo_case_source(&kgo_group_cancelled_source, group);
}

/**
 * kgo_case_finished() - a case that is ready when kgo_group_wait() would return
 * @group: the group
 *
 * Return: the case.
 */
static inline struct kgo_case kgo_case_finished(struct kgo_group *group)
{
	return kgo_case_source(&kgo_group_empty_source, group);
}

/**
 * kgo_select_cases() - select over an array of cases
 * @cases: the cases; a channel may be in several
 * @count: how many
 * @flags: %KGO_SELECT_ORDERED and %KGO_SELECT_NOWAIT
 * @status: if set, receives 0 or the chosen case's error, such as -EPIPE. If
 *	NULL, such an error is returned in place of the case's index.
 * @deadline: when to give up
 *
 * Context: May park. With %KGO_SELECT_NOWAIT it never parks, and if it has no
 * file among its cases, any context but NMI will do.
 * Return: the index of the chosen case; -EAGAIN for %KGO_SELECT_NOWAIT; -E2BIG
 * past %KGO_SELECT_MAX; -EINVAL for an unknown flag; or -ENOMEM.
 */
int kgo_select_cases(const struct kgo_case *cases, unsigned int count, unsigned int flags,
		     int *status, ktime_t deadline);

#define __kgo_select(flags, status, deadline, ...)				\
	kgo_select_cases((struct kgo_case[]){ __VA_ARGS__ },			\
			 ARRAY_SIZE(((struct kgo_case[]){ __VA_ARGS__ })), flags, status, deadline)

/**
 * kgo_select() - wait for one of several cases, choosing uniformly if many are ready
 * @status: as for kgo_select_cases()
 * @deadline: when to give up
 * @...: the cases
 *
 * Context: May park.
 * Return: as kgo_select_cases().
 */
#define kgo_select(status, deadline, ...) __kgo_select(0, status, deadline, __VA_ARGS__)

/**
 * kgo_select_ordered() - kgo_select() that chooses the first of the ready cases
 * @status: as for kgo_select_cases()
 * @deadline: when to give up
 * @...: the cases
 *
 * Context: May park.
 * Return: as kgo_select_cases().
 */
#define kgo_select_ordered(status, deadline, ...) \
	__kgo_select(KGO_SELECT_ORDERED, status, deadline, __VA_ARGS__)

/**
 * kgo_try_select() - kgo_select() with a default
 * @status: as for kgo_select_cases()
 * @...: the cases
 *
 * Context: Never parks. Any but NMI, unless a case is a file.
 * Return: as kgo_select_cases(); -EAGAIN if no case is ready.
 */
#define kgo_try_select(status, ...) __kgo_select(KGO_SELECT_NOWAIT, status, KGO_NOW, __VA_ARGS__)

#endif /* _KGO_SELECT_H */
