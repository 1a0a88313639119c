/* SPDX-License-Identifier: GPL-2.0 */
/* Calls of kfuncs, which fuzz_kfuncs.c makes up and script.bpf.c makes. */
#ifndef KGO_STRESS_SCRIPT_H
#define KGO_STRESS_SCRIPT_H

#include <linux/kgo.h>

#define SCRIPT_CALLS	16
#define CALL_ARGS	5

enum kfunc {
	K_SPAWN, K_SPAWN_WAIT, K_CHECK, K_YIELD, K_SLEEP, K_PARK, K_OWN_ID, K_SIGNAL, K_POST, K_OP,
	K_TIMER_START, K_TIMER_STOP, K_GROUP_CANCEL, K_GROUP_CANCELLED, K_GROUP_WAIT,
	K_SEND, K_RECV, K_TRY, K_SELECT_ADD, K_SELECT, K_SELECT_TAKE, K_LOCK_MAKE, K_LOCK, K_UNLOCK,
	K_READ, K_WRITE, K_WRITE_STR, K_TRANSFER, K_DIAL, K_ADDRESS, K_WAIT_READABLE, K_DRAINING,
	K_BUF_CREATE, K_BUF_DESTROY, K_BUF_DEADLINE, K_BUF_LINE, K_BUF_PEEK, K_BUF_SKIP, K_BUF_READ,
	K_BUF_WRITE, K_BUF_WRITE_STR, K_BUF_PRINTF, K_BUF_WAIT, K_BUF_FLUSH, K_HAND_OVER,
	K_LOCAL, K_GLOBAL, K_MEMCPY, K_STR_COPY, K_AT, K_INDEX, K_SPAN, K_EQUAL, K_PARSE, K_FORMAT,
	K_WORD, K_LOG, K_CONN, KFUNCS
};

/* An argument is its number, plus the result of an earlier call unless @from is 0. */
struct argument {
	__u64 number;
	__u64 from;	/* counts from 1 */
};

struct call {
	__u64 kfunc;
	struct argument args[CALL_ARGS];
	struct kgo_sqe sqe;
};

#endif /* KGO_STRESS_SCRIPT_H */
