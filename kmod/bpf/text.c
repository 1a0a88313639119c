// SPDX-License-Identifier: GPL-2.0
/*
 * Searching, comparing and parsing strings: the loops over bytes that are hardest
 * to get past the verifier. Global data can change under these, so they rely on
 * nothing that they have read before.
 */
#include <linux/ctype.h>
#include <linux/overflow.h>
#include <linux/unaligned.h>

#include "bpf/memory.h"
#include "io/buf.h"

static __always_inline bool in_set(const struct kgo_byte_set *set, u8 byte)
{
	return test_bit(byte, (const unsigned long *)set->bits);
}

/* Unlike tolower(), which takes bytes for Latin-1. */
static u8 ascii_lower(u8 byte)
{
	return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

__bpf_kfunc_start_defs();

__bpf_kfunc long kgo_bpf_at(u64 text__ign, u64 len, u64 index)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_bytes text;

	if (!run)
		return -EPERM;
	text = kgo_bpf_find_text(run, text__ign, len);
	if (text.len < 0)
		return text.len;
	return kgo_bpf_settle(run, index < text.len ? (u8)text.data[index] : -ENOENT);
}

__bpf_kfunc u64 kgo_bpf_word(u64 str)
{
	const struct kgo_bpf_run *run = kgo_bpf_self();
	const struct kgo_bpf_block *block = run ? kgo_bpf_block_of(run, str) : NULL;
	struct kgo_bpf_bytes text;
	u64 word = 0;

	if (!block)
		return 0;
	text = kgo_bpf_block_bytes(block, str);
	if (text.len <= 0 || text.len > sizeof(word))
		return 0;
	if (likely(text.data + sizeof(word) <= block->data + block->size))
		return get_unaligned_le64(text.data) & GENMASK_ULL(8 * text.len - 1, 0);
	while (text.len--)
		word = word << 8 | (u8)text.data[text.len];
	return word;
}

__bpf_kfunc long kgo_bpf_index_byte(u64 text__ign, u64 len, u8 byte)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_bytes text;
	const char *found;

	if (!run)
		return -EPERM;
	text = kgo_bpf_find_text(run, text__ign, len);
	if (text.len < 0)
		return text.len;
	found = kgo_find_byte(text.data, byte, text.len);
	return kgo_bpf_settle(run, found ? found - text.data : -ENOENT);
}

__bpf_kfunc long kgo_bpf_span(u64 text__ign, u64 len, struct kgo_byte_set *set, u32 backwards)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_bytes text;
	long count = 0;

	if (!run)
		return -EPERM;
	text = kgo_bpf_find_text(run, text__ign, len);
	if (text.len < 0)
		return text.len;
	if (backwards)
		while (count < text.len && in_set(set, text.data[text.len - 1 - count]))
			count++;
	else
		while (count < text.len && in_set(set, text.data[count]))
			count++;
	return kgo_bpf_settle(run, count);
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
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_bytes text;

	if (!run)
		return -EPERM;
	text = kgo_bpf_find_text(run, text__ign, len);
	if (text.len > (long)to__sz)
		text.len = -E2BIG;
	if (text.len > 0)
		memmove(to, text.data, text.len);
	return kgo_bpf_settle(run, text.len);
}

__bpf_kfunc_end_defs();
