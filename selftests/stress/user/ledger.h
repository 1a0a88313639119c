/* SPDX-License-Identifier: GPL-2.0 */
/* What a process and its BPF goroutines keep their books in. It is zeroed for each round. */
#ifndef KGO_STRESS_LEDGER_H
#define KGO_STRESS_LEDGER_H

#include <linux/types.h>

#define LEDGERS		4	/* one for each process */
#define CHANS		2
#define SHARE		16	/* messages of one sender */
#define MESSAGES	(4 * SHARE)
#define TREE		64	/* goroutines in a binary tree, numbered from 1 */

/* The counts are added to atomically. */
struct ledger {
	__s64 chans[CHANS];
	__u64 sent[MESSAGES];
	__u64 received[MESSAGES];
	__u64 spawned[TREE];
	__u64 runs[TREE];
	__u64 holders;
	__u64 violations;
};

#endif /* KGO_STRESS_LEDGER_H */
