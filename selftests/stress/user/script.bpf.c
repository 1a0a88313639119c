// SPDX-License-Identifier: GPL-2.0
/* A goroutine that calls whichever kfuncs its script says, with any arguments. */
#include <kgo/bpf.h>

#include "script.h"

char LICENSE[] SEC("license") = "GPL";

/* All goroutines share these, and the process rewrites them while they run. */
struct call script[SCRIPT_CALLS];
__u64 results[SCRIPT_CALLS];
char text[256], data[4096];
struct kgo_bpf_transfer transfer;

struct block {
	char bytes[300];
};

static __noinline __u64 resolve(const struct argument *arg)
{
	return arg->number + (arg->from ? results[(arg->from - 1) % SCRIPT_CALLS] : 0);
}

static __noinline long local_string(__u64 offset, __u64 len)
{
	struct block *block = kgo_local(struct block);

	if (!block)
		return -ENOMEM;
	kgo_memcpy(block->bytes, text, sizeof(text));
	return kgo_bpf_str_of((__u64)block + (offset & 0x1ff), len);
}

static __noinline long call_scheduler(struct call *call, __u64 *a)
{
	struct kgo_bpf_args args = { .arg = a[1] };
	__s64 value;
	int status;

	switch (call->kfunc) {
	case K_SPAWN:		return kgo_bpf_spawn(a[0], "follow_script", a[1], 0, 0);
	case K_SPAWN_WAIT:	return kgo_bpf_spawn_wait(a[0], "follow_script", &args, a[2]);
	case K_CHECK:		return kgo_bpf_check();
	case K_YIELD:		return kgo_bpf_yield();
	case K_SLEEP:		return kgo_bpf_sleep_until(kgo_bpf_after(a[0]));
	case K_PARK:		return kgo_bpf_park(a[0]);
	case K_OWN_ID:		return kgo_bpf_own_id();
	case K_SIGNAL:		return kgo_bpf_signal(a[0], a[1]);
	case K_POST:		return kgo_bpf_post(a[0], a[1], a[2]);
	case K_OP:		return kgo_bpf_op(&call->sqe, a[0], &value);
	case K_TIMER_START:	return kgo_bpf_timer_start(a[0], a[1], a[2]);
	case K_TIMER_STOP:	return kgo_bpf_timer_stop(a[0]);
	case K_GROUP_CANCEL:	return kgo_bpf_group_cancel(a[0]);
	case K_GROUP_CANCELLED:	return kgo_bpf_group_cancelled(a[0]);
	case K_GROUP_WAIT:	return kgo_bpf_group_wait(a[0], a[1]);
	case K_SEND:		return kgo_bpf_chan_send(a[0], data, a[1] & 0xff, a[2]);
	case K_RECV:		return kgo_bpf_chan_recv(a[0], data, a[1] & 0xff, a[2]);
	case K_TRY:		return kgo_bpf_chan_try(a[0], data, a[1] & 0xff, a[2]);
	case K_SELECT_ADD:	return kgo_bpf_select_add(a[0], a[1], data, a[2] & 0xff);
	case K_SELECT:		return kgo_bpf_select(a[0], a[1], a[2], &status);
	case K_SELECT_TAKE:	return kgo_bpf_select_take(data, a[0] & 0xff);
	case K_LOCK_MAKE:	return kgo_bpf_lock_make(a[0], a[1]);
	case K_LOCK:		return kgo_bpf_lock(a[0], a[1], a[2], a[3], a[4]);
	default:		return kgo_bpf_unlock(a[0], a[1], a[2]);
	}
}

