// SPDX-License-Identifier: GPL-2.0
/* What a parked goroutine waits for. An object goes by the address of its lock. */
#include <linux/fs.h>

#include "debug/snapshot.h"
#include "io/file.h"
#include "sync/waitlist.h"

static void set_holder(struct kgo_wait_info *info, unsigned long locker)
{
	if (locker & KGO_LOCKER_THREAD)
		info->holder_thread = locker >> KGO_LOCKER_SHIFT;
	else
		info->holder = locker >> KGO_LOCKER_SHIFT;
}

static void describe_file(struct kgo_wait_info *info, struct kgo_file *file)
{
	/* kgo_close() takes this lock between marking the file and letting go of it. */
	spin_lock(&file->lock);
	if (!kgo_file_closed(file) && file->filp)
		info->inode = file_inode(file->filp)->i_ino;
	spin_unlock(&file->lock);
}

static void describe_select(struct kgo_wait_info *info, const struct kgo_g *g)
{
	const struct kgo_waiter *waiters = g->scratch;
	unsigned long cases = (unsigned long)g->wait.waiter.data;

	for (unsigned int i = 0; i < cases; i++) {
		const spinlock_t *lock = READ_ONCE(waiters[i].lock);

		if (lock && info->nr_objects++ < KGO_OBJECTS_SHOWN)
			info->objects[info->nr_objects - 1] = lock;
	}
}

/*
 * The caller holds @g parked. The objects that this looks into then last: a lock is
 * not destroyed until its waiters have run, and a waiter has a reference to the others.
 */
void kgo_describe_wait(struct kgo_wait_info *info, const struct kgo_g *g)
{
	unsigned long how = READ_ONCE(g->wait.state);
	spinlock_t *lock = READ_ONCE(g->wait.waiter.lock);
	const struct kgo_rwmutex *rwmutex;
	const struct kgo_mutex *mutex;

	info->reason = kgo_wait_name(how);
	if (READ_ONCE(g->wake_at) != KGO_FOREVER)
		info->deadline = g->wake_at;
	if ((how & KGO_WAIT_REASON_MASK) == KGO_WAIT_SELECT)
		describe_select(info, g);
	if (!lock)
		return;

	info->objects[info->nr_objects++] = lock;
	switch (how & KGO_WAIT_REASON_MASK) {
	case KGO_WAIT_MUTEX:
	case KGO_WAIT_ONCE:
		mutex = container_of(lock, struct kgo_mutex, list.lock);
		set_holder(info, atomic_long_read(&mutex->state));
		break;
	case KGO_WAIT_RWMUTEX:
		rwmutex = container_of(lock, struct kgo_rwmutex, sem.list.lock);
		set_holder(info, READ_ONCE(rwmutex->writer));
		break;
	case KGO_WAIT_JOIN:
		info->holder = container_of(lock, struct kgo_g, lock)->id;
		break;
	case KGO_WAIT_IO_READ:
	case KGO_WAIT_IO_WRITE:
		describe_file(info, container_of(lock, struct kgo_file, lock));
		break;
	}
}
