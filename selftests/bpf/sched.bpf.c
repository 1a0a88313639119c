// SPDX-License-Identifier: GPL-2.0
/* Spawning, loops, time and groups. */
#include "case.h"

static long count, sum;

FUNC(tally)
{
	add(sum, args->arg + args->arg2 + args->handle);
	add(count, 1);
	return 0;
}

TEST(a_spawn_runs_once_with_its_arguments)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF);

	count = 0;
	sum = 0;
	kgo_for(i, 1000)
		ASSERT(!kgo_spawn(group, tally, .arg = i, .arg2 = 1L << 40, .handle = 7));
	ASSERT(!kgo_group_wait(group, PATIENCE));
	ASSERT(count == 1000 && sum == 999 * 500 + 1000 * ((1L << 40) + 7));
	return 0;
}

TEST(a_bad_spawn_is_refused)
{
	ASSERT(kgo_spawn_named(KGO_GROUP_SELF, "nobody") == -ENOENT);
	ASSERT(kgo_spawn_named(KGO_GROUP_SELF, "proxy") == -ENOENT);
	ASSERT(kgo_spawn(12345, tally) == -EBADF);
	ASSERT(kgo_spawn(fixture.file, tally) == -EBADFD);
	return 0;
}

TEST(a_loop_outlasts_the_verifiers_own_limit)
{
	__u64 last = 0;

	if (fixture.lockdep)
		return -EOPNOTSUPP;
	kgo_for(i, 9000000)
		last = i;
	ASSERT(last == 8999999);
	kgo_for(i, 0)
		ASSERT(false);
	return 0;
}

FUNC(spin)
{
	add(count, 1);
	kgo_loop {
		kgo_loop {
		}
	}
	add(sum, kgo_check() == -ECANCELED);
	return 0;
}

TEST(endless_loops_are_preempted_and_cancelled)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF);

	count = 0;
	sum = 0;
	kgo_for(i, fixture.procs + 1)
		ASSERT(!kgo_spawn(group, spin));
	/* This also takes timers that fire while every P is busy. */
	ASSERT(eventually(load(count) == fixture.procs + 1));
	ASSERT(!kgo_group_cancel(group) && !kgo_group_wait(group, PATIENCE));
	ASSERT(sum == count);
	return 0;
}

FUNC(bounce)
{
	long ball = 0;

	kgo_loop {
		if (args->arg ? kgo_chan_send(args->handle, ball, KGO_FOREVER) :
				kgo_chan_recv(args->handle, &ball, KGO_FOREVER))
			break;
	}
	return 0;
}

FUNC(respawn)
{
	return kgo_spawn(KGO_GROUP_SELF, respawn);
}

FUNC(yield_for_ever)
{
	kgo_loop
		kgo_yield();
	return 0;
}

FUNC(always_ready)
{
	kgo_handle chan = kgo_chan_make(long, 1);
	long n = 0;

	kgo_loop {
		kgo_chan_try_send(chan, n);
		kgo_chan_try_recv(chan, &n);
	}
	return kgo_close(chan);
}

/* Whether a queued goroutine and a sleeper both get a turn. */
static bool others_progress(void)
{
	count = 0;
	return !kgo_sleep(KGO_MILLISECOND) && !kgo_spawn(KGO_GROUP_SELF, tally) && !kgo_yield() &&
	       eventually(load(count));
}

TEST(a_ping_pong_pair_starves_nobody_on_one_p)
{
	kgo_handle chan = kgo_chan_make(long, 0);

	go(bounce, .handle = chan, .arg = true);
	go(bounce, .handle = chan);
	ASSERT(others_progress());
	return 0;
}

TEST(a_chain_of_spawns_starves_nobody_on_one_p)
{
	go(respawn);
	ASSERT(others_progress());
	return 0;
}

TEST(a_loop_of_yields_starves_nobody_on_one_p)
{
	go(yield_for_ever);
	go(yield_for_ever);
	ASSERT(others_progress());
	return 0;
}

TEST(always_ready_operations_starve_nobody_on_one_p)
{
	go(always_ready);
	ASSERT(others_progress());
	return 0;
}

/*
 * There is no safe point in a plain loop, so whoever answers within one is running at
 * that moment, on another P.
 */
FUNC(answer)
{
	kgo_loop
		sum = load(count);
	return 0;
}

TEST(goroutines_overlap_on_several_ps)
{
	__s64 give_up = PATIENCE;

	if (fixture.procs == 1)
		return -EOPNOTSUPP;
	go(answer);
	kgo_loop {
		long asked = add(count, 1) + 1;

		for (int i = 0; i < 64; i++)
			if (load(sum) == asked)
				return 0;
		ASSERT(kgo_now() < give_up);
	}
	return -ECANCELED;
}

FUNC(keep_stack)
{
	volatile __u64 words[16];
	long *own = kgo_local(long), ignored;

	if (!own)
		return -ENOMEM;
	*own = args->arg;
	for (int i = 0; i < 16; i++)
		words[i] = args->arg * i;
	add(count, 1);
	kgo_chan_recv(args->handle, &ignored, KGO_FOREVER);
	kgo_yield();
	for (int i = 0; i < 16; i++)
		if (words[i] != *own * i)
			return -EILSEQ;
	return 0;
}

