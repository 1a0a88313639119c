// SPDX-License-Identifier: GPL-2.0
/* Spawning, the rings, and controlling goroutines, through libkgo. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <linux/seccomp.h>
#include <linux/userfaultfd.h>

#include "common/fixture.h"

RUNTIME_FIXTURE(ring)

TEST_F(ring, each_submission_is_one_goroutine_and_one_completion)
{
	enum { COUNT = 20000, BATCH = 100 };
	static char seen[COUNT];
	struct kgo_cqe cqes[BATCH];

	for (int i = 0; i < COUNT; i += BATCH) {
		for (int j = 0; j < BATCH; j++)
			queue(self->kgo, i + j, kgo_op_nop());
		ASSERT_EQ(kgo_wait(self->kgo, cqes, BATCH, BATCH, kgo_after(PATIENCE)), BATCH);
		for (int j = 0; j < BATCH; j++) {
			ASSERT_EQ(cqes[j].result, 0);
			ASSERT_LT(cqes[j].user_data, COUNT);
			ASSERT_EQ(seen[cqes[j].user_data]++, 0);
		}
	}
	EXPECT_TRUE(stays_quiet(self->kgo));
	EXPECT_GE(stats_of(self->kgo).total.runs, COUNT);
}

TEST(an_array_larger_than_the_rings_is_queued_once_each)
{
	enum { COUNT = 1000 };
	const struct kgo_options options = { .sq_entries = 8, .cq_entries = 16 };
	static struct kgo_sqe ops[COUNT];
	static char seen[COUNT];
	struct kgo_cqe cqe;
	struct kgo *kgo;
	int queued = 0;

	ASSERT_EQ(kgo_open(&kgo, &options), 0);
	for (int i = 0; i < COUNT; i++)
		ops[i] = kgo_with_data(kgo_op_nop(), i);
	for (int done = 0; done < COUNT; done++) {
		int ret = kgo_queue_many(kgo, ops + queued, COUNT - queued);

		ASSERT_TRUE(ret >= 0 || ret == -EBUSY);
		queued += ret > 0 ? ret : 0;
		ASSERT_EQ(kgo_wait(kgo, &cqe, 1, 1, kgo_after(PATIENCE)), 1);
		ASSERT_LT(cqe.user_data, queued);
		ASSERT_EQ(seen[cqe.user_data]++, 0);
	}
	EXPECT_TRUE(stays_quiet(kgo));
	kgo_close(kgo);
}

TEST_F(ring, nothing_starts_before_it_is_submitted)
{
	struct kgo_cqe cqe;

	queue(self->kgo, 1, kgo_op_nop());
	usleep(MOMENT / 1000);
	EXPECT_EQ(kgo_peek(self->kgo, &cqe, 1), 0);
	EXPECT_EQ(stats_of(self->kgo).total.runs, 0);
	EXPECT_EQ(next_cqe(self->kgo).user_data, 1);
}

TEST(completions_are_read_without_a_system_call)
{
	pid_t child = fork();

	if (!child) {
		struct kgo *kgo = open_default();
		struct kgo_cqe cqe;

		queue(kgo, 7, kgo_op_nop());
		settle(kgo);
		/* From here on, only read, write and exit are allowed. */
		must_sys(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
		syscall(SYS_exit, kgo_peek(kgo, &cqe, 1) != 1 || cqe.user_data != 7);
	}
	EXPECT_EQ(wait_for(child), 0);
}

TEST_F(ring, sleeps_never_end_early)
{
	int64_t until = kgo_after(MOMENT);

	EXPECT_EQ(via_ring(self->kgo, kgo_op_sleep_until(until)), 0);
	EXPECT_GE(kgo_after(0), until);
	until = kgo_after(MOMENT);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_sleep(MOMENT)), 0);
	EXPECT_GE(kgo_after(0), until);
}

TEST_F(ring, largest_sleep_does_not_wrap)
{
	EXPECT_EQ(kgo_after(UINT64_MAX), INT64_MAX);
	EXPECT_EQ(call_briefly(self->kgo, kgo_op_sleep(UINT64_MAX)), -ETIMEDOUT);
	EXPECT_EQ(call_briefly(self->kgo, kgo_op_sleep_until(INT64_MAX)), -ETIMEDOUT);
}

