// SPDX-License-Identifier: GPL-2.0
/* A user element can fault, so it passes through kernel memory, outside the lock. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "sync/chan.h"
#include "sync/chan_user.h"

/* Inline, since copies of a constant size need no checks at run time. */
static __always_inline int transfer_through(struct kgo_chan *chan, enum kgo_chan_dir dir,
					    void __user *elem, void *copy, size_t size,
					    ktime_t deadline)
{
	int err;

	if (copy_from_user(copy, elem, size))
		return -EFAULT;
	if (dir == KGO_CHAN_SEND)
		return kgo_chan_send_raw(chan, copy, deadline);

	/* Writing back what is there proves that a received element has somewhere to go. */
	if (copy_to_user(elem, copy, size))
		return -EFAULT;
	err = kgo_chan_recv_raw(chan, copy, deadline);
	if (!err && copy_to_user(elem, copy, size))
		return -EFAULT;
	return err;
}

static int transfer_user(struct kgo_chan *chan, enum kgo_chan_dir dir, void __user *elem,
			 ktime_t deadline)
{
	struct kgo_g *g = kgo_current_g();
	size_t size = chan->elem_size;
	u64 small[2];
	void *copy;
	int err;

	if (dir == KGO_CHAN_RECV && !elem)
		return kgo_chan_recv_raw(chan, NULL, deadline);
	if (size == sizeof(u64))
		return transfer_through(chan, dir, elem, small, sizeof(u64), deadline);
	if (size <= sizeof(small))
		return transfer_through(chan, dir, elem, small, size, deadline);

	copy = g ? kgo_scratch(g, size) : kvmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!copy)
		return -ENOMEM;
	err = transfer_through(chan, dir, elem, copy, size, deadline);
	if (!g)
		kvfree(copy);
	return err;
}

int kgo_chan_send_user(struct kgo_chan *chan, const void __user *elem, ktime_t deadline)
{
	return transfer_user(chan, KGO_CHAN_SEND, (void __user *)elem, deadline);
}

int kgo_chan_recv_user(struct kgo_chan *chan, void __user *elem, ktime_t deadline)
{
	return transfer_user(chan, KGO_CHAN_RECV, elem, deadline);
}