TEST(more_goroutines_than_stacks_keep_their_own_data)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF), chan = kgo_chan_make(long, 0);

	count = 0;
	kgo_for(i, 3000)
		ASSERT(!kgo_spawn(group, keep_stack, .arg = i, .handle = chan));
	ASSERT(eventually(load(count) == 3000));
	ASSERT(!kgo_chan_close(chan) && !kgo_group_wait(group, PATIENCE));
	ASSERT(!kgo_group_error(group));
	return 0;
}

TEST(a_sleep_never_ends_early)
{
	kgo_for(i, 20) {
		__s64 start = kgo_now();

		ASSERT(!kgo_sleep(i * 50 * KGO_MICROSECOND));
		ASSERT(kgo_now() - start >= i * 50 * KGO_MICROSECOND);
	}
	ASSERT(kgo_after(~0ULL) == KGO_FOREVER);
	return 0;
}

FUNC(sleep_for_ever)
{
	add(count, 1);
	return kgo_sleep(~0ULL) ?: -ERANGE;
}

TEST(cancelling_many_sleepers_wakes_them_all)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF);

	count = 0;
	kgo_for(i, 5000)
		ASSERT(!kgo_spawn(group, sleep_for_ever));
	ASSERT(eventually(load(count) == 5000));
	ASSERT(kgo_group_wait(group, MOMENT) == -ETIMEDOUT);
	ASSERT(!kgo_group_cancel(group) && !kgo_group_wait(group, PATIENCE));
	ASSERT(!kgo_group_error(group));
	return 0;
}

TEST(cancellation_travels_down_only)
{
	kgo_handle parent = kgo_group_create(KGO_GROUP_SELF);
	kgo_handle child = kgo_group_create(parent), sibling = kgo_group_create(parent);

	ASSERT(!kgo_group_cancel(child) && kgo_group_cancelled(child) == -ECANCELED);
	ASSERT(!kgo_group_cancelled(parent) && !kgo_group_cancelled(sibling));
	ASSERT(kgo_spawn(child, tally) == -ECANCELED);
	ASSERT(kgo_group_cancelled(kgo_group_create(child)) == -ECANCELED);
	ASSERT(!kgo_group_cancel(parent) && kgo_group_cancelled(sibling) == -ECANCELED);
	ASSERT(!kgo_check());
	return 0;
}

FUNC(fail)
{
	return -ENOLINK;
}

TEST(a_group_ends_at_its_deadline_or_first_error)
{
	kgo_handle timed = kgo_group_create(KGO_GROUP_SELF, .deadline = MOMENT);
	kgo_handle strict = kgo_group_create(KGO_GROUP_SELF, .cancel_on_error = true);

	kgo_spawn(timed, sleep_for_ever);
	ASSERT(!kgo_group_wait(timed, PATIENCE) && kgo_group_cancelled(timed) == -ETIMEDOUT);
	ASSERT(!kgo_spawn(strict, sleep_for_ever) && !kgo_spawn(strict, fail));
	ASSERT(!kgo_group_wait(strict, PATIENCE) && kgo_group_error(strict) == -ENOLINK);
	return 0;
}

FUNC(take_one)
{
	long n;

	return kgo_chan_recv(args->handle, &n, KGO_FOREVER);
}

TEST(a_limited_group_makes_spawns_wait)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF, .limit = 1);
	kgo_handle chan = kgo_chan_make(long, 0);

	ASSERT(!kgo_group_own(group, chan) && !kgo_spawn(group, take_one, .handle = chan));
	ASSERT(kgo_spawn(group, tally) == -EAGAIN);
	ASSERT(kgo_spawn_wait(group, MOMENT, tally) == -ETIMEDOUT);
	ASSERT(!kgo_chan_send(chan, 1L, PATIENCE) && !kgo_spawn_wait(group, PATIENCE, tally));
	ASSERT(!kgo_close(group) && eventually(kgo_chan_len(chan) == -EBADF));
	return 0;
}

FUNC(park_twice)
{
	kgo_chan_send(args->handle, kgo_self(), KGO_FOREVER);
	count = kgo_park(KGO_FOREVER) + 1;
	sum = kgo_park(KGO_FOREVER);
	return 0;
}

TEST(a_goroutine_is_unparked_and_cancelled_by_id)
{
	kgo_handle chan = kgo_chan_make(kgo_handle, 1), id = 0;

	ASSERT(kgo_park(MOMENT) == -ETIMEDOUT);
	ASSERT(!kgo_unpark(kgo_self()) && !kgo_unpark(kgo_self()) && !kgo_park(KGO_NOW));
	ASSERT(kgo_park(KGO_NOW) == -ETIMEDOUT);

	count = 0;
	sum = 0;
	go(park_twice, .handle = chan);
	ASSERT(!kgo_chan_recv(chan, &id, PATIENCE) && !kgo_unpark(id));
	ASSERT(eventually(load(count) == 1));
	/* An unpark before its end could give the second park a permit. */
	ASSERT(!kgo_cancel(id) && eventually(kgo_cancel(id) == -ESRCH));
	ASSERT(kgo_unpark(id) == -ESRCH && sum == -ECANCELED);
	return 0;
}

TEST(operations_with_pointers_to_the_process_are_refused)
{
	ASSERT(__kgo_do(READ, .handle = fixture.file) == -EOPNOTSUPP);
	ASSERT(__kgo_do(FUNC) == -EOPNOTSUPP);
	ASSERT(__kgo_do(COUNT) == -EOPNOTSUPP);
	return 0;
}