static __noinline long call_io(const struct call *call, __u64 *a)
{
	switch (call->kfunc) {
	case K_READ:		return kgo_bpf_read(a[0], data, sizeof(data), a[1], a[2]);
	case K_WRITE:		return kgo_bpf_write(a[0], data, sizeof(data), a[1], a[2]);
	case K_WRITE_STR:	return kgo_bpf_write_str(a[0], a[1], a[2], a[3]);
	case K_TRANSFER:
		transfer.len = a[1];
		transfer.deadline = a[2];
		transfer.offset = a[3];
		return kgo_bpf_transfer(a[0], data, sizeof(data), &transfer, a[4]);
	case K_DIAL:		return kgo_bpf_dial(a[0], a[1], a[2], a[3]);
	case K_ADDRESS:		return kgo_bpf_address(a[0], a[1], &transfer.peer);
	case K_WAIT_READABLE:	return kgo_bpf_wait_readable(a[0], a[1]);
	case K_DRAINING:	return kgo_bpf_draining(a[0]);
	case K_BUF_CREATE:	return kgo_bpf_buf_create(a[0], a[1]);
	case K_BUF_DESTROY:	return kgo_bpf_buf_destroy(a[0]);
	case K_BUF_DEADLINE:	return kgo_bpf_buf_set_deadline(a[0], a[1]);
	case K_BUF_LINE:	return kgo_bpf_buf_read_line(a[0]);
	case K_BUF_PEEK:	return kgo_bpf_buf_peek(a[0], a[1], a[2]);
	case K_BUF_SKIP:	return kgo_bpf_buf_skip(a[0], a[1]);
	case K_BUF_READ:	return kgo_bpf_buf_read(a[0], data, sizeof(data), a[1], a[2]);
	case K_BUF_WRITE:	return kgo_bpf_buf_write(a[0], data, sizeof(data), a[1]);
	case K_BUF_WRITE_STR:	return kgo_bpf_buf_write_str(a[0], a[1], a[2]);
	case K_BUF_PRINTF:	return kgo_bpf_buf_printf(a[0], "%s %x%c", a + 1, 3 * sizeof(*a));
	case K_BUF_WAIT:	return kgo_bpf_buf_wait_readable(a[0]);
	case K_BUF_FLUSH:	return kgo_bpf_buf_flush(a[0]);
	default:		return kgo_bpf_hand_over(a[0], a[1], a[2], a[3]);
	}
}

static __noinline long call_text(const struct call *call, __u64 *a)
{
	__s64 number;

	switch (call->kfunc) {
	case K_LOCAL:		return local_string(a[0], a[1]);
	case K_GLOBAL:		return (long)text;
	case K_MEMCPY:		return kgo_bpf_memcpy(data, sizeof(data), text, sizeof(text), a[0]);
	case K_STR_COPY:	return kgo_bpf_str_copy(data, sizeof(data), a[0], a[1]);
	case K_AT:		return kgo_bpf_at(a[0], a[1], a[2]);
	case K_INDEX:		return kgo_bpf_index_byte(a[0], a[1], a[2]);
	case K_SPAN:		return kgo_bpf_span(a[0], a[1], (struct kgo_byte_set *)text, a[2]);
	case K_EQUAL:		return kgo_bpf_equal(a[0], a[1], a[2], a[3], a[4]);
	case K_WORD:		return kgo_bpf_word(a[0]);
	case K_PARSE:		return kgo_bpf_parse_int(a[0], a[1], a[2], &number);
	case K_FORMAT:		return kgo_bpf_format(data, a[3] & 0xff, "%s%%%u", a, 16);
	default:		return kgo_bpf_log("%s %s %q", a, 2 * sizeof(*a));
	}
}

static __noinline int make_call(__u64 index, __s64 conn)
{
	struct call *call = &script[index % SCRIPT_CALLS];
	__u64 kfunc = call->kfunc, a[CALL_ARGS];

	for (int i = 0; i < CALL_ARGS; i++)
		a[i] = resolve(&call->args[i]);
	results[index % SCRIPT_CALLS] = kfunc < K_READ ? call_scheduler(call, a) :
					kfunc < K_LOCAL ? call_io(call, a) :
					kfunc < K_CONN ? call_text(call, a) : conn;
	return 0;
}

KGO_FUNC(follow_script, args)
{
	kgo_for(i, SCRIPT_CALLS - args->arg % SCRIPT_CALLS)
		make_call(args->arg + i, args->conn);
	return 0;
}

/* With no loop of kgo's, which would end at once outside a goroutine. */
KGO_FUNC(make_one_call, args)
{
	return make_call(args->arg, 0);
}
