// SPDX-License-Identifier: MIT
/* Descriptions of operations. */
#include <kgo.h>

/* Too large a size must stay too large, for the kernel to refuse it or to do a part. */
static uint32_t narrow(size_t size)
{
	return size < UINT32_MAX ? size : UINT32_MAX;
}

static struct kgo_sqe on_handle(enum kgo_opcode op, int64_t handle, uint64_t arg)
{
	return (struct kgo_sqe){ .op = op, .handle = handle, .arg = arg };
}

static struct kgo_sqe on_buffer(enum kgo_opcode op, int64_t handle, const void *buf, size_t len,
				uint64_t arg)
{
	struct kgo_sqe sqe = on_handle(op, handle, arg);

	sqe.addr = (uintptr_t)buf;
	sqe.len = narrow(len);
	return sqe;
}

static struct kgo_sqe with_aux(struct kgo_sqe op, uint32_t aux)
{
	op.aux = aux;
	return op;
}

static struct kgo_sqe with_arg2(struct kgo_sqe op, uint64_t arg2)
{
	op.arg2 = arg2;
	return op;
}

static struct kgo_select_case make_case(enum kgo_select_kind kind, int64_t handle,
					const void *elem, size_t size)
{
	return (struct kgo_select_case){ kind, narrow(size), handle, (uintptr_t)elem };
}

struct kgo_sqe kgo_with_data(struct kgo_sqe op, uint64_t user_data)
{
	op.user_data = user_data;
	return op;
}

struct kgo_sqe kgo_with_deadline(struct kgo_sqe op, int64_t deadline)
{
	op.deadline = deadline;
	return op;
}

struct kgo_sqe kgo_with_group(struct kgo_sqe op, int64_t group)
{
	op.group = group;
	return op;
}

struct kgo_sqe kgo_with_flags(struct kgo_sqe op, uint32_t op_flags)
{
	op.op_flags |= op_flags;
	return op;
}

struct kgo_sqe kgo_with_id(struct kgo_sqe op)
{
	op.flags |= KGO_SQE_NAMED;
	return op;
}

struct kgo_sqe kgo_op_nop(void)
{
	return on_handle(KGO_OP_NOP, 0, 0);
}

struct kgo_sqe kgo_op_sleep(uint64_t ns)
{
	return on_handle(KGO_OP_SLEEP, 0, ns);
}

struct kgo_sqe kgo_op_sleep_until(int64_t time)
{
	return kgo_with_flags(kgo_op_sleep(time < 0 ? 0 : time), KGO_SLEEP_UNTIL);
}

struct kgo_sqe kgo_op_park(void)
{
	return on_handle(KGO_OP_PARK, 0, 0);
}

struct kgo_sqe kgo_op_func(int func, uint64_t arg, int64_t handle, void *buf, size_t len)
{
	return with_aux(on_buffer(KGO_OP_FUNC, handle, buf, len, arg), func);
}

struct kgo_sqe kgo_op_close(int64_t handle)
{
	return on_handle(KGO_OP_CLOSE, handle, 0);
}

struct kgo_sqe kgo_op_chan_make(size_t elem_size, size_t capacity)
{
	return on_buffer(KGO_OP_CHAN_MAKE, 0, NULL, elem_size, capacity);
}

struct kgo_sqe kgo_op_chan_send(int64_t chan, const void *elem, size_t size)
{
	return on_buffer(KGO_OP_CHAN_SEND, chan, elem, size, 0);
}

struct kgo_sqe kgo_op_chan_recv(int64_t chan, void *elem, size_t size)
{
	return on_buffer(KGO_OP_CHAN_RECV, chan, elem, size, 0);
}

struct kgo_sqe kgo_op_chan_close(int64_t chan)
{
	return on_handle(KGO_OP_CHAN_CLOSE, chan, 0);
}

struct kgo_sqe kgo_op_chan_len(int64_t chan)
{
	return on_handle(KGO_OP_CHAN_LEN, chan, 0);
}

struct kgo_sqe kgo_op_select(const struct kgo_select_case *cases, size_t count)
{
	return on_buffer(KGO_OP_SELECT, 0, cases, count, 0);
}

struct kgo_select_case kgo_on_send(int64_t chan, const void *elem, size_t size)
{
	return make_case(KGO_ON_SEND, chan, elem, size);
}

struct kgo_select_case kgo_on_recv(int64_t chan, void *elem, size_t size)
{
	return make_case(KGO_ON_RECV, chan, elem, size);
}

struct kgo_select_case kgo_on_timer(int64_t timer)
{
	return make_case(KGO_ON_TIMER, timer, NULL, 0);
}

struct kgo_select_case kgo_on_cancelled(int64_t group)
{
	return make_case(KGO_ON_CANCELLED, group, NULL, 0);
}

struct kgo_select_case kgo_on_finished(int64_t group)
{
	return make_case(KGO_ON_FINISHED, group, NULL, 0);
}

struct kgo_select_case kgo_on_readable(int64_t file)
{
	return make_case(KGO_ON_READABLE, file, NULL, 0);
}

struct kgo_select_case kgo_on_writable(int64_t file)
{
	return make_case(KGO_ON_WRITABLE, file, NULL, 0);
}

struct kgo_sqe kgo_op_timer_make(void)
{
	return on_handle(KGO_OP_TIMER_MAKE, 0, 0);
}

struct kgo_sqe kgo_op_timer_start(int64_t timer, int64_t when, uint64_t period_ns)
{
	return with_arg2(on_handle(KGO_OP_TIMER_START, timer, when < 0 ? 0 : when), period_ns);
}

