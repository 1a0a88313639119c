// SPDX-License-Identifier: GPL-2.0
/* The layout of the ABI, which programs already built depend on. */
#include <linux/build_bug.h>
#include <linux/kgo.h>
#include <linux/stddef.h>

#define KGO_CHECK_SIZE(name, size) static_assert(sizeof(struct name) == (size))
#define KGO_CHECK_OFFSET(name, member, offset) \
	static_assert(offsetof(struct name, member) == (offset))

KGO_CHECK_SIZE(kgo_sqe, 64);
KGO_CHECK_OFFSET(kgo_sqe, flags, 2);
KGO_CHECK_OFFSET(kgo_sqe, op_flags, 4);
KGO_CHECK_OFFSET(kgo_sqe, user_data, 8);
KGO_CHECK_OFFSET(kgo_sqe, deadline, 16);
KGO_CHECK_OFFSET(kgo_sqe, group, 24);
KGO_CHECK_OFFSET(kgo_sqe, handle, 32);
KGO_CHECK_OFFSET(kgo_sqe, addr, 40);
KGO_CHECK_OFFSET(kgo_sqe, arg, 48);
KGO_CHECK_OFFSET(kgo_sqe, len, 56);
KGO_CHECK_OFFSET(kgo_sqe, aux, 60);

KGO_CHECK_SIZE(kgo_cqe, 32);
KGO_CHECK_OFFSET(kgo_cqe, result, 8);
KGO_CHECK_OFFSET(kgo_cqe, value, 16);
KGO_CHECK_OFFSET(kgo_cqe, flags, 24);

KGO_CHECK_SIZE(kgo_rings, 256);
KGO_CHECK_OFFSET(kgo_rings, sq_head, 64);
KGO_CHECK_OFFSET(kgo_rings, cq_tail, 128);
KGO_CHECK_OFFSET(kgo_rings, cq_flags, 132);
KGO_CHECK_OFFSET(kgo_rings, cq_head, 192);

KGO_CHECK_SIZE(kgo_iovec, 16);
KGO_CHECK_SIZE(kgo_sockaddr, 136);
KGO_CHECK_SIZE(kgo_select_case, 24);
KGO_CHECK_SIZE(kgo_server_counters, 32);
KGO_CHECK_SIZE(kgo_counters, 72);

KGO_CHECK_SIZE(kgo_setup_args, 64);
KGO_CHECK_SIZE(kgo_enter_args, 24);
KGO_CHECK_SIZE(kgo_run_args, 88);
KGO_CHECK_SIZE(kgo_id_args, 16);
KGO_CHECK_SIZE(kgo_fd_args, 16);
KGO_CHECK_SIZE(kgo_lookup_args, 72);
KGO_CHECK_SIZE(kgo_maxprocs_args, 16);
KGO_CHECK_SIZE(kgo_stats_args, 136);
KGO_CHECK_SIZE(kgo_p_stats_args, 96);
KGO_CHECK_SIZE(kgo_register_args, 88);
KGO_CHECK_SIZE(kgo_take_over_args, 40);
KGO_CHECK_SIZE(kgo_hand_back_args, 32);