TEST_F(ring, wait_gives_up_at_its_deadline)
{
	int64_t deadline = kgo_after(MOMENT);
	struct kgo_cqe cqes[2];

	queue(self->kgo, 1, kgo_op_park());
	EXPECT_EQ(kgo_wait(self->kgo, cqes, 1, 2, deadline), -ETIMEDOUT);
	EXPECT_GE(kgo_after(0), deadline);
	EXPECT_EQ(kgo_wait(self->kgo, cqes, 1, 2, KGO_DEADLINE_NOW), -ETIMEDOUT);

	queue(self->kgo, 2, kgo_op_nop());
	settle(self->kgo);
	EXPECT_EQ(kgo_wait(self->kgo, cqes, 2, 2, kgo_after(MOMENT)), 1);
}

static void do_nothing(int signal)
{
}

TEST_F(ring, a_handled_signal_ends_every_kind_of_wait)
{
	const struct itimerval often = { { 0, 20000 }, { 0, 20000 } }, never = {};
	int64_t chan = must(kgo_call(self->kgo, kgo_op_chan_make(0, 0)));
	struct kgo_cqe cqe;

	signal(SIGALRM, do_nothing);
	setitimer(ITIMER_REAL, &often, NULL);
	EXPECT_EQ(kgo_wait(self->kgo, &cqe, 1, 1, KGO_DEADLINE_NONE), -EINTR);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_chan_recv(chan, NULL, 0)), -EINTR);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_select(NULL, 0)), -EINTR);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_park()), -EINTR);
	setitimer(ITIMER_REAL, &never, NULL);
	EXPECT_EQ(call_now(self->kgo, kgo_op_chan_send(chan, NULL, 0)), -ETIMEDOUT);
	EXPECT_TRUE(stays_quiet(self->kgo));
}

TEST_F(ring, unpark_gives_one_permit)
{
	int64_t id = must(kgo_spawn(self->kgo, kgo_with_data(kgo_op_park(), 5)));
	struct kgo_cqe cqe;

	EXPECT_TRUE(stays_quiet(self->kgo));
	EXPECT_EQ(kgo_unpark(self->kgo, id), 0);
	cqe = next_cqe(self->kgo);
	EXPECT_EQ(cqe.user_data, 5);
	EXPECT_EQ(cqe.result, 0);
	EXPECT_EQ(kgo_unpark(self->kgo, id), -ESRCH);
	EXPECT_EQ(stats_of(self->kgo).handles, 0);
}

TEST_F(ring, an_unpark_right_after_the_spawn_is_not_lost)
{
	for (int i = 0; i < 300; i++) {
		ASSERT_EQ(kgo_unpark(self->kgo, must(kgo_spawn(self->kgo, kgo_op_park()))), 0);
		ASSERT_EQ(next_cqe(self->kgo).result, 0);
	}
}

TEST_F(ring, a_queued_goroutine_is_cancelled_by_the_id_that_it_posts)
{
	struct kgo_cqe cqe;

	queue(self->kgo, 9, kgo_with_id(kgo_op_sleep(HOUR)));
	cqe = next_cqe(self->kgo);
	ASSERT_EQ(cqe.flags, KGO_CQE_STARTED | KGO_CQE_MORE);
	EXPECT_EQ(cqe.user_data, 9);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_close(cqe.result)), -EBADFD);
	EXPECT_EQ(kgo_cancel(self->kgo, cqe.result), 0);
	cqe = next_cqe(self->kgo);
	EXPECT_EQ(cqe.flags, 0);
	EXPECT_EQ(cqe.user_data, 9);
	EXPECT_EQ(cqe.result, -ECANCELED);
}

TEST_F(ring, a_parked_built_in_completes_only_once_it_is_unparked)
{
	int64_t chan = must(kgo_call(self->kgo, kgo_op_chan_make(0, 1)));
	int64_t id = must(kgo_spawn(self->kgo, kgo_op_chan_recv(chan, NULL, 0)));

	settle(self->kgo);
	ASSERT_EQ(kgo_park(self->kgo, id), 0);
	ASSERT_EQ(kgo_call(self->kgo, kgo_op_chan_send(chan, NULL, 0)), 0);
	EXPECT_TRUE(stays_quiet(self->kgo));
	ASSERT_EQ(kgo_unpark(self->kgo, id), 0);
	EXPECT_EQ(next_cqe(self->kgo).result, 0);
}

TEST_F(ring, the_descriptor_fits_an_epoll_loop)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct pollfd level = { kgo_fd(self->kgo), POLLIN };
	int epoll = must_sys(epoll_create1(0));
	struct kgo_cqe cqe;

	must_sys(epoll_ctl(epoll, EPOLL_CTL_ADD, kgo_fd(self->kgo), &event));
	for (int round = 0; round < 3; round++) {
		EXPECT_EQ(poll(&level, 1, 0), 0);
		must(kgo_spawn(self->kgo, kgo_op_sleep(5 * MS)));
		ASSERT_EQ(epoll_wait(epoll, &event, 1, PATIENCE / MS), 1);
		EXPECT_EQ(poll(&level, 1, 0), 1);
		EXPECT_EQ(kgo_peek(self->kgo, &cqe, 1), 1);
	}
}