struct kgo_sqe kgo_op_timer_stop(int64_t timer)
{
	return on_handle(KGO_OP_TIMER_STOP, timer, 0);
}

struct kgo_sqe kgo_op_timer_wait(int64_t timer)
{
	return on_handle(KGO_OP_TIMER_WAIT, timer, 0);
}

struct kgo_sqe kgo_op_group_make(int64_t parent, int64_t deadline, unsigned int limit)
{
	return with_aux(on_handle(KGO_OP_GROUP_MAKE, parent, deadline), limit);
}

struct kgo_sqe kgo_op_group_cancel(int64_t group)
{
	return on_handle(KGO_OP_GROUP_CANCEL, group, 0);
}

struct kgo_sqe kgo_op_group_cancelled(int64_t group)
{
	return on_handle(KGO_OP_GROUP_CANCELLED, group, 0);
}

struct kgo_sqe kgo_op_group_wait(int64_t group)
{
	return on_handle(KGO_OP_GROUP_WAIT, group, 0);
}

struct kgo_sqe kgo_op_group_own(int64_t group, int64_t handle)
{
	return on_handle(KGO_OP_GROUP_OWN, group, handle);
}

struct kgo_sqe kgo_op_accept(int64_t listener)
{
	return on_handle(KGO_OP_ACCEPT, listener, 0);
}

struct kgo_sqe kgo_op_dial(int type, const struct kgo_sockaddr *to)
{
	return with_aux(on_buffer(KGO_OP_DIAL, 0, to, 0, 0), type);
}

struct kgo_sqe kgo_op_read(int64_t file, void *buf, size_t len)
{
	return on_buffer(KGO_OP_READ, file, buf, len, 0);
}

struct kgo_sqe kgo_op_write(int64_t file, const void *buf, size_t len)
{
	return on_buffer(KGO_OP_WRITE, file, buf, len, 0);
}

struct kgo_sqe kgo_op_pread(int64_t file, void *buf, size_t len, uint64_t offset)
{
	return kgo_with_flags(on_buffer(KGO_OP_READ, file, buf, len, offset), KGO_IO_OFFSET);
}

struct kgo_sqe kgo_op_pwrite(int64_t file, const void *buf, size_t len, uint64_t offset)
{
	return kgo_with_flags(on_buffer(KGO_OP_WRITE, file, buf, len, offset), KGO_IO_OFFSET);
}

struct kgo_sqe kgo_op_readv(int64_t file, const struct kgo_iovec *vec, size_t count)
{
	return kgo_with_flags(on_buffer(KGO_OP_READ, file, vec, count, 0), KGO_IO_VECTOR);
}

struct kgo_sqe kgo_op_writev(int64_t file, const struct kgo_iovec *vec, size_t count)
{
	return kgo_with_flags(on_buffer(KGO_OP_WRITE, file, vec, count, 0), KGO_IO_VECTOR);
}

struct kgo_sqe kgo_op_recv(int64_t sock, void *buf, size_t len, struct kgo_sockaddr *from)
{
	return on_buffer(KGO_OP_RECV, sock, buf, len, (uintptr_t)from);
}

struct kgo_sqe kgo_op_send(int64_t sock, const void *buf, size_t len,
			   const struct kgo_sockaddr *to)
{
	return on_buffer(KGO_OP_SEND, sock, buf, len, (uintptr_t)to);
}

struct kgo_sqe kgo_op_shutdown(int64_t sock, int how)
{
	return with_aux(on_handle(KGO_OP_SHUTDOWN, sock, 0), how);
}

struct kgo_sqe kgo_op_set_option(int64_t sock, int level, int name, int value)
{
	return with_aux(with_arg2(on_handle(KGO_OP_SET_OPTION, sock, value), name), level);
}

struct kgo_sqe kgo_op_local_addr(int64_t sock, struct kgo_sockaddr *addr)
{
	return on_buffer(KGO_OP_LOCAL_ADDR, sock, addr, 0, 0);
}

struct kgo_sqe kgo_op_peer_addr(int64_t sock, struct kgo_sockaddr *addr)
{
	return on_buffer(KGO_OP_PEER_ADDR, sock, addr, 0, 0);
}

struct kgo_sqe kgo_op_fsync(int64_t file)
{
	return on_handle(KGO_OP_FSYNC, file, 0);
}

struct kgo_sqe kgo_op_copy(int64_t dst, int64_t src, uint64_t limit, uint32_t idle_ms)
{
	return with_aux(with_arg2(on_handle(KGO_OP_COPY, dst, src), limit), idle_ms);
}

struct kgo_sqe kgo_op_relay(int64_t a, int64_t b)
{
	return on_handle(KGO_OP_RELAY, a, b);
}

struct kgo_sqe kgo_op_serve(int64_t listener, int func, uint64_t arg, const void *data,
			    size_t len)
{
	return with_aux(on_buffer(KGO_OP_SERVE, listener, data, len, arg), func);
}

struct kgo_sqe kgo_op_server_wait(int64_t server)
{
	return on_handle(KGO_OP_SERVER_WAIT, server, 0);
}

struct kgo_sqe kgo_op_server_drain(int64_t server)
{
	return on_handle(KGO_OP_SERVER_DRAIN, server, 0);
}

struct kgo_sqe kgo_op_server_stats(int64_t server, struct kgo_server_counters *counters)
{
	return on_buffer(KGO_OP_SERVER_STATS, server, counters, 0, 0);
}
