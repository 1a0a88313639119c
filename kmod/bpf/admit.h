/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_BPF_ADMIT_H
#define _KGO_BPF_ADMIT_H

#include <linux/kgo.h>

struct bpf_prog;

struct kgo_bpf_verdict {
	bool calls_helpers;	/* it calls more than kgo's own kfuncs */
	char *why;		/* the caller's KGO_WHY_MAX bytes, for the reason to refuse it */
};

/* Whether @prog may run as a goroutine: 0, or -EACCES. */
int kgo_bpf_admit(const struct bpf_prog *prog, struct kgo_bpf_verdict *verdict);

int kgo_bpf_admit_init(void);

#endif /* _KGO_BPF_ADMIT_H */
