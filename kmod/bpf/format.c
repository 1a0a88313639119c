// SPDX-License-Identifier: GPL-2.0
#include <linux/unaligned.h>

#include "bpf/format.h"
#include "sched/trace.h"

static __always_inline struct kgo_bpf_bytes number(struct kgo_bpf_format *format, u64 value,
						   unsigned int base, bool negative)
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

struct kgo_bpf_bytes kgo_bpf_format_next(struct kgo_bpf_run *run, struct kgo_bpf_format *format)
{
	const char *start = format->rest, *at = start;
	u64 arg;

	/* Plain text, which may start with the second half of a "%%". */
	if (*at != '%' || at[1] == '%') {
		start += *at == '%';
		for (at = start + 1; *at && *at != '%'; at++)
			;
		format->rest = at;
		return kgo_bpf_charged(run, start, at - start);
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
		return number(format, arg, 10, (s64)arg < 0);
	case 'u':
		return number(format, arg, 10, false);
	case 'x':
		return number(format, arg, 16, false);
	case 'c':
		format->digits[0] = arg;
		return (struct kgo_bpf_bytes){ format->digits, 1 };
	case 's':
		return kgo_bpf_text(run, arg, KGO_TEXT_TO_NUL);
	default:
		return (struct kgo_bpf_bytes){ .len = -EINVAL };
	}
}

/* Returns the length, or -E2BIG having filled @to. */
static long format_into(char *to, size_t size, const char *fmt, const void *args, u32 args_size)
{
	struct kgo_bpf_format format = { fmt, args, args_size };
	struct kgo_bpf_run *run = kgo_bpf_self();
	size_t len = 0;

	if (!run)
		return -EPERM;
	while (*format.rest) {
		struct kgo_bpf_bytes piece = kgo_bpf_format_next(run, &format);

		if (piece.len < 0)
			return piece.len;
		memmove(to + len, piece.data, min_t(size_t, piece.len, size - len));
		len += piece.len;
		if (len > size)
			return -E2BIG;
	}
	return len;
}

__bpf_kfunc_start_defs();

__bpf_kfunc long kgo_bpf_format(void *to, u32 to__sz, const char *fmt__str, void *args,
				u32 args__sz)
{
	return format_into(to, to__sz, fmt__str, args, args__sz);
}

__bpf_kfunc long kgo_bpf_log(const char *fmt__str, void *args, u32 args__sz)
{
	char line[KGO_LOG_MAX];
	long len;

	if (!trace_kgo_log_enabled())
		return kgo_bpf_self() ? 0 : -EPERM;
	len = format_into(line, sizeof(line), fmt__str, args, args__sz);
	if (len < 0 && len != -E2BIG)
		return len;
	trace_kgo_log(kgo_current_g(), line, len < 0 ? sizeof(line) : len);
	return 0;
}

__bpf_kfunc_end_defs();
