// SPDX-License-Identifier: GPL-2.0
/* The tracepoints' definitions, and what they work out once they are on. */
#include "sched/sched.h"

/* Of a wait's "how", or of its state. */
const char *kgo_wait_name(unsigned long how)
{
	/* No default, so that the compiler points out a reason with no name. */
	switch ((enum kgo_wait_reason)(how & KGO_WAIT_REASON_MASK)) {
	case KGO_WAIT_PARK:		return "park";
	case KGO_WAIT_SUSPENDED:	return "suspended";
	case KGO_WAIT_SLEEP:		return "sleep";
	case KGO_WAIT_JOIN:		return "join";
	case KGO_WAIT_GROUP:		return "group";
	case KGO_WAIT_GROUP_ROOM:	return "group-room";
	case KGO_WAIT_CHAN_SEND:	return "chan-send";
	case KGO_WAIT_CHAN_RECV:	return "chan-recv";
	case KGO_WAIT_SELECT:		return "select";
	case KGO_WAIT_MUTEX:		return "mutex";
	case KGO_WAIT_RWMUTEX:		return "rwmutex";
	case KGO_WAIT_SEMAPHORE:	return "semaphore";
	case KGO_WAIT_COND:		return "cond";
	case KGO_WAIT_ONCE:		return "once";
	case KGO_WAIT_TIMER:		return "timer";
	case KGO_WAIT_QUEUE:		return "wait-queue";
	case KGO_WAIT_IO_READ:		return "io-read";
	case KGO_WAIT_IO_WRITE:		return "io-write";
	case KGO_WAIT_IO_DONE:		return "io-done";
	case KGO_WAIT_RING:		return "ring";
	}
	return "unknown";
}

static inline int kgo_trace_p(const struct kgo_runtime *rt)
{
	const struct kgo_p *p = kgo_current_p(rt);

	return p ? p->index : -1;
}

static inline u64 kgo_trace_id(const struct kgo_g *g)
{
	return g ? g->id : 0;
}

static inline u64 kgo_trace_self(void)
{
	return kgo_trace_id(kgo_self());
}

/* Where the caller's wake-up sends @g; see ready.c. */
static inline const char *kgo_trace_queue(const struct kgo_g *g, enum kgo_wake_route route)
{
	if (READ_ONCE(g->pinned_m))
		return "pinned";
	if (route == KGO_WAKE_DUE)
		return "due";
	return route == KGO_WAKE_NEXT && kgo_current_p(g->rt) ? "next" : "inbox";
}

/* Why the calling M takes its goroutine off. */
static inline const char *kgo_trace_cause(const struct kgo_runtime *rt)
{
	const struct kgo_p *p = kgo_current_p(rt);

	if (!p)
		return "no-p";
	if (READ_ONCE(rt->stops))
		return "stop-world";
	return kgo_slice_is_over(p) ? "slice" : "other";
}

#define CREATE_TRACE_POINTS
#include "sched/trace.h"