TEST(completions_signal_an_eventfd)
{
	int fd = must_sys(eventfd(0, EFD_NONBLOCK));
	struct kgo *kgo = open_with((struct kgo_options){ KGO_SETUP_EVENTFD, .eventfd = fd });
	eventfd_t count;

	EXPECT_EQ(eventfd_read(fd, &count), -1);
	for (int i = 0; i < 10; i++)
		queue(kgo, i, kgo_op_nop());
	settle(kgo);
	ASSERT_EQ(eventfd_read(fd, &count), 0);
	EXPECT_EQ(count, 10);
	kgo_close(kgo);
}

/* Some operations finish in a goroutine, some in the submitter, and some fail before either. */
static struct kgo_sqe mixed_op(int i, int64_t chan)
{
	if (i % 3 == 0)
		return kgo_op_nop();
	return i % 3 == 1 ? kgo_op_chan_len(chan) : kgo_with_group(kgo_op_nop(), chan);
}

TEST(a_full_ring_loses_nothing_and_pushes_back)
{
	enum { COUNT = 3000 };
	struct kgo *kgo = open_with((struct kgo_options){ .sq_entries = 8, .cq_entries = 4 });
	int64_t chan = must(kgo_call(kgo, kgo_op_chan_make(0, 0)));
	int queued = 0, done = 0, refusals = 0;
	static char seen[COUNT];
	struct kgo_cqe cqe;

	while (done < COUNT) {
		int err = 0;

		while (queued < COUNT && !err) {
			err = kgo_queue(kgo, kgo_with_data(mixed_op(queued, chan), queued));
			queued += !err;
		}
		if (err) {
			ASSERT_EQ(err, -EBUSY);
			refusals++;
		}
		cqe = next_cqe(kgo);
		ASSERT_EQ(cqe.result, cqe.user_data % 3 == 2 ? -EBADFD : 0);
		ASSERT_EQ(seen[cqe.user_data]++, 0);
		done++;
	}
	EXPECT_GT(refusals, COUNT / 10);
	EXPECT_TRUE(stays_quiet(kgo));
	kgo_close(kgo);
}

TEST(a_backlog_stops_spawns_and_comes_out_whole)
{
	enum { COUNT = 200 };
	struct kgo *kgo = open_with((struct kgo_options){ .cq_entries = 4 });
	int64_t group = must(kgo_call(kgo, kgo_op_group_make(0, 0, 0)));
	struct kgo_cqe cqes[COUNT + 1];
	unsigned int goroutines;

	for (int i = 0; i < COUNT; i++)
		queue(kgo, i, kgo_with_group(kgo_op_park(), group));
	settle(kgo);
	must(kgo_call(kgo, kgo_op_group_cancel(group)));
	settle(kgo);

	goroutines = stats_of(kgo).goroutines;
	for (int i = 0; i < 1000; i++)
		ASSERT_EQ(kgo_spawn(kgo, kgo_op_nop()), -EBUSY);
	queue(kgo, COUNT, kgo_op_nop());
	EXPECT_EQ(kgo_submit(kgo), -EBUSY);
	EXPECT_LE(stats_of(kgo).goroutines, goroutines);

	EXPECT_EQ(kgo_peek(kgo, cqes, COUNT + 1), COUNT);
	EXPECT_EQ(next_cqe(kgo).user_data, COUNT);
	kgo_close(kgo);
}

TEST(a_wait_for_none_also_brings_the_backlog_in)
{
	struct kgo *kgo = open_with((struct kgo_options){ .cq_entries = 1 });
	struct kgo_cqe cqe;

	queue(kgo, 0, kgo_op_nop());
	queue(kgo, 1, kgo_op_nop());
	settle(kgo);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(kgo_wait(kgo, &cqe, 0, 1, KGO_DEADLINE_NOW), 1);
	kgo_close(kgo);
}

enum { THREADS = 4, PER_THREAD = 2000 };

struct crowd {
	struct kgo *kgo;
	int next;
	int done;
	char seen[THREADS * PER_THREAD];
};

