// SPDX-License-Identifier: GPL-2.0
#include "bpf/format.h"
#include "sched/trace.h"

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

		piece.len = kgo_bpf_settle(run, piece.len);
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
