/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracepoints, which Documentation/watching.rst describes. While off, each is
 * one no-op instruction. Arguments are what the caller has at hand anyway, and
 * everything else is worked out here.
 *
 * Every event starts with the runtime's id, and with the index of the P that it
 * happened on, or -1. Goroutine 0 is none.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kgo

#if !defined(_KGO_SCHED_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _KGO_SCHED_TRACE_H

#include <linux/tracepoint.h>

#include "sched/sched.h"

#define KGO_TRACE_WORD	12	/* room for a name, which unlike a number any tool can show */

TRACE_EVENT(kgo_create,
	    TP_PROTO(const struct kgo_runtime *rt),
	    TP_ARGS(rt),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __field(pid_t, owner)
			     __array(char, name, TASK_COMM_LEN)),
	    TP_fast_assign(__entry->runtime = rt->id;
			   __entry->p = -1;
			   __entry->owner = pid_nr(rt->owner.tgid);
			   strscpy_pad(__entry->name, rt->name, TASK_COMM_LEN)),
	    TP_printk("runtime=%llu p=%d owner=%d name=%s",
		      __entry->runtime, __entry->p, __entry->owner, __entry->name));

TRACE_EVENT(kgo_spawn,
	    TP_PROTO(const struct kgo_g *g),
	    TP_ARGS(g),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __field(u64, goid)
			     __field(u64, parent)
			     __field(void *, fn)
			     __field(void *, site)),
	    TP_fast_assign(__entry->runtime = g->rt->id;
			   __entry->p = kgo_trace_p(g->rt);
			   __entry->goid = g->id;
			   __entry->parent = kgo_trace_self();
			   __entry->fn = g->fn;
			   __entry->site = (void *)g->spawn_site),
	    TP_printk("runtime=%llu p=%d goid=%llu parent=%llu fn=%ps site=%pS",
		      __entry->runtime, __entry->p, __entry->goid, __entry->parent, __entry->fn,
		      __entry->site));

TRACE_EVENT(kgo_run,
	    TP_PROTO(const struct kgo_g *g),
	    TP_ARGS(g),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __field(u64, goid)
			     __field(void *, fn)),
	    TP_fast_assign(__entry->runtime = g->rt->id;
			   __entry->p = kgo_trace_p(g->rt);
			   __entry->goid = g->id;
			   __entry->fn = g->fn),
	    TP_printk("runtime=%llu p=%d goid=%llu fn=%ps",
		      __entry->runtime, __entry->p, __entry->goid, __entry->fn));

TRACE_EVENT(kgo_park,
	    TP_PROTO(const struct kgo_g *g),
	    TP_ARGS(g),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __array(char, reason, KGO_TRACE_WORD)
			     __field(u64, goid)),
	    TP_fast_assign(__entry->runtime = g->rt->id;
			   __entry->p = kgo_trace_p(g->rt);
			   __entry->goid = g->id;
			   strscpy_pad(__entry->reason, kgo_wait_name(READ_ONCE(g->wait.state)),
				       KGO_TRACE_WORD)),
	    TP_printk("runtime=%llu p=%d goid=%llu reason=%s",
		      __entry->runtime, __entry->p, __entry->goid, __entry->reason));

/* By the waker, and so before kgo_park if the goroutine is still on its way there. */
TRACE_EVENT(kgo_ready,
	    TP_PROTO(const struct kgo_g *g, enum kgo_wake_route route),
	    TP_ARGS(g, route),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __array(char, queue, KGO_TRACE_WORD)
			     __field(u64, goid)
			     __field(u64, waker)
			     __field(int, result)),
	    TP_fast_assign(__entry->runtime = g->rt->id;
			   __entry->p = kgo_trace_p(g->rt);
			   __entry->goid = g->id;
			   __entry->waker = kgo_trace_self();
			   __entry->result = g->wait.result;
			   strscpy_pad(__entry->queue, kgo_trace_queue(g, route), KGO_TRACE_WORD)),
	    TP_printk("runtime=%llu p=%d goid=%llu waker=%llu queue=%s result=%d",
		      __entry->runtime, __entry->p, __entry->goid, __entry->waker,
		      __entry->queue, __entry->result));

TRACE_EVENT(kgo_yield,
	    TP_PROTO(const struct kgo_g *g),
	    TP_ARGS(g),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __field(u64, goid)),
	    TP_fast_assign(__entry->runtime = g->rt->id;
			   __entry->p = kgo_trace_p(g->rt);
			   __entry->goid = g->id),
	    TP_printk("runtime=%llu p=%d goid=%llu",
		      __entry->runtime, __entry->p, __entry->goid));

