/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_BPF_HANDOVER_H
#define _KGO_BPF_HANDOVER_H

#include "bpf/memory.h"

/* Lend a connection to the process. Returns the result that it is handed back with. May park. */
long kgo_hand_over(struct kgo_bpf_run *run, struct kgo_bpf_buf *conn, struct kgo_bpf_bytes payload,
		   ktime_t deadline);

#endif /* _KGO_BPF_HANDOVER_H */
