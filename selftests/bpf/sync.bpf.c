// SPDX-License-Identifier: GPL-2.0
/* Channels, select, timers and locks. */
#include "case.h"

static long count, arrived;

/* Too large for the little that a goroutine always has to hold an element in. */
struct wide {
	long first, middle[6], last;
};

FUNC(produce)
{
	kgo_for(i, args->arg) {
		struct wide elem = { .first = i, .last = ~i };

		if (kgo_chan_send(args->handle, elem, KGO_FOREVER))
			break;
	}
	return kgo_chan_close(args->handle);
}

TEST(channels_are_fifo_at_every_capacity_and_drain_after_close)
{
	struct wide elem = {};

	kgo_for(capacity, 5) {
		kgo_handle chan = kgo_chan_make(struct wide, capacity);

		go(produce, .handle = chan, .arg = 200);
		kgo_for(i, 200)
			ASSERT(!kgo_chan_recv(chan, &elem, PATIENCE) && elem.first == i &&
			       elem.last == ~i);
		ASSERT(kgo_chan_recv(chan, &elem, PATIENCE) == -EPIPE);
		ASSERT(kgo_chan_send(chan, elem, PATIENCE) == -EPIPE && !kgo_close(chan));
	}
	return 0;
}

/* More than a goroutine keeps at hand, so that they push each other from place to place. */
TEST(each_of_many_handles_names_its_own_channel_until_closed)
{
	static kgo_handle chans[12];
	long word = 0;

	for (int i = 0; i < 12; i++)
		chans[i] = kgo_chan_make(long, 1);
	kgo_for(round, 144) {
		kgo_handle *first = kgo_element(chans, round / 12);
		kgo_handle *second = kgo_element(chans, round % 12);

		ASSERT(first && second && !kgo_chan_send(*first, round, KGO_NOW));
		ASSERT(kgo_chan_len(*second) == (*first == *second));
		ASSERT(!kgo_chan_recv(*first, &word, KGO_NOW) && word == round);
	}
	kgo_for(i, 8) {
		kgo_handle *first = kgo_element(chans, i), *second = kgo_element(chans, i + 4);

		ASSERT(first && second && !kgo_chan_len(*first) && !kgo_chan_len(*second));
		ASSERT(kgo_timer_stop(*first) == -EBADFD && !kgo_close(*first));
		ASSERT(kgo_chan_send(*first, i, KGO_NOW) == -EBADF && !kgo_chan_len(*second));
	}
	return 0;
}

FUNC(expect_error)
{
	long n;

	add(arrived, 1);
	add(count, kgo_chan_recv(args->handle, &n, KGO_FOREVER) == args->arg);
	return 0;
}

TEST(closing_wakes_every_waiter_on_one_p)
{
	kgo_handle closed = kgo_chan_make(long, 0), freed = kgo_chan_make(long, 0);

	count = 0;
	arrived = 0;
	kgo_for(i, 10) {
		go(expect_error, .handle = closed, .arg = -EPIPE);
		go(expect_error, .handle = freed, .arg = -EIDRM);
	}
	/* One that has arrived keeps the P until it has looked its handle up. */
	ASSERT(eventually(load(arrived) == 20) && !kgo_sleep_until(MOMENT));
	ASSERT(!kgo_chan_close(closed) && !kgo_close(freed));
	ASSERT(eventually(load(count) == 20));
	return 0;
}

TEST(a_handle_is_checked_on_every_use)
{
	kgo_handle old = kgo_chan_make(long, 1), new;
	long n;

	ASSERT(kgo_chan_try_send(old, 1) == -EMSGSIZE && !kgo_chan_try_send(old, 1L));
	ASSERT(kgo_mutex_try_lock(old) == -EBADFD);
	ASSERT(!kgo_close(old) && kgo_close(old) == -EBADF);
	ASSERT(kgo_chan_try_recv(old, &n) == -EBADF);

	new = kgo_chan_make(long, 1);
	ASSERT(!kgo_chan_try_send(new, 2L) && kgo_chan_try_recv(old, &n) == -EBADF);
	ASSERT(kgo_chan_try_recv(0, &n) == -EBADF && kgo_chan_try_recv(-ENOMEM, &n) == -EBADF);
	return 0;
}