TRACE_EVENT(kgo_preempt,
	    TP_PROTO(const struct kgo_g *g),
	    TP_ARGS(g),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __array(char, cause, KGO_TRACE_WORD)
			     __field(u64, goid)),
	    TP_fast_assign(__entry->runtime = g->rt->id;
			   __entry->p = kgo_trace_p(g->rt);
			   __entry->goid = g->id;
			   strscpy_pad(__entry->cause, kgo_trace_cause(g->rt), KGO_TRACE_WORD)),
	    TP_printk("runtime=%llu p=%d goid=%llu cause=%s",
		      __entry->runtime, __entry->p, __entry->goid, __entry->cause));

TRACE_EVENT(kgo_exit,
	    TP_PROTO(const struct kgo_g *g),
	    TP_ARGS(g),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __field(u64, goid)
			     __field(long, result)),
	    TP_fast_assign(__entry->runtime = g->rt->id;
			   __entry->p = kgo_trace_p(g->rt);
			   __entry->goid = g->id;
			   __entry->result = g->result),
	    TP_printk("runtime=%llu p=%d goid=%llu result=%ld",
		      __entry->runtime, __entry->p, __entry->goid, __entry->result));

TRACE_EVENT(kgo_steal,
	    TP_PROTO(const struct kgo_p *p, const struct kgo_p *victim, unsigned int count),
	    TP_ARGS(p, victim, count),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __field(int, victim)
			     __field(unsigned int, count)),
	    TP_fast_assign(__entry->runtime = p->rt->id;
			   __entry->p = p->index;
			   __entry->victim = victim->index;
			   __entry->count = count),
	    TP_printk("runtime=%llu p=%d victim=%d count=%u",
		      __entry->runtime, __entry->p, __entry->victim, __entry->count));

/* Not for a goroutine that yields or is preempted, which has its own event. */
TRACE_EVENT(kgo_global_put,
	    TP_PROTO(const struct kgo_runtime *rt, unsigned int count),
	    TP_ARGS(rt, count),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __field(unsigned int, count)),
	    TP_fast_assign(__entry->runtime = rt->id;
			   __entry->p = kgo_trace_p(rt);
			   __entry->count = count),
	    TP_printk("runtime=%llu p=%d count=%u",
		      __entry->runtime, __entry->p, __entry->count));

TRACE_EVENT(kgo_global_get,
	    TP_PROTO(const struct kgo_p *p, unsigned int count),
	    TP_ARGS(p, count),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __field(unsigned int, count)),
	    TP_fast_assign(__entry->runtime = p->rt->id;
			   __entry->p = p->index;
			   __entry->count = count),
	    TP_printk("runtime=%llu p=%d count=%u",
		      __entry->runtime, __entry->p, __entry->count));

/* @m is the caller, or asleep. */
TRACE_EVENT(kgo_handoff,
	    TP_PROTO(const struct kgo_m *m),
	    TP_ARGS(m),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __field(pid_t, thread)
			     __field(u64, goid)),
	    TP_fast_assign(__entry->runtime = m->rt->id;
			   __entry->p = m->p->index;
			   __entry->thread = m->task->pid;
			   __entry->goid = kgo_trace_id(m->hot.g ?: m->blocked_g)),
	    TP_printk("runtime=%llu p=%d goid=%llu thread=%d",
		      __entry->runtime, __entry->p, __entry->goid, __entry->thread));

DECLARE_EVENT_CLASS(kgo_world,
		    TP_PROTO(const struct kgo_runtime *rt),
		    TP_ARGS(rt),
		    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
				     __field(unsigned int, procs)),
		    TP_fast_assign(__entry->runtime = rt->id;
				   __entry->p = -1;
				   __entry->procs = rt->nr_procs),
		    TP_printk("runtime=%llu p=%d procs=%u",
			      __entry->runtime, __entry->p, __entry->procs));

DEFINE_EVENT(kgo_world, kgo_stop_world,
	     TP_PROTO(const struct kgo_runtime *rt),
	     TP_ARGS(rt));

DEFINE_EVENT(kgo_world, kgo_start_world,
	     TP_PROTO(const struct kgo_runtime *rt),
	     TP_ARGS(rt));

/* A line from the calling goroutine @g: @len bytes, which need not end in a NUL. */
TRACE_EVENT(kgo_log,
	    TP_PROTO(const struct kgo_g *g, const char *text, size_t len),
	    TP_ARGS(g, text, len),
	    TP_STRUCT__entry(__field(u64, runtime) __field(int, p)
			     __field(u64, goid)
			     __dynamic_array(char, text, len + 1)),
	    TP_fast_assign(__entry->runtime = g->rt->id;
			   __entry->p = kgo_trace_p(g->rt);
			   __entry->goid = g->id;
			   memcpy(__get_str(text), text, len);
			   __get_str(text)[len] = '\0'),
	    TP_printk("runtime=%llu p=%d goid=%llu text=%s",
		      __entry->runtime, __entry->p, __entry->goid, __get_str(text)));

#endif /* _KGO_SCHED_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH sched
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
