/* SPDX-License-Identifier: MIT */
/* Part of <kgo/bpf.h>: goroutines, loops, time and groups. */
#ifndef KGO_BPF_GOROUTINE_H
#define KGO_BPF_GOROUTINE_H

#include <kgo/bpf/base.h>

/*
 * Begin a function that can be spawned, and that is registered as @name. It returns
 * a long, and @args points to its struct kgo_bpf_args.
 */
#define KGO_FUNC(name, args)						\
	__kgo_inline long name##_body(struct kgo_bpf_args *args);	\
	SEC("syscall") int name(struct kgo_bpf_args *context)		\
	{								\
		context->result = name##_body(context);			\
		return 0;						\
	}								\
	__kgo_inline long name##_body(struct kgo_bpf_args *args __attribute__((unused)))

/* For spawning a function that is defined further down. */
#define KGO_DECLARE(name) int name(struct kgo_bpf_args *context)

__kgo_inline void __kgo_loop_end(struct bpf_iter_kgo *loop)
{
	bpf_iter_kgo_destroy(loop);
}

/* The comparison is for the verifier, which learns from it that @i is in range. */
__kgo_inline bool __kgo_loop_next(struct bpf_iter_kgo *loop, __u64 *i, __u64 count)
{
	const __u64 *round = bpf_iter_kgo_next(loop);

	if (!round)
		return false;
	*i = *round;
	return *i < count;
}

#define __kgo_loop(count, condition)							\
	for (struct bpf_iter_kgo __loop __attribute__((cleanup(__kgo_loop_end))),	\
	     *__start __attribute__((unused)) = (bpf_iter_kgo_new(&__loop, count), NULL); \
	     condition;)

/*
 * Repeat a statement for ever, or with @i from 0 to @count - 1. Each round begins
 * with a safe point, and the loop ends there once the goroutine is cancelled.
 */
#define kgo_loop __kgo_loop(~0ULL, bpf_iter_kgo_next(&__loop))
#define kgo_for(i, count)								\
	for (__u64 i, __count = (count), __once = 1; __once; __once = 0)		\
		__kgo_loop(__count, __kgo_loop_next(&__loop, &i, __count))

/* Wherever a group is asked for, besides KGO_GROUP_SELF for the caller's own. */
#define KGO_GROUP_ROOT 0

/*
 * Start a goroutine in @group. The rest are any of ".arg =", ".arg2 =" and
 * ".handle =". It runs whatever is registered under the name of @fn when it starts.
 * Returns 0, -ENOENT, -ECANCELED, -EAGAIN at a limit, or -ENOMEM.
 */
#define kgo_spawn(group, fn, ...) ((void)sizeof(&(fn)), kgo_spawn_named(group, #fn, __VA_ARGS__))

/* The same for a function of another object. @name is a literal. */
#define kgo_spawn_named(group, name, ...)						\
({											\
	struct kgo_bpf_args __args = { __VA_ARGS__ };					\
											\
	kgo_bpf_spawn(group, name, __args.arg, __args.arg2, __args.handle);		\
})

/* kgo_spawn() that waits for room in a group with a limit. */
#define kgo_spawn_wait(group, deadline, fn, ...)					\
	((void)sizeof(&(fn)),								\
	 kgo_bpf_spawn_wait(group, #fn, &(struct kgo_bpf_args){ __VA_ARGS__ }, deadline))

/* A safe point and nothing more. After a loop, it tells whether that was cancelled. */
__kgo_inline long kgo_check(void)
{
	return kgo_bpf_check();
}

__kgo_inline long kgo_yield(void)
{
	return kgo_bpf_yield();
}

/* The time that is @ns nanoseconds from now; KGO_FOREVER if that is too far. */
__kgo_inline __s64 kgo_after(__u64 ns)
{
	return kgo_bpf_after(ns);
}

__kgo_inline __s64 kgo_now(void)
{
	return kgo_after(0);
}

__kgo_inline long kgo_sleep_until(__s64 time)
{
	return kgo_bpf_sleep_until(time);
}

__kgo_inline long kgo_sleep(__u64 ns)
{
	return kgo_sleep_until(kgo_after(ns));
}

/* An id for the caller, which the process can use too. It is good until the caller returns. */
__kgo_inline kgo_handle kgo_self(void)
{
	return kgo_bpf_own_id();
}

/* Wait for the caller's permit, and use it up. */
__kgo_inline long kgo_park(__s64 deadline)
{
	return kgo_bpf_park(deadline);
}

/* Give a goroutine its permit, or cancel it. Returns 0, or -ESRCH if it has returned. */
__kgo_inline long kgo_unpark(kgo_handle id)
{
	return kgo_bpf_signal(id, false);
}

__kgo_inline long kgo_cancel(kgo_handle id)
{
	return kgo_bpf_signal(id, true);
}

/*
 * Post a completion with KGO_CQE_MORE, and wait if the ring is full. It carries the
 * user data of the submission that the caller, or the goroutine that spawned it, is for.
 */
__kgo_inline long kgo_post(__s64 result, __s64 value, __s64 deadline)
{
	return kgo_bpf_post(result, value, deadline);
}

struct kgo_group_opts {
	__s64 deadline;		/* if not zero, when the group cancels itself */
	__u32 limit;		/* if not zero, the most goroutines at once */
	bool cancel_on_error;
};

/* A group in @parent. The rest are fields of the above. kgo_close() cancels and ends it. */
#define kgo_group_create(parent, ...)							\
({											\
	struct kgo_group_opts __opts = { __VA_ARGS__ };					\
											\
	__kgo_do(GROUP_MAKE, .handle = (parent), .arg = __opts.deadline, .aux = __opts.limit, \
		 .op_flags = __opts.cancel_on_error ? KGO_GROUP_FAIL_FAST : 0);		\
})

__kgo_inline long kgo_group_cancel(kgo_handle group)
{
	return kgo_bpf_group_cancel(group);
}

__kgo_inline long kgo_group_wait(kgo_handle group, __s64 deadline)
{
	return kgo_bpf_group_wait(group, deadline);
}

/* Returns 0, -ETIMEDOUT if a deadline cancelled it, or -ECANCELED. */
__kgo_inline long kgo_group_cancelled(kgo_handle group)
{
	return kgo_bpf_group_cancelled(group);
}

/* The first failure among its goroutines, or 0. */
__kgo_inline long kgo_group_error(kgo_handle group)
{
	__s64 error = 0;
	long ret = __kgo_op(KGO_NOW, &error, GROUP_WAIT, .handle = group);

	return ret == -EBADF || ret == -EBADFD ? ret : error;
}

/* Have @handle closed when @group ends. */
__kgo_inline long kgo_group_own(kgo_handle group, kgo_handle handle)
{
	return __kgo_do(GROUP_OWN, .handle = group, .arg = handle);
}

#endif /* KGO_BPF_GOROUTINE_H */
