// SPDX-License-Identifier: GPL-2.0
/*
 * Searching, comparing and parsing strings: the loops over bytes that are hardest
 * to get past the verifier. Global data can change under these, so they rely on
 * nothing that they have read before.
 */
#include <linux/ctype.h>
#include <linux/overflow.h>

#include "bpf/memory.h"
#include "io/buf.h"

#define SET_MAX 64	/* bytes that describe a set */

struct byte_range {
	u8 first, last;
};

/* Whether @byte is in the set, and then in which @range. */
static __always_inline bool find_range(struct byte_range *range, u8 byte, const u8 *set,
				       const u8 *end)
{
	while (set < end) {
		u8 first = *set++, last = first;

		if (set + 1 < end && *set == '-') {
			last = set[1];
			set += 2;
		}
		if (byte >= first && byte <= last) {
			*range = (struct byte_range){ first, last };
			return true;
		}
	}
	return false;
}

static __always_inline long span(const u8 *start, long len, long step, struct kgo_bpf_bytes set)
{
	const u8 *next = start, *end = start + len * step;
	struct byte_range range;

	while (next != end && find_range(&range, *next, set.data, set.data + set.len)) {
		u8 first = range.first, width = range.last - range.first;

		/* A byte is mostly in the same range as the one before it. */
		do
			next += step;
		while (next != end && (u8)(*next - first) <= width);
	}
	return (next - start) * step;
}

/* Unlike tolower(), which takes bytes for Latin-1. */
static u8 ascii_lower(u8 byte)
{
	return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

__bpf_kfunc_start_defs();

__bpf_kfunc long kgo_bpf_at(u64 text__ign, u64 len, u64 index)
{
	struct kgo_bpf_bytes text = kgo_bpf_text(kgo_bpf_self(), text__ign, len);

	if (text.len < 0)
		return text.len;
	return index < text.len ? (u8)text.data[index] : -ENOENT;
}

__bpf_kfunc long kgo_bpf_index_byte(u64 text__ign, u64 len, u8 byte)
{
	struct kgo_bpf_bytes text = kgo_bpf_text(kgo_bpf_self(), text__ign, len);
	const char *found;

	if (text.len < 0)
		return text.len;
	found = kgo_find_byte(text.data, byte, text.len);
	return found ? found - text.data : -ENOENT;
}

__bpf_kfunc long kgo_bpf_span(u64 text__ign, u64 len, u64 set__ign, u64 set_len, u32 backwards)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_bytes text = kgo_bpf_text(run, text__ign, len);
	struct kgo_bpf_bytes set = kgo_bpf_text(run, set__ign, set_len);

	if (text.len < 0 || set.len < 0)
		return min(text.len, set.len);
	if (set.len > SET_MAX)
		return -E2BIG;
	if (backwards)
		return span(text.data + text.len - 1, text.len, -1, set);
	return span(text.data, text.len, 1, set);
}

__bpf_kfunc long kgo_bpf_equal(u64 a__ign, u64 a_len, u64 b__ign, u64 b_len, u32 fold)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_bytes a = kgo_bpf_text(run, a__ign, a_len);
	struct kgo_bpf_bytes b = kgo_bpf_text(run, b__ign, b_len);

	if (a.len < 0 || a.len != b.len)
		return false;
	for (long i = 0; i < a.len; i++)
		if (a.data[i] != b.data[i] &&
		    !(fold && ascii_lower(a.data[i]) == ascii_lower(b.data[i])))
			return false;
	return true;
}

/* The kernel's parsers need a NUL, and take prefixes and newlines that protocols do not. */
__bpf_kfunc long kgo_bpf_parse_int(u64 text__ign, u64 len, u32 base, s64 *number)
{
	struct kgo_bpf_bytes text = kgo_bpf_text(kgo_bpf_self(), text__ign, len);
	bool negative = text.len > 1 && text.data[0] == '-';
	u64 sum = 0;

	if (text.len <= 0 || base < 2 || base > 16)
		return text.len < 0 ? text.len : -EINVAL;
	for (long i = negative; i < text.len; i++) {
		u8 byte = text.data[i];
		unsigned int digit = isdigit(byte) ? byte - '0' : hex_to_bin(byte);

		if (digit >= base)
			return -EINVAL;
		if (check_mul_overflow(sum, base, &sum) || check_add_overflow(sum, digit, &sum))
			return -ERANGE;
	}
	if (sum > (u64)S64_MAX + negative)
		return -ERANGE;
	*number = negative ? -sum : sum;
	return 0;
}

__bpf_kfunc long kgo_bpf_str_copy(void *to, u32 to__sz, u64 text__ign, u64 len)
{
	struct kgo_bpf_bytes text = kgo_bpf_text(kgo_bpf_self(), text__ign, len);

	if (text.len > (long)to__sz)
		return -E2BIG;
	if (text.len > 0)
		memmove(to, text.data, text.len);
	return text.len;
}

__bpf_kfunc_end_defs();
