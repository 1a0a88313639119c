// SPDX-License-Identifier: MIT
/* The program's side of the rings. <linux/kgo.h> states their ordering rules. */
#include <limits.h>
#include <stdbool.h>

#include "private.h"

#define load_acquire(p)		__atomic_load_n(p, __ATOMIC_ACQUIRE)
#define store_release(p, value)	__atomic_store_n(p, value, __ATOMIC_RELEASE)

static int enter(struct kgo *kgo, uint32_t flags, uint32_t min_complete, int64_t deadline)
{
	struct kgo_enter_args args = {
		.size = sizeof(args),
		.flags = flags,
		.deadline = deadline,
		.min_complete = min_complete,
	};

	return kgo_ioctl(kgo, KGO_IOC_ENTER, &args);
}

static uint32_t queued(const struct kgo *kgo)
{
	uint32_t head = load_acquire(&kgo->rings->sq_head);

	return load_acquire(&kgo->rings->sq_tail) - head;
}

int kgo_submit(struct kgo *kgo)
{
	return queued(kgo) ? enter(kgo, KGO_ENTER_SUBMIT, 0, KGO_DEADLINE_NONE) : 0;
}

int kgo_queue_many(struct kgo *kgo, const struct kgo_sqe *ops, unsigned int count)
{
	struct kgo_rings *rings = kgo->rings;
	unsigned int done = 0;
	int err = 0;

	if (count > INT_MAX)
		return -EINVAL;
	pthread_mutex_lock(&kgo->queue_lock);
	for (;;) {
		uint32_t tail = rings->sq_tail, end = tail + kgo->sq_entries - queued(kgo);

		while (done < count && tail != end)
			kgo->sqes[tail++ & (kgo->sq_entries - 1)] = ops[done++];
		store_release(&rings->sq_tail, tail);
		/* A submission that was cut short may still have made room, so this comes last. */
		if (done == count || err)
			break;
		err = kgo_submit(kgo);
	}
	pthread_mutex_unlock(&kgo->queue_lock);
	return done ? (int)done : err;
}

int kgo_queue(struct kgo *kgo, struct kgo_sqe op)
{
	int ret = kgo_queue_many(kgo, &op, 1);

	return ret < 0 ? ret : 0;
}

/* Copy first and claim second, so threads need no lock: a loser's copy is thrown away. */
static unsigned int take(struct kgo *kgo, struct kgo_cqe *cqes, unsigned int max)
{
	uint32_t head = load_acquire(&kgo->rings->cq_head), count;

	do {
		count = load_acquire(&kgo->rings->cq_tail) - head;
		if (count > max)
			count = max;
		for (uint32_t i = 0; i < count; i++)
			cqes[i] = kgo->cqes[(head + i) & (kgo->cq_entries - 1)];
	} while (count && !__atomic_compare_exchange_n(&kgo->rings->cq_head, &head, head + count,
						       false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
	return count;
}

int kgo_peek(struct kgo *kgo, struct kgo_cqe *cqes, unsigned int max)
{
	unsigned int count = take(kgo, cqes, max);
	int err = 0;

	while (!err && count < max && load_acquire(&kgo->rings->cq_flags) & KGO_CQ_BACKLOG) {
		err = enter(kgo, 0, 0, KGO_DEADLINE_NONE);
		count += take(kgo, cqes + count, max - count);
	}
	return count ? (int)count : err;
}

int kgo_wait(struct kgo *kgo, struct kgo_cqe *cqes, unsigned int min, unsigned int max,
	     int64_t deadline)
{
	int taken = min <= max ? kgo_peek(kgo, cqes, max) : -EINVAL, err = 0;
	unsigned int count = taken, missing;

	if (taken < 0)
		return taken;
	while (!err && (count < min || queued(kgo))) {
		missing = count < min ? min - count : 0;
		err = enter(kgo, KGO_ENTER_SUBMIT,
			    missing < kgo->cq_entries ? missing : kgo->cq_entries, deadline);
		count += take(kgo, cqes + count, max - count);
		/* Taking completions has made room, so the rest can be submitted. */
		if (err == -EBUSY && count < max)
			err = 0;
	}
	return count ? (int)count : err;
}
