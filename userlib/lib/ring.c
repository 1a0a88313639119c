// SPDX-License-Identifier: MIT
/* The program's side of the rings. <linux/kgo.h> states their ordering rules. */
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

int kgo_queue(struct kgo *kgo, struct kgo_sqe op)
{
	struct kgo_rings *rings = kgo->rings;
	int err = 0;

	pthread_mutex_lock(&kgo->queue_lock);
	if (queued(kgo) == kgo->sq_entries)
		err = kgo_submit(kgo);
	/* A submission that was cut short may still have made room. */
	if (!err || queued(kgo) < kgo->sq_entries) {
		kgo->sqes[rings->sq_tail & (kgo->sq_entries - 1)] = op;
		store_release(&rings->sq_tail, rings->sq_tail + 1);
		err = 0;
	}
	pthread_mutex_unlock(&kgo->queue_lock);
	return err;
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