TEST(a_timed_out_operation_transfers_nothing)
{
	kgo_handle chan = kgo_chan_make(long, 1);
	long n = 9;

	ASSERT(kgo_chan_recv(chan, &n, MOMENT) == -ETIMEDOUT && n == 9);
	ASSERT(!kgo_chan_send(chan, 1L, KGO_NOW) && kgo_chan_try_send(chan, 2L) == -EAGAIN);
	ASSERT(kgo_chan_send(chan, 3L, MOMENT) == -ETIMEDOUT && kgo_chan_len(chan) == 1);
	ASSERT(!kgo_chan_try_recv(chan, &n) && n == 1 && kgo_chan_try_recv(chan, &n) == -EAGAIN);
	return 0;
}

TEST(a_select_never_pairs_with_itself)
{
	kgo_handle chan = kgo_chan_make(long, 0);
	long n = 0;

	ASSERT(kgo_select(NULL, MOMENT, kgo_case_send(chan, 1L), kgo_case_recv(chan, &n),
			  kgo_case_recv(chan, &n)) == -ETIMEDOUT);
	ASSERT(kgo_try_select(NULL, kgo_case_recv(chan, &n), kgo_case_recv(0, &n)) == -EAGAIN);
	return 0;
}

TEST(a_select_receives_into_the_chosen_case_alone)
{
	kgo_handle idle = kgo_chan_make(long, 0), busy = kgo_chan_make(struct wide, 0);
	struct wide elem = {};
	int status = 1;
	long n = 9;

	go(produce, .handle = busy, .arg = 50);
	kgo_for(i, 50)
		ASSERT(kgo_select(NULL, PATIENCE, kgo_case_recv(idle, &n),
				  kgo_case_recv(busy, &elem)) == 1 && elem.last == ~i && n == 9);
	ASSERT(kgo_select(&status, PATIENCE, kgo_case_recv(idle, &n),
			  kgo_case_recv(busy, &elem)) == 1 && status == -EPIPE);
	ASSERT(kgo_select(NULL, PATIENCE, kgo_case_recv(busy, &elem)) == -EPIPE);
	ASSERT(kgo_select(NULL, PATIENCE, kgo_case_recv(busy, &n)) == -EMSGSIZE);
	ASSERT(kgo_select(NULL, PATIENCE, kgo_case_timer(idle), kgo_case_send(idle, n)) == -EBADFD);
	return 0;
}

TEST(a_select_is_uniform_and_misses_no_ready_case)
{
	kgo_handle idle = kgo_chan_make(long, 0), a = kgo_chan_make(long, 1000);
	kgo_handle b = kgo_chan_make(long, 1000);
	long n;

	kgo_for(i, 1000)
		ASSERT(kgo_try_select(NULL, kgo_case_recv(idle, &n), kgo_case_recv(idle, &n),
				      kgo_case_send(a, 1L), kgo_case_send(b, 2L)) >= 2);
	/* Over six standard deviations. */
	ASSERT(kgo_chan_len(a) > 400 && kgo_chan_len(b) > 400);
	kgo_for(i, 100)
		ASSERT(kgo_select_ordered(NULL, KGO_NOW, kgo_case_recv(b, &n),
					  kgo_case_recv(a, &n)) == 0 && n == 2);
	return 0;
}

/* Cases that were left in a loop would reach the verifier with no constant size. */
TEST(a_large_select_is_unrolled_beside_small_ones)
{
	kgo_handle idle = kgo_chan_make(long, 0), busy = kgo_chan_make(struct wide, 0);
	struct wide elem = {};
	long n = 0, chosen;

	go(produce, .handle = busy, .arg = 4);
	kgo_for(i, 4) {
		chosen = kgo_select(NULL, PATIENCE, kgo_case_recv(idle, &n), kgo_case_recv(0, &n),
				    kgo_case_recv(idle, &n), kgo_case_send(0, n),
				    kgo_case_recv(idle, &n), kgo_case_recv(busy, &elem),
				    kgo_case_recv(idle, &n));
		if (chosen < 0)
			return chosen;
		ASSERT(chosen == 5 && elem.last == ~i);
	}
	return 0;
}

