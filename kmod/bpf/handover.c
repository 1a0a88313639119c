// SPDX-License-Identifier: GPL-2.0
/*
 * Handing a connection to the process, and back. The goroutine stays parked
 * meanwhile, so it keeps its state, and its next request waits its turn.
 *
 * The process knows a hand-over by its ticket, which is a handle. Closing that ends
 * the wait, whoever does it: the process as it hands back, or teardown.
 */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bpf/bpf.h"
#include "bpf/handover.h"
#include "io/buf.h"

struct answer {
	s64 result;
	u32 unread_len;
	char unread[];
};

/* Who has the unread bytes. */
enum claim { OFFERED, TAKEN, WITHDRAWN };

/* Lives as long as its ticket. Constant, but for the first three. */
struct handover {
	struct kgo_sem ended;
	struct answer *answer;	/* set once, by cmpxchg */
	int claim;		/* the same; enum claim */
	u32 unread_max;		/* the size of the goroutine's buffer */
	u32 unread_len;
	u32 payload_len;
	char bytes[];		/* the payload, then the unread bytes */
};

/* In place of the answer, once the goroutine has stopped waiting for one. */
#define TOO_LATE ((struct answer *)ZERO_SIZE_PTR)

static void ticket_get(void *handover)
{
}

static void ticket_put(void *object)
{
	struct handover *handover = object;

	kvfree(handover->answer);
	kvfree(handover);
}

static void ticket_close(void *object)
{
	struct handover *handover = object;

	kgo_sem_release(&handover->ended, 1);
}

static const struct kgo_handle_type ticket_handle = { ticket_get, ticket_put, ticket_close };

static struct handover *make_handover(const struct kgo_buf *buf, struct kgo_bpf_bytes payload)
{
	size_t unread = kgo_buf_unread(buf);
	struct handover *handover;

	handover = kvmalloc(struct_size(handover, bytes, payload.len + unread), GFP_KERNEL_ACCOUNT);
	if (!handover)
		return NULL;
	kgo_sem_init(&handover->ended, 0);
	handover->answer = NULL;
	handover->claim = OFFERED;
	handover->unread_max = buf->in_size;
	handover->unread_len = unread;
	handover->payload_len = payload.len;
	memcpy(handover->bytes, payload.data, payload.len);
	memcpy(handover->bytes + payload.len, buf->in + buf->in_start, unread);
	return handover;
}

static long wait_for_answer(struct handover *handover, struct kgo_buf *buf, ktime_t deadline)
{
	int err = kgo_sem_acquire(&handover->ended, 1, deadline);
	const struct answer *answer = cmpxchg(&handover->answer, NULL, TOO_LATE);

	if (!answer && cmpxchg(&handover->claim, OFFERED, WITHDRAWN) == OFFERED)
		return err ?: -EIDRM;

	/* The process has seen the unread bytes, and says which of them still are. */
	buf->in_start = 0;
	buf->in_end = answer ? answer->unread_len : 0;
	if (!answer)
		return err ?: -EIDRM;
	memcpy(buf->in, answer->unread, answer->unread_len);
	return answer->result;
}

long kgo_hand_over(struct kgo_bpf_run *run, struct kgo_bpf_buf *conn, struct kgo_bpf_bytes payload,
		   ktime_t deadline)
{
	struct kgo_cqe cqe = {
		.user_data = run->user_data,
		.result = conn->handle,
		.flags = KGO_CQE_MORE | KGO_CQE_HANDOVER,
	};
	struct kgo_user *user = run->body->user;
	struct handover *handover;
	struct kgo_handle *ticket;
	long ret;

	if (payload.len > KGO_PAYLOAD_MAX)
		return -E2BIG;
	ret = kgo_safe_point() ?: kgo_buf_flush(&conn->buf);
	if (ret)
		return ret;

	ticket = kgo_handle_reserve(&user->handles);
	if (IS_ERR(ticket))
		return PTR_ERR(ticket);
	handover = make_handover(&conn->buf, payload);
	if (!handover)
		return kgo_handle_install(ticket, &ticket_handle, ERR_PTR(-ENOMEM));
	cqe.value = kgo_handle_install(kgo_handle_hold(ticket), &ticket_handle, handover);

	ret = kgo_ring_post(&user->ring, &cqe, deadline) ?:
	      wait_for_answer(handover, &conn->buf, deadline);
	kgo_handle_close_and_put(ticket);
	return ret;
}

static int copy_out(struct kgo_take_over_args *args, struct handover *handover)
{
	if (copy_to_user(u64_to_user_ptr(args->payload), handover->bytes,
			 min(args->payload_len, handover->payload_len)) ||
	    copy_to_user(u64_to_user_ptr(args->unread), handover->bytes + handover->payload_len,
			 min(args->unread_len, handover->unread_len)))
		return -EFAULT;
	/* Until the process has all of the unread bytes, they are still the goroutine's. */
	if (args->unread_len >= handover->unread_len &&
	    cmpxchg(&handover->claim, OFFERED, TAKEN) == WITHDRAWN)
		return -EBADF;
	args->payload_len = handover->payload_len;
	args->unread_len = handover->unread_len;
	return 0;
}

int kgo_ioctl_take_over(struct kgo_user *user, void *data)
{
	struct kgo_take_over_args *args = data;
	struct kgo_handle *ticket;
	int err;

	if (args->reserved)
		return -EINVAL;
	ticket = kgo_handle_get(&user->handles, args->ticket, &ticket_handle);
	if (IS_ERR(ticket))
		return PTR_ERR(ticket);
	err = copy_out(args, ticket->object);
	kgo_handle_put(ticket);
	return err;
}

static int give_answer(struct handover *handover, const struct kgo_hand_back_args *args)
{
	struct answer *answer;
	int err = 0;

	if (args->unread_len > handover->unread_max)
		return -EMSGSIZE;
	answer = kvmalloc(struct_size(answer, unread, args->unread_len), GFP_KERNEL_ACCOUNT);
	if (!answer)
		return -ENOMEM;
	answer->result = args->result;
	answer->unread_len = args->unread_len;

	if (copy_from_user(answer->unread, u64_to_user_ptr(args->unread), args->unread_len))
		err = -EFAULT;
	else if (cmpxchg(&handover->answer, NULL, answer))
		err = -EBADF;
	if (err)
		kvfree(answer);
	return err;
}

int kgo_ioctl_hand_back(struct kgo_user *user, void *data)
{
	const struct kgo_hand_back_args *args = data;
	struct kgo_handle *ticket = kgo_handle_get(&user->handles, args->ticket, &ticket_handle);
	int err;

	if (IS_ERR(ticket))
		return PTR_ERR(ticket);
	err = give_answer(ticket->object, args);
	if (!err)
		kgo_handle_close(ticket);
	kgo_handle_put(ticket);
	return err;
}
