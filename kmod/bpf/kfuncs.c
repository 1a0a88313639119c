// SPDX-License-Identifier: GPL-2.0
/* Telling the verifier of the kfuncs that <linux/kgo_bpf.h> declares. */
#include <linux/btf_ids.h>
#include <linux/module.h>

#include "bpf/bpf.h"
#include "bpf/run.h"

/*
 * Being sleepable keeps them out of BPF's locked regions, and from a program that
 * replaces part of an admitted one. Trusted arguments are never NULL.
 */
#define KGO_KF (KF_SLEEPABLE | KF_TRUSTED_ARGS)

BTF_KFUNCS_START(kfunc_ids)
BTF_ID_FLAGS(func, bpf_iter_kgo_new, KGO_KF | KF_ITER_NEW)
BTF_ID_FLAGS(func, bpf_iter_kgo_next, KGO_KF | KF_ITER_NEXT | KF_RET_NULL)
BTF_ID_FLAGS(func, bpf_iter_kgo_destroy, KGO_KF | KF_ITER_DESTROY)
BTF_ID_FLAGS(func, kgo_bpf_spawn, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_spawn_wait, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_check, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_yield, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_after, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_sleep_until, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_timer_start, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_timer_stop, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_group_cancel, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_group_cancelled, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_group_wait, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_park, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_own_id, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_signal, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_post, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_op, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_chan_send, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_chan_recv, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_chan_try, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_select_add, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_select, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_select_take, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_lock_make, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_lock, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_unlock, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_read, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_write, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_write_str, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_transfer, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_dial, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_address, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_wait_readable, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_draining, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_create, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_destroy, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_set_deadline, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_read_line, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_peek, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_skip, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_read, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_write, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_write_str, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_printf, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_wait_readable, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_buf_flush, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_hand_over, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_local, KGO_KF | KF_RET_NULL)
BTF_ID_FLAGS(func, kgo_bpf_str_of, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_memcpy, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_str_copy, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_at, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_word, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_index_byte, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_span, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_equal, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_parse_int, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_format, KGO_KF)
BTF_ID_FLAGS(func, kgo_bpf_log, KGO_KF)
BTF_KFUNCS_END(kfunc_ids)

static const struct btf_kfunc_id_set kfuncs = { .owner = THIS_MODULE, .set = &kfunc_ids };

int __init kgo_bpf_kfuncs_init(void)
{
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_SYSCALL, &kfuncs);
}