/* The fifth case makes the kernel find more room for them all. */
TEST(a_select_keeps_its_elements_as_it_grows)
{
	kgo_handle idle = kgo_chan_make(long, 0), chan = kgo_chan_make(long, 1);
	long n = 0;

	ASSERT(kgo_try_select(NULL, kgo_case_send(chan, 7L), kgo_case_recv(idle, &n),
			      kgo_case_recv(idle, &n), kgo_case_recv(idle, &n),
			      kgo_case_recv(idle, &n)) == 0);
	ASSERT(kgo_try_select(NULL, kgo_case_send(chan, 8L), kgo_case_recv(chan, &n)) == 1);
	ASSERT(n == 7);
	ASSERT(kgo_try_select(NULL, kgo_case_send(chan, 9L), kgo_case_recv(idle, &n)) == 0);
	ASSERT(!kgo_chan_try_recv(chan, &n) && n == 9);
	return 0;
}

TEST(a_timer_moved_earlier_fires_earlier)
{
	kgo_handle timer = kgo_timer_make(), group = kgo_group_create(KGO_GROUP_SELF);
	__s64 when = MOMENT;

	ASSERT(kgo_timer_start(timer, kgo_after(3600 * KGO_SECOND), 0) == 0);
	ASSERT(kgo_timer_start(timer, when, KGO_MILLISECOND) == 1);
	ASSERT(!kgo_timer_wait(timer, PATIENCE) && kgo_now() >= when);
	ASSERT(kgo_select(NULL, PATIENCE, kgo_case_cancelled(group), kgo_case_timer(timer)) == 1);
	ASSERT(kgo_timer_stop(timer) == 1 && kgo_timer_wait(timer, MOMENT) == -ETIMEDOUT);
	ASSERT(kgo_select(NULL, PATIENCE, kgo_case_timer(timer), kgo_case_finished(group)) == 1);
	return 0;
}

TEST(a_timer_set_in_the_past_fires_at_once)
{
	kgo_handle timer = kgo_timer_make();

	ASSERT(kgo_timer_start(timer, -1, 0) == 0 && !kgo_timer_wait(timer, PATIENCE));
	return 0;
}

FUNC(increment)
{
	kgo_for(i, args->arg) {
		long seen;

		if (kgo_mutex_lock(args->handle, KGO_FOREVER))
			break;
		seen = load(count);
		kgo_yield();
		count = seen + 1;
		kgo_mutex_unlock(args->handle);
	}
	return 0;
}

TEST(a_mutex_excludes_across_a_park)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF), mutex = kgo_mutex_make();

	count = 0;
	kgo_for(i, 8)
		ASSERT(!kgo_spawn(group, increment, .handle = mutex, .arg = 200));
	ASSERT(!kgo_group_wait(group, PATIENCE) && count == 1600);
	ASSERT(kgo_mutex_unlock(mutex) == -EPERM && !kgo_mutex_try_lock(mutex));
	ASSERT(kgo_mutex_lock(mutex, KGO_FOREVER) == -EDEADLK);
	return 0;
}

TEST(relocking_in_a_loop_starves_no_contender)
{
	kgo_handle mutex = kgo_mutex_make();

	count = 0;
	go(increment, .handle = mutex, .arg = ~0ULL);
	ASSERT(eventually(load(count)));
	kgo_for(i, 10)
		ASSERT(!kgo_mutex_lock(mutex, PATIENCE) && !kgo_mutex_unlock(mutex));
	return 0;
}

FUNC(return_locked)
{
	return kgo_mutex_lock(args->handle, KGO_FOREVER) ?:
	       kgo_rwmutex_lock(args->arg, KGO_FOREVER) ?:
	       kgo_rwmutex_read_lock(args->arg2, KGO_FOREVER);
}

