/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_WAITQUEUE_H
#define _KGO_WAITQUEUE_H

#include <kgo/goroutine.h>

#include <linux/wait.h>

struct kgo_wq_entry;

int __kgo_wait_event_step(struct wait_queue_head *wq, struct kgo_wq_entry **entry,
			  ktime_t deadline);
void __kgo_wait_event_end(struct kgo_wq_entry *entry);

/**
 * kgo_wait_event() - wait on a kernel wait queue until a condition is true
 * @wq: the &struct wait_queue_head, as for wait_event()
 * @condition: an expression, tested at first and after each wake-up
 * @deadline: when to give up
 *
 * Any of the wake_up() calls will do, so the waker need not know about kgo.
 *
 * Context: May park.
 * Return: 0 once @condition is true, -EIDRM after wake_up_pollfree(), or -ENOMEM.
 */
#define kgo_wait_event(wq, condition, deadline)					\
({										\
	struct kgo_wq_entry *__entry = NULL;					\
	ktime_t __deadline = (deadline);					\
	int __err = kgo_check();						\
										\
	while (!__err && !(condition))						\
		__err = __kgo_wait_event_step(&(wq), &__entry, __deadline);	\
	if (__entry)								\
		__kgo_wait_event_end(__entry);					\
	__err;									\
})

#endif /* _KGO_WAITQUEUE_H */
