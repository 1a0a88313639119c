// SPDX-License-Identifier: GPL-2.0
/* A user element can fault, so it passes through kernel memory, outside the lock. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "sync/chan.h"
#include "sync/chan_user.h"

static int transfer(struct kgo_chan *chan, enum kgo_chan_dir dir, void *elem, bool wait,
		    ktime_t deadline)
{
	if (!wait)
		return kgo_chan_try(chan, dir, elem);
	if (dir == KGO_CHAN_SEND)
		return kgo_chan_send_raw(chan, elem, deadline);
	return kgo_chan_recv_raw(chan, elem, deadline);
}

static int transfer_through(struct kgo_chan *chan, enum kgo_chan_dir dir, void __user *elem,
			    void *copy, bool wait, ktime_t deadline)
{
	size_t size = chan->elem_size;
	int err;

	if (copy_from_user(copy, elem, size))
		return -EFAULT;
	/* Writing back what is there proves that a received element has somewhere to go. */
	if (dir == KGO_CHAN_RECV && copy_to_user(elem, copy, size))
		return -EFAULT;

	err = transfer(chan, dir, copy, wait, deadline);
	if (!err && dir == KGO_CHAN_RECV && copy_to_user(elem, copy, size))
		return -EFAULT;
	return err;
}

static int transfer_user(struct kgo_chan *chan, enum kgo_chan_dir dir, void __user *elem,
			 bool wait, ktime_t deadline)
{
	struct kgo_g *g = kgo_current_g();
	size_t size = chan->elem_size;
	u64 small[2];
	void *copy;
	int err;

	if (dir == KGO_CHAN_RECV && !elem)
		return transfer(chan, dir, NULL, wait, deadline);
	if (size <= sizeof(small))
		return transfer_through(chan, dir, elem, small, wait, deadline);

	copy = g ? kgo_scratch(g, size) : kvmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!copy)
		return -ENOMEM;
	err = transfer_through(chan, dir, elem, copy, wait, deadline);
	if (!g)
		kvfree(copy);
	return err;
}

int kgo_chan_send_user(struct kgo_chan *chan, const void __user *elem, ktime_t deadline)
{
	return transfer_user(chan, KGO_CHAN_SEND, (void __user *)elem, true, deadline);
}

int kgo_chan_recv_user(struct kgo_chan *chan, void __user *elem, ktime_t deadline)
{
	return transfer_user(chan, KGO_CHAN_RECV, elem, true, deadline);
}

int kgo_chan_try_send_user(struct kgo_chan *chan, const void __user *elem)
{
	return transfer_user(chan, KGO_CHAN_SEND, (void __user *)elem, false, KGO_NOW);
}

int kgo_chan_try_recv_user(struct kgo_chan *chan, void __user *elem)
{
	return transfer_user(chan, KGO_CHAN_RECV, elem, false, KGO_NOW);
}
