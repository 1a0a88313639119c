/* SPDX-License-Identifier: GPL-2.0 */
/* A printf() for BPF goroutines, whose "%s" reaches only their own strings. */
#ifndef _KGO_BPF_FORMAT_H
#define _KGO_BPF_FORMAT_H

#include <linux/unaligned.h>

#include "bpf/memory.h"

struct kgo_bpf_format {
	const char *rest;	/* of the format, which is constant; at a NUL once done */
	const u64 *args;
	u32 args_size;		/* bytes left at @args */
	char digits[20];	/* of the longest number */
};

static __always_inline struct kgo_bpf_bytes kgo_bpf_digits(struct kgo_bpf_format *format,
							   u64 value, unsigned int base,
							   bool negative)
{
	char *end = format->digits + sizeof(format->digits), *start = end;

	if (negative)
		value = -value;
	do {
		*--start = hex_asc[value % base];
		value /= base;
	} while (value);
	if (negative)
		*--start = '-';
	return (struct kgo_bpf_bytes){ start, end - start };
}

/* The next piece of the output, which is valid until the next call. The caller settles. */
static __always_inline struct kgo_bpf_bytes kgo_bpf_format_next(struct kgo_bpf_run *run,
								struct kgo_bpf_format *format)
{
	const char *start = format->rest, *at = start;
	u64 arg;

	/* Plain text, which may start with the second half of a "%%". */
	if (*at != '%' || at[1] == '%') {
		start += *at == '%';
		for (at = start + 1; *at && *at != '%'; at++)
			;
		format->rest = at;
		run->work += at - start;
		return (struct kgo_bpf_bytes){ start, at - start };
	}

	if (format->args_size < sizeof(arg))
		return (struct kgo_bpf_bytes){ .len = -EINVAL };
	format->args_size -= sizeof(arg);
	arg = get_unaligned(format->args++);
	at++;
	at += *at == 'l' || *at == 'z';
	at += *at == 'l';
	format->rest = at + !!*at;
	run->work += sizeof(format->digits);

	switch (*at) {
	case 'd':
		return kgo_bpf_digits(format, arg, 10, (s64)arg < 0);
	case 'u':
		return kgo_bpf_digits(format, arg, 10, false);
	case 'x':
		return kgo_bpf_digits(format, arg, 16, false);
	case 'c':
		format->digits[0] = arg;
		return (struct kgo_bpf_bytes){ format->digits, 1 };
	case 's':
		return kgo_bpf_find_text(run, arg, KGO_TEXT_TO_NUL);
	default:
		return (struct kgo_bpf_bytes){ .len = -EINVAL };
	}
}

#endif /* _KGO_BPF_FORMAT_H */