static void take_some(struct crowd *crowd, int min)
{
	struct kgo_cqe cqes[5];
	int count = kgo_wait(crowd->kgo, cqes, min, ARRAY_SIZE(cqes), kgo_after(MS));

	require(count >= 0 || count == -ETIMEDOUT);
	for (int i = 0; i < count; i++) {
		require(!__atomic_fetch_add(&crowd->seen[cqes[i].user_data], 1, __ATOMIC_RELAXED));
		__atomic_fetch_add(&crowd->done, 1, __ATOMIC_RELAXED);
	}
}

static void *submit_and_take(void *arg)
{
	struct crowd *crowd = arg;

	for (int i = 0; i < PER_THREAD; i++) {
		int tag = __atomic_fetch_add(&crowd->next, 1, __ATOMIC_RELAXED);

		while (kgo_queue(crowd->kgo, kgo_with_data(kgo_op_nop(), tag)))
			take_some(crowd, 0);
		if (i % 8 == 0)
			take_some(crowd, 1);
	}
	while (__atomic_load_n(&crowd->done, __ATOMIC_RELAXED) < THREADS * PER_THREAD)
		take_some(crowd, 1);
	return NULL;
}

TEST(threads_share_both_rings)
{
	static struct crowd crowd;
	pthread_t threads[THREADS];

	crowd.kgo = open_with((struct kgo_options){ .sq_entries = 16, .cq_entries = 16 });
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(pthread_create(&threads[i], NULL, submit_and_take, &crowd), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(crowd.done, THREADS * PER_THREAD);
	EXPECT_TRUE(stays_quiet(crowd.kgo));
	kgo_close(crowd.kgo);
}

TEST_F(ring, parked_built_ins_share_stacks)
{
	enum { COUNT = 20000 };
	struct kgo_stats_args stats;

	for (int i = 0; i < COUNT; i++)
		queue(self->kgo, i, kgo_op_park());
	settle(self->kgo);
	stats = stats_of(self->kgo);
	EXPECT_GE(stats.goroutines, COUNT);
	EXPECT_LT(stats.stacks, COUNT / 4);
}

static int cpu_count(void)
{
	cpu_set_t cpus;

	must_sys(sched_getaffinity(0, sizeof(cpus), &cpus));
	return CPU_COUNT(&cpus);
}

TEST_F(ring, maxprocs_changes_with_goroutines_in_flight)
{
	int64_t sleeper = must(kgo_spawn(self->kgo, kgo_with_data(kgo_op_sleep(HOUR), 1)));
	struct kgo_p_stats_args p;
	struct kgo_cqe cqes[100];
	unsigned int i, active = 0;

	ASSERT_GT(kgo_set_maxprocs(self->kgo, 0), 0);
	for (i = 0; i < ARRAY_SIZE(cqes); i++)
		queue(self->kgo, 2, kgo_op_sleep(i * MS / 4));
	must(kgo_submit(self->kgo));
	EXPECT_EQ(kgo_set_maxprocs(self->kgo, 1), cpu_count());
	EXPECT_EQ(kgo_wait(self->kgo, cqes, 100, 100, kgo_after(PATIENCE)), 100);

	for (i = 0; !kgo_p_stats(self->kgo, i, &p); i++)
		active += p.flags & KGO_P_IS_ACTIVE;
	EXPECT_EQ(i, cpu_count());
	EXPECT_EQ(active, 1);
	EXPECT_EQ(kgo_set_maxprocs(self->kgo, 1000), 1);
	EXPECT_EQ(stats_of(self->kgo).procs, cpu_count());
	EXPECT_EQ(kgo_cancel(self->kgo, sleeper), 0);
	EXPECT_EQ(next_cqe(self->kgo).user_data, 1);
}

static void confine_to(int first, int last)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	while (first <= last)
		CPU_SET(first++, &cpus);
	must_sys(sched_setaffinity(0, sizeof(cpus), &cpus));
}

static void move_to(int cpu)
{
	confine_to(cpu, cpu);
}

static void make_a_call(struct kgo *kgo)
{
	must(kgo_call(kgo, kgo_op_nop()));
}

static void run_a_batch(struct kgo *kgo)
{
	struct kgo_cqe cqes[8];

	for (size_t i = 0; i < ARRAY_SIZE(cqes); i++)
		queue(kgo, i, kgo_op_nop());
	must(kgo_wait(kgo, cqes, ARRAY_SIZE(cqes), ARRAY_SIZE(cqes), KGO_DEADLINE_NONE));
}

static uint64_t wakeups_in(struct kgo *kgo, void (*round)(struct kgo *kgo), int rounds)
{
	uint64_t before = stats_of(kgo).wakeups;

	while (rounds--)
		round(kgo);
	return stats_of(kgo).wakeups - before;
}

