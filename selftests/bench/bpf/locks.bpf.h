/* SPDX-License-Identifier: GPL-2.0 */
/* The rows for locks. */
#ifndef BENCH_LOCKS_BPF_H
#define BENCH_LOCKS_BPF_H

#include "row.bpf.h"

static long counter;

KGO_FUNC(locker, args)
{
	kgo_for(i, args->arg) {
		if (kgo_mutex_lock(args->handle, KGO_FOREVER))
			return -ENOLCK;
		counter++;
		kgo_yield();
		kgo_mutex_unlock(args->handle);
	}
	return 0;
}

ROW(mutex, args)
{
	kgo_handle contended = kgo_mutex_make();

	counter = 0;
	kgo_group_own(tasks, contended);
	for (int i = 0; i < 8; i++)
		if (kgo_spawn(tasks, locker, .handle = contended, .arg = args->arg / 8))
			return -EAGAIN;
	return finish(tasks, 0) ?: counter;
}

ROW(lock, args)
{
	kgo_handle held = kgo_mutex_make();

	kgo_for(i, args->arg)
		if (kgo_mutex_lock(held, KGO_FOREVER) || kgo_mutex_unlock(held))
			return -ENOLCK;
	return args->arg;
}

ROW(read_lock, args)
{
	kgo_handle rw = kgo_rwmutex_make();

	kgo_for(i, args->arg)
		if (kgo_rwmutex_read_lock(rw, KGO_FOREVER) || kgo_rwmutex_read_unlock(rw))
			return -ENOLCK;
	return args->arg;
}

ROW(semaphore, args)
{
	kgo_handle sem = kgo_sem_make(1);

	kgo_for(i, args->arg)
		if (kgo_sem_acquire(sem, 1, KGO_FOREVER) || kgo_sem_release(sem, 1))
			return -ENOLCK;
	return args->arg;
}

ROW(try_locks, args)
{
	kgo_handle rw = kgo_rwmutex_make(), held = kgo_mutex_make(), sem = kgo_sem_make(1);

	kgo_for(i, args->arg)
		if (kgo_rwmutex_lock(rw, KGO_FOREVER) || kgo_rwmutex_unlock(rw) ||
		    kgo_rwmutex_try_lock(rw) || kgo_rwmutex_unlock(rw) ||
		    kgo_rwmutex_try_read_lock(rw) || kgo_rwmutex_read_unlock(rw) ||
		    kgo_mutex_try_lock(held) || kgo_mutex_unlock(held) ||
		    kgo_sem_try_acquire(sem, 1) || kgo_sem_release(sem, 1))
			return -ENOLCK;
	return args->arg;
}

#endif /* BENCH_LOCKS_BPF_H */
