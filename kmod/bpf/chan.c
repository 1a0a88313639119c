// SPDX-License-Identifier: GPL-2.0
/* Channels for BPF goroutines. */
#include "bpf/memory.h"
#include "sync/chan.h"

static __always_inline struct kgo_chan *find_chan(struct kgo_bpf_run *run, u64 id, u32 elem_size)
{
	struct kgo_handle *handle = kgo_bpf_handle(run, id, &kgo_chan_handle);
	struct kgo_chan *chan;

	if (IS_ERR(handle))
		return ERR_CAST(handle);
	chan = handle->object;
	return chan->elem_size == elem_size ? chan : ERR_PTR(-EMSGSIZE);
}

static noinline int transfer_slow(u64 id, void *elem, u32 elem_size, ktime_t deadline, bool send)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_chan *chan = find_chan(run, id, elem_size);

	if (IS_ERR(chan))
		return PTR_ERR(chan);
	return kgo_bpf_may_park(run, send ? kgo_chan_send_raw(chan, elem, deadline) :
					    kgo_chan_recv_raw(chan, elem, deadline));
}

/* Most calls need nothing around them, and so can be tail calls with no frame. */
static __always_inline int transfer(u64 id, void *elem, u32 elem_size, ktime_t deadline, bool send)
{
	struct kgo_g *g = likely(elem_size == sizeof(long)) ? kgo_bpf_quiet_g() : NULL;
	struct kgo_handle *handle;
	struct kgo_chan *chan;

	if (unlikely(!g || g->bpf->guarded))
		return transfer_slow(id, elem, elem_size, deadline, send);
	handle = kgo_bpf_slot(g->bpf, id);
	chan = handle->object;
	if (unlikely(!kgo_handle_is(handle, id, &kgo_chan_handle) || chan->elem_size != elem_size))
		return transfer_slow(id, elem, elem_size, deadline, send);
	return send ? kgo_chan_send_word(chan, elem, deadline, g) :
		      kgo_chan_recv_word(chan, elem, deadline, g);
}

__bpf_kfunc_start_defs();

__bpf_kfunc int kgo_bpf_chan_send(u64 chan, void *elem, u32 elem__sz, s64 deadline)
{
	return transfer(chan, elem, elem__sz, deadline, true);
}

__bpf_kfunc int kgo_bpf_chan_recv(u64 chan, void *elem, u32 elem__sz, s64 deadline)
{
	return transfer(chan, elem, elem__sz, deadline, false);
}

__bpf_kfunc int kgo_bpf_chan_try(u64 chan, void *elem, u32 elem__sz, u32 send)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_chan *found = find_chan(run, chan, elem__sz);

	return PTR_ERR_OR_ZERO(found) ?: kgo_bpf_charge(run, elem__sz) ?:
	       kgo_chan_try(found, send ? KGO_CHAN_SEND : KGO_CHAN_RECV, elem);
}

__bpf_kfunc_end_defs();