static void *answer_from_cpu_1(void *arg)
{
	atomic_int *ball = arg;
	int seen;

	move_to(1);
	while ((seen = *ball) >= 0)
		if (seen)
			atomic_compare_exchange_strong(ball, &seen, 0);
	return NULL;
}

/* An emulator's CPUs may be slow, or be taking turns on one core of its host. */
static bool cpus_answer_each_other_quickly(struct kgo *kgo)
{
	int64_t end = kgo_after(20 * MS);
	atomic_int ball = 0;
	pthread_t partner;
	int trips = 0;

	must(-pthread_create(&partner, NULL, answer_from_cpu_1, &ball));
	while (trips < 400 && kgo_after(0) < end) {
		if (ball)
			continue;
		ball = 1;
		trips += !!stats_of(kgo).ps;
	}
	ball = -1;
	pthread_join(partner, NULL);
	return trips == 400;
}

/* Returns false if the CPUs are too slow to tell. */
static bool require_few_wakeups(struct kgo *kgo, void (*round)(struct kgo *kgo))
{
	int64_t give_up = kgo_after(5000 * MS);
	int fair_tries = 0;

	move_to(0);
	while (wakeups_in(kgo, round, 400) >= 100) {
		fair_tries += cpus_answer_each_other_quickly(kgo);
		require(fair_tries < 40);
		if (kgo_after(0) > give_up)
			return false;
	}
	return true;
}

TEST(an_m_polls_between_calls_in_quick_succession_and_then_sleeps)
{
	struct kgo *kgo;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");
	move_to(1);
	kgo = open_default();
	if (!require_few_wakeups(kgo, make_a_call))
		SKIP(return, "the CPUs are too slow to answer each other");
	EXPECT_TRUE(eventually(stats_of(kgo).idle_procs == 1));
	kgo_close(kgo);
}

TEST(short_batches_wake_no_m_for_the_submitters_own_cpu)
{
	struct kgo *kgo;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");
	confine_to(0, 1);
	kgo = open_default();
	if (!require_few_wakeups(kgo, run_a_batch))
		SKIP(return, "the CPUs are too slow to answer each other");
	kgo_close(kgo);
}

/* A page whose first reader waits until the returned descriptor is closed. */
static int withhold_page(void **page)
{
	int faults = must_sys(syscall(SYS_userfaultfd, O_CLOEXEC));
	struct uffdio_register region = { .mode = UFFDIO_REGISTER_MODE_MISSING };

	region.range.len = getpagesize();
	*page = mmap(NULL, region.range.len, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	region.range.start = (uintptr_t)*page;
	must_sys(ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	must_sys(ioctl(faults, UFFDIO_REGISTER, &region));
	return faults;
}

static void *submit_from_cpu_1(void *kgo)
{
	move_to(1);
	/* By now the runtime is idle, and sysmon has stopped. */
	usleep(50000);
	must(next_cqe(kgo).result);
	return NULL;
}

TEST(a_stalled_submitter_keeps_nobody_from_the_only_p)
{
	struct uffd_msg fault;
	pthread_t submitter;
	struct kgo *kgo;
	int64_t chan;
	void *page;
	int faults;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");
	confine_to(0, 1);
	kgo = open_default();
	move_to(0);
	faults = withhold_page(&page);
	chan = must(kgo_call(kgo, kgo_op_chan_make(sizeof(long), 1)));
	queue(kgo, 0, kgo_op_chan_send(chan, page, sizeof(long)));
	must(-pthread_create(&submitter, NULL, submit_from_cpu_1, kgo));
	read_fully(faults, &fault, sizeof(fault));

	must(kgo_set_maxprocs(kgo, 1));
	EXPECT_EQ(kgo_call(kgo, kgo_op_nop()), 0);
	close(faults);
	pthread_join(submitter, NULL);
	kgo_close(kgo);
}

TEST(maxprocs_follows_affinity)
{
	int cpu = sched_getcpu();
	struct kgo_p_stats_args p;
	struct kgo *kgo;

	move_to(cpu);
	kgo = open_default();
	EXPECT_EQ(stats_of(kgo).ps, 1);
	ASSERT_EQ(kgo_p_stats(kgo, 0, &p), 0);
	EXPECT_EQ(p.cpu, cpu);
	EXPECT_EQ(kgo_p_stats(kgo, 1, &p), -ENOENT);
	kgo_close(kgo);
}

TEST_HARNESS_MAIN
