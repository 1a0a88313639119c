/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Channel calls whose element, of kgo_chan_elem_size() bytes, is in the memory
 * of the process that the caller works for. They may sleep, use kgo_scratch(),
 * and add -EFAULT to the errors of their namesakes.
 *
 * A receive checks that @elem is writable before it takes an element, so one is
 * lost only if the process unmaps @elem during the call. NULL discards it.
 *
 * For a select, copy the elements to memory of your own; not to kgo_scratch(),
 * which the select uses.
 */
#ifndef _KGO_SYNC_CHAN_USER_H
#define _KGO_SYNC_CHAN_USER_H

#include <kgo/chan.h>

int kgo_chan_send_user(struct kgo_chan *chan, const void __user *elem, ktime_t deadline);
int kgo_chan_recv_user(struct kgo_chan *chan, void __user *elem, ktime_t deadline);

#endif /* _KGO_SYNC_CHAN_USER_H */
