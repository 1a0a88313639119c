/* SPDX-License-Identifier: MIT */
/* Part of <kgo/bpf.h>: types, and what keeps the verifier out of the way. */
#ifndef KGO_BPF_BASE_H
#define KGO_BPF_BASE_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/kgo_bpf.h>

#include <bpf/bpf_helpers.h>

/* A file, channel, timer, lock, group or goroutine of the runtime; or a negative errno. */
typedef __s64 kgo_handle;

/* A deadline is a CLOCK_MONOTONIC time in nanoseconds: see kgo_after(). */
#define KGO_FOREVER	__LONG_MAX__
#define KGO_NOW		0L

#define KGO_MICROSECOND	1000ULL
#define KGO_MILLISECOND	(1000 * KGO_MICROSECOND)
#define KGO_SECOND	(1000 * KGO_MILLISECOND)

#define __kgo_inline static inline __attribute__((always_inline))

#define __kgo_is_array(x) (!__builtin_types_compatible_p(typeof(x), typeof((x) + 0)))

/* The size of @array, which must be one. */
#define __kgo_size(array) \
	(sizeof(array) + sizeof(struct { _Static_assert(__kgo_is_array(array), "not an array"); }))

/*
 * The verifier is shown the whole of an array, and the kfunc then checks the length
 * that is used. For a pointer this gives 0, and the verifier is shown the length.
 */
#define __kgo_room(data) (__kgo_is_array(data) ? sizeof(data) : 0)

/* A "text" argument of <linux/kgo_bpf.h>, and its length. */
#define __kgo_is_literal(x) \
	(__builtin_types_compatible_p(typeof(x), char[]) && __builtin_constant_p(x))
#define __kgo_text(x) \
	(__u64)(x), __builtin_choose_expr(__kgo_is_literal(x), sizeof(x) - 1, KGO_TEXT_TO_NUL)

/* A pointer to element @index of @array, or NULL if it has none. */
#define kgo_element(array, index)					\
({									\
	__u64 __index = (index);					\
	typeof(&(array)[0]) __element = NULL;				\
									\
	/* Or the compiler might test one copy, and use another. */	\
	barrier_var(__index);						\
	if (__index < __kgo_size(array) / sizeof((array)[0])) {		\
		barrier_var(__index);					\
		__element = &(array)[__index];				\
	}								\
	__element;							\
})

/*
 * A variable of @type that each goroutine has its own copy of; or NULL. Like a
 * static variable it starts as zeroes, and this expression always gives the same
 * one. It may be far larger than the stack, and lasts until the goroutine returns.
 */
#define kgo_local(type)							\
({									\
	static const char __key;					\
									\
	(type *)kgo_bpf_local((__u64)&__key, sizeof(type));		\
})

/* Copy @len bytes and return @len; or -E2BIG if either array is shorter. */
#define kgo_memcpy(to, from, len) __kgo_memcpy(to, __kgo_room(to), from, __kgo_room(from), len)

__kgo_inline long __kgo_memcpy(void *to, __u64 to_room, const void *from, __u64 from_room,
			       __u64 len)
{
	return kgo_bpf_memcpy(to, to_room ?: len, (void *)from, from_room ?: len, len);
}

/* Run one of the ring's operations. The arguments after @name are fields of a struct kgo_sqe. */
#define __kgo_op(deadline, value, name, ...)				\
({									\
	struct kgo_sqe __sqe = { .op = KGO_OP_##name, __VA_ARGS__ };	\
	__s64 __unwanted;						\
									\
	kgo_bpf_op(&__sqe, deadline, (value) ?: &__unwanted);		\
})

#define __kgo_do(...) __kgo_op(KGO_FOREVER, (__s64 *)NULL, __VA_ARGS__)

/* Close any handle, and wake those who wait on it. This works even when cancelled. */
__kgo_inline long kgo_close(kgo_handle handle)
{
	return __kgo_do(CLOSE, .handle = handle);
}

#endif /* KGO_BPF_BASE_H */
