/* SPDX-License-Identifier: GPL-2.0 */
/* A printf() for BPF goroutines, whose "%s" reaches only their own strings. */
#ifndef _KGO_BPF_FORMAT_H
#define _KGO_BPF_FORMAT_H

#include "bpf/memory.h"

struct kgo_bpf_format {
	const char *rest;	/* of the format, which is constant; at a NUL once done */
	const u64 *args;
	u32 args_size;		/* bytes left at @args */
	char digits[20];	/* of the longest number */
};

/* The next piece of the output, which is valid until the next call. May park. */
struct kgo_bpf_bytes kgo_bpf_format_next(struct kgo_bpf_run *run, struct kgo_bpf_format *format);

#endif /* _KGO_BPF_FORMAT_H */
