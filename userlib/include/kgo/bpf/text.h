/* SPDX-License-Identifier: MIT */
/*
 * Part of <kgo/bpf.h>: strings.
 *
 * A kgo_str refers to bytes in a buffered reader or in a kgo_local() variable. It is
 * just a number, so it can be sliced and stored freely, and is checked when used.
 * A negative one is an errno, which slicing keeps and most other calls return.
 *
 * An argument called @text may also be a literal, or a pointer to characters in
 * global data that end with a NUL.
 */
#ifndef KGO_BPF_TEXT_H
#define KGO_BPF_TEXT_H

#include <kgo/bpf/base.h>

typedef __s64 kgo_str;

/* The string of @len bytes at @data, which are in a kgo_local() variable; or -EFAULT. */
__kgo_inline kgo_str kgo_str_of(const void *data, __u64 len)
{
	return kgo_bpf_str_of((__u64)data, len);
}

/*
 * 0 for an errno. This and the next have no branch, since each would double the paths
 * for the verifier to walk. The barriers keep the compiler from making one.
 */
__kgo_inline long kgo_len(kgo_str str)
{
	__s64 failed = str >> 63;

	barrier_var(failed);
	return str & ~failed & KGO_STR_LEN_MASK;
}

__kgo_inline __u64 __kgo_at_most_len(kgo_str str, __u64 n)
{
	__u64 excess = n - kgo_len(str);
	__s64 fits = (__s64)(excess & ~n) >> 63;

	barrier_var(fits);
	return n - (excess & ~fits);
}

/* The first @n bytes, and all but those. A string may be shorter than @n. */
__kgo_inline kgo_str kgo_prefix(kgo_str str, __u64 n)
{
	return str - kgo_len(str) + __kgo_at_most_len(str, n);
}

__kgo_inline kgo_str kgo_skip(kgo_str str, __u64 n)
{
	n = __kgo_at_most_len(str, n);
	return str + (n << KGO_STR_START_SHIFT) - n;
}

/* The byte at @index, or where @byte first is; or -ENOENT. */
#define kgo_at(text, index)		kgo_bpf_at(__kgo_text(text), index)
#define kgo_index_byte(text, byte)	kgo_bpf_index_byte(__kgo_text(text), byte)

/* What comes before the first @byte, or all of @str if it has none. */
__kgo_inline kgo_str kgo_before(kgo_str str, char byte)
{
	return kgo_prefix(str, kgo_index_byte(str, byte));
}

/* kgo_before(), which also takes that and the @byte off *@str. */
__kgo_inline kgo_str kgo_cut(kgo_str *str, char byte)
{
	kgo_str before = kgo_before(*str, byte);

	*str = kgo_skip(*str, kgo_len(before) + 1);
	return before;
}

#define __KGO_SET_MAX 64

/* The bits of a set's word for the bytes below @byte, which counts from that word's first. */
__kgo_inline __u64 __kgo_bits_below(int byte)
{
	return byte <= 0 ? 0 : byte >= 64 ? ~0ULL : (1ULL << byte) - 1;
}

/* The compiler works this out, and leaves four constants. */
__kgo_inline __u64 __kgo_set_word(const char *set, int len, int base)
{
	__u64 bits = 0;
	int next = 0;

#pragma unroll
	for (int i = 0; i < __KGO_SET_MAX; i++) {
		int last = i + 2 < len && set[i + 1] == '-' ? i + 2 : i;

		if (i < next || i >= len)
			continue;
		bits |= __kgo_bits_below((__u8)set[last] + 1 - base) &
			~__kgo_bits_below((__u8)set[i] - base);
		next = last + 1;
	}
	return bits;
}

__kgo_inline long __kgo_span(__u64 text, __u64 len, const char *set, int set_len, bool backwards)
{
	struct kgo_byte_set bytes = {{
		__kgo_set_word(set, set_len, 0), __kgo_set_word(set, set_len, 64),
		__kgo_set_word(set, set_len, 128), __kgo_set_word(set, set_len, 192),
	}};

	return kgo_bpf_span(text, len, &bytes, backwards);
}

