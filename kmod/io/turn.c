// SPDX-License-Identifier: GPL-2.0
/* The slow paths of turn.h. */
#include "io/turn.h"

static int queue_for_turn(struct kgo_file *file, ktime_t deadline)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&file->lock, flags);
	if (kgo_file_closed(file))
		err = -EBADF;
	else if (atomic_xchg(&file->turn, KGO_TURN_WANTED) != KGO_TURN_FREE)
		return kgo_wait_on(&file->turn_waiters, &file->lock, flags, NULL,
				   KGO_WAIT_IO_WRITE, deadline);
	spin_unlock_irqrestore(&file->lock, flags);
	return err;
}

int kgo_turn_wait(struct kgo_file *file, ktime_t deadline)
{
	int err = queue_for_turn(file, deadline);

	if (!err)
		kgo_locker_count(kgo_current_g(), 1);
	return err;
}

/* Hand the turn straight to the first waiter, so that nobody can cut in. */
void kgo_turn_pass(struct kgo_file *file)
{
	struct kgo_waiter *waiter;
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	waiter = kgo_waiters_claim(&file->turn_waiters);
	/* The release pairs with the acquire in kgo_turn_try(). */
	if (!waiter)
		atomic_set_release(&file->turn, KGO_TURN_FREE);
	spin_unlock_irqrestore(&file->lock, flags);
	if (waiter)
		kgo_wait_wake(waiter->wait, 0);
}