TEST(a_goroutine_that_returns_lets_go_of_its_locks)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF), mutex = kgo_mutex_make();
	kgo_handle written = kgo_rwmutex_make(), read = kgo_rwmutex_make();

	ASSERT(!kgo_spawn(group, return_locked, .handle = mutex, .arg = written, .arg2 = read));
	ASSERT(!kgo_group_wait(group, PATIENCE) && !kgo_group_error(group));
	ASSERT(!kgo_mutex_try_lock(mutex) && !kgo_rwmutex_try_lock(written) &&
	       !kgo_rwmutex_try_lock(read));
	return 0;
}

TEST(closing_a_held_mutex_fails_its_waiters)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF), mutex = kgo_mutex_make();
	long err;

	ASSERT(!kgo_mutex_try_lock(mutex) && !kgo_spawn(group, return_locked, .handle = mutex));
	ASSERT(!kgo_sleep_until(MOMENT) && !kgo_close(mutex) && !kgo_group_wait(group, PATIENCE));
	err = kgo_group_error(group);
	ASSERT((err == -EIDRM || err == -EBADF) && !kgo_mutex_unlock(mutex));
	return 0;
}

TEST(readers_share_and_only_holders_unlock)
{
	kgo_handle rw = kgo_rwmutex_make();

	kgo_for(i, KGO_BPF_HELD_MAX)
		ASSERT(!kgo_rwmutex_try_read_lock(rw));
	ASSERT(kgo_rwmutex_try_read_lock(rw) == -ENOLCK && kgo_rwmutex_unlock(rw) == -EPERM);
	ASSERT(!kgo_rwmutex_read_unlock(rw) && kgo_rwmutex_lock(rw, MOMENT) == -ETIMEDOUT);
	kgo_for(i, KGO_BPF_HELD_MAX - 1)
		ASSERT(!kgo_rwmutex_read_unlock(rw));
	ASSERT(kgo_rwmutex_read_unlock(rw) == -EPERM);
	ASSERT(!kgo_rwmutex_lock(rw, PATIENCE) && !kgo_rwmutex_unlock(rw));
	return 0;
}

FUNC(release_three)
{
	return kgo_sem_release(args->handle, 3);
}

TEST(a_semaphore_counts)
{
	kgo_handle sem = kgo_sem_make(2);

	ASSERT(kgo_sem_try_acquire(sem, 3) == -EAGAIN && kgo_sem_make(1L << 32) == -E2BIG);
	go(release_three, .handle = sem);
	ASSERT(!kgo_sem_acquire(sem, 5, PATIENCE) && kgo_sem_acquire(sem, 1, MOMENT) == -ETIMEDOUT);
	ASSERT(kgo_sem_release(sem, 1L << 32) == -EOVERFLOW);
	return 0;
}

struct counter {
	struct bpf_spin_lock lock;
	long locked;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, int);
	__type(value, struct counter);
} counters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 64);
	__type(key, long);
	__type(value, long);
} recent SEC(".maps");

/* Its pointers into both maps are held across parks, while elements are evicted. */
FUNC(use_maps)
{
	struct counter *counter = bpf_map_lookup_elem(&counters, &(int){ 0 });

	kgo_for(i, 200) {
		long key = args->arg * 200 + i, *value;

		bpf_map_update_elem(&recent, &key, &key, BPF_ANY);
		value = bpf_map_lookup_elem(&recent, &key);
		kgo_yield();
		if (value)
			add(*value, 1);
		if (counter) {
			bpf_spin_lock(&counter->lock);
			counter->locked++;
			bpf_spin_unlock(&counter->lock);
		}
		add(count, 1);
	}
	return 0;
}

TEST(maps_atomics_and_spin_locks_work_across_parks)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF);
	struct counter *counter;

	count = 0;
	ASSERT(!bpf_map_update_elem(&counters, &(int){ 0 }, &(struct counter){}, BPF_ANY));
	kgo_for(i, 8)
		ASSERT(!kgo_spawn(group, use_maps, .arg = i));
	ASSERT(!kgo_group_wait(group, PATIENCE));
	counter = bpf_map_lookup_elem(&counters, &(int){ 0 });
	ASSERT(counter && counter->locked == 1600 && count == 1600);
	return 0;
}