#define __kgo_set(x) "" x, sizeof(x) - 1 + \
	sizeof(struct { _Static_assert(sizeof(x) - 1 <= __KGO_SET_MAX, "the set is too long"); })

/* How many bytes at the start of @text are in @set, a literal such as "a-z_" of up to 64. */
#define kgo_span(text, set) __kgo_span(__kgo_text(text), __kgo_set(set), false)

/* Without the spaces and tabs at either end. */
__kgo_inline kgo_str kgo_trim(kgo_str str)
{
	str = kgo_skip(str, kgo_span(str, " \t"));
	return kgo_prefix(str, kgo_len(str) - __kgo_span(str, 0, __kgo_set(" \t"), true));
}

/* A short literal becomes a constant, which the compiler works out. */
__kgo_inline bool __kgo_equal_word(kgo_str str, const char *literal, int len, bool fold)
{
	__u64 word = 0, cases = 0;

#pragma unroll
	for (int i = 0; i < 8; i++) {
		if (i >= len)
			continue;
		word |= (__u64)(__u8)literal[i] << 8 * i;
		if (fold && (__u8)((literal[i] | 0x20) - 'a') < 26)
			cases |= 0x20ULL << 8 * i;
	}
	return (kgo_bpf_word(str) | cases) == (word | cases);
}

/* Strings of different lengths are told apart with no call. */
__kgo_inline bool __kgo_equal(kgo_str str, __u64 text, __u64 len, bool fold)
{
	if (len != KGO_TEXT_TO_NUL && len != (str & KGO_STR_LEN_MASK))
		return false;
	if (len >= 1 && len <= sizeof(__u64) && *(const char *)text)
		return __kgo_equal_word(str, (const char *)text, len, fold);
	return kgo_bpf_equal(str, 0, text, len, fold);
}

/* The second ignores the case of ASCII letters. An errno equals nothing. */
#define kgo_equal(str, text)		__kgo_equal(str, __kgo_text(text), false)
#define kgo_equal_fold(str, text)	__kgo_equal(str, __kgo_text(text), true)
#define kgo_has_prefix(str, literal)	kgo_equal(kgo_prefix(str, sizeof("" literal) - 1), literal)

/* Parse digits in a @base up to 16, perhaps after a "-". Returns 0, -EINVAL or -ERANGE. */
#define kgo_parse_int(text, base, number) __kgo_parse_int(__kgo_text(text), base, number)

__kgo_inline long __kgo_parse_int(__u64 text, __u64 len, __u32 base, long *number)
{
	return kgo_bpf_parse_int(text, len, base, (__s64 *)number);
}

/* Copy @text into @array, with no NUL. Returns its length; or -E2BIG, having copied nothing. */
#define kgo_str_copy(array, text) kgo_bpf_str_copy(array, __kgo_size(array), __kgo_text(text))

/*
 * A format is a literal, in which %d, %u and %x take numbers of any size, %c a byte
 * and %s a text. There are no widths or flags.
 */
#define __kgo_format(call, ...)						\
({										\
	_Pragma("clang diagnostic push")					\
	_Pragma("clang diagnostic ignored \"-Wint-conversion\"")		\
	__u64 __values[] = { __VA_ARGS__ __VA_OPT__(,) 0 };			\
	_Pragma("clang diagnostic pop")						\
										\
	call;									\
})

/* The last value is there only to keep the array from being empty. */
#define __kgo_values __values, sizeof(__values) - sizeof(__values[0])

/* Format into @array, with no NUL. Returns the length, or -E2BIG. */
#define kgo_format(array, fmt, ...) \
	__kgo_format(kgo_bpf_format(array, __kgo_size(array), "" fmt, __kgo_values), __VA_ARGS__)

/* Write a line to the tracepoint kgo:kgo_log, which "kgoctl log" shows. */
#define kgo_log(fmt, ...) __kgo_format(kgo_bpf_log("" fmt, __kgo_values), __VA_ARGS__)

#endif /* KGO_BPF_TEXT_H */
