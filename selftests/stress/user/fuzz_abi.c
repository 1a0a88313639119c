// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzzing the ioctls, the rings and the kfuncs, guided by KCOV. Each input gets a new
 * runtime. A second thread meanwhile rewrites the rings, and unmaps buffers.
 */
#include <fcntl.h>
#include <linux/kcov.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "../../../userlib/lib/private.h"
#include "fuzz_values.h"

#define KCOV_WORDS	(1 << 18)
#define ERRNO_LIMIT	512	/* those from here on are the kernel's own */
#define ENTRIES		8
#define SUBMISSIONS_MAX	1024

static struct kgo *kgo;
static uint64_t *own_trace, *ms_trace;

/* The second thread works on the runtime while this is set, and it holds the lock. */
static bool meddling;
static pthread_mutex_t meddler_lock = PTHREAD_MUTEX_INITIALIZER;

/* By user_data. Kept only while nobody meddles. */
static struct submission {
	uint16_t op;
	bool complete;
} submissions[SUBMISSIONS_MAX];
static unsigned int nr_submissions;

static void map_arena(char *start, size_t pages, int protection)
{
	require(mmap(start, pages * ARENA_PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		     -1, 0) == start);
}

static void meddle(unsigned int *dice)
{
	uint32_t *indices[] = {
		&kgo->rings->sq_head, &kgo->rings->sq_tail, &kgo->rings->cq_head,
		&kgo->rings->cq_tail, &kgo->rings->cq_flags,
	};
	uint32_t *word = (uint32_t *)kgo->sqes + rand_r(dice) % (ENTRIES * sizeof(*kgo->sqes) / 4);
	uint32_t *index = indices[rand_r(dice) % ARRAY_SIZE(indices)];
	char *page = arena + rand_r(dice) % (ARENA_PAGES - 3) * ARENA_PAGE;
	uint32_t nudge = rand_r(dice) % 4 ? rand_r(dice) % (4 * ENTRIES) - 2 * ENTRIES : 1 << 31;

	__atomic_fetch_add(word, nudge, __ATOMIC_RELAXED);
	__atomic_fetch_add(index, nudge, __ATOMIC_RELAXED);
	map_arena(page, 4, rand_r(dice) % 2 ? PROT_NONE : PROT_READ);
	usleep(rand_r(dice) % 2000);
	map_arena(page, 4, PROT_READ | PROT_WRITE);
	__atomic_fetch_sub(index, nudge, __ATOMIC_RELAXED);
}

static void *be_meddler(void *seed)
{
	unsigned int dice = (uintptr_t)seed;

	for (;;) {
		usleep(1000);
		pthread_mutex_lock(&meddler_lock);
		if (meddling)
			meddle(&dice);
		pthread_mutex_unlock(&meddler_lock);
	}
	return NULL;
}

static void set_meddling(bool on)
{
	pthread_mutex_lock(&meddler_lock);
	meddling = on;
	pthread_mutex_unlock(&meddler_lock);
}

static int64_t checked(int64_t result)
{
	require(result > -ERRNO_LIMIT || result < -4095);
	return result;
}

/* @args starts with its size. It may be passed with a wrong one, or at a bad address. */
static int call(unsigned int command, void *args, size_t size)
{
	struct { uint32_t words[128]; } padded = {};
	int err;

	memcpy(&padded, args, size);
	padded.words[0] = rarely(64) ? make_value('n') : size;
	if (rarely(64))
		padded.words[1 + choose(size / 4 + 1)] = make_value('n');
	err = ioctl(kgo->fd, command, rarely(64) ? (void *)make_value('b') : &padded) ? -errno : 0;
	memcpy(args, &padded, size);
	return checked(err);
}

#define CALL(name, args) call(KGO_IOC_##name, args, sizeof(*(args)))

static struct kgo_sqe make_submission(void)
{
	struct kgo_sqe sqe = make_sqe();

	require(nr_submissions < SUBMISSIONS_MAX);
	sqe.user_data = nr_submissions;
	submissions[nr_submissions++] = (struct submission){ sqe.op, false };
	return sqe;
}

static void take_completions(void)
{
	struct kgo_cqe cqes[ENTRIES];
	int taken = meddling ? 0 : checked(kgo_peek(kgo, cqes, 1 + choose(ENTRIES)));

	if (meddling)
		kgo->rings->cq_head = kgo->rings->cq_tail;
	for (const struct kgo_cqe *cqe = cqes; cqe < cqes + taken; cqe++) {
		struct submission *submission = &submissions[cqe->user_data % SUBMISSIONS_MAX];

		if (cqe->flags & KGO_CQE_STARTED)
			offer_value('i', cqe->result);
		if (cqe->flags & KGO_CQE_HANDOVER)
			offer_value('k', cqe->value);
		/* The others come from an ioctl whose argument was spoilt. */
		if (cqe->flags & KGO_CQE_MORE || cqe->user_data - 1 >= nr_submissions - 1)
			continue;
		require(!submission->complete);
		submission->complete = true;
		offer_value(result_kind(submission->op), checked(cqe->result));
	}
}

static void use_rings(void)
{
	struct kgo_enter_args args = { .flags = KGO_ENTER_SUBMIT };
	struct kgo_rings *rings = kgo->rings;

	for (int left = 1 + choose(3); left && rings->sq_tail - rings->sq_head < ENTRIES; left--) {
		struct kgo_sqe *sqe = &kgo->sqes[rings->sq_tail % ENTRIES];

		*sqe = make_submission();
		sqe->flags = rarely(4) | make_value('-');
		__atomic_fetch_add(&rings->sq_tail, 1, __ATOMIC_RELEASE);
	}
	args.min_complete = rarely(4) ? make_value('m') : 0;
	args.deadline = make_value('d');
	CALL(ENTER, &args);
	if (!rarely(4))
		take_completions();
}

static void run_op(struct kgo_sqe sqe, bool spawns)
{
	struct kgo_run_args args = { .flags = rarely(8), .sqe = sqe };

	if (spawns && !CALL(SPAWN, &args))
		offer_value('i', args.result);
	if (!spawns && !CALL(CALL, &args))
		offer_value(result_kind(sqe.op), checked(args.result));
}

static void use_bpf(void)
{
	struct kgo_register_args again = { .fd = script_program(), .name = "follow_script" };
	struct kgo_take_over_args take = { .ticket = make_value('k') };
	struct kgo_hand_back_args back = { .ticket = take.ticket };

	switch (choose(8)) {
	case 0:
		again.why = make_value('b');
		again.flags = make_value('y');
		again.fd = rarely(4) ? kgo->fd : again.fd;
		CALL(REGISTER, &again);
		break;
	case 1:
		take.payload = make_value('b');
		take.unread = make_value('b');
		take.payload_len = make_value('n');
		take.unread_len = make_value('n');
		CALL(TAKE_OVER, &take);
		back.unread = make_value('b');
		back.unread_len = make_value('n');
		CALL(HAND_BACK, &back);
		break;
	case 2:
		run_script_outside_goroutine();
		break;
	default:
		write_script();
		run_op(kgo_op_func(kgo_lookup(kgo, again.name), 0, 0, NULL, 0), rarely(2));
	}
}

static void control(void)
{
	struct kgo_lookup_args lookup = { .name = "proxy" };
	struct kgo_id_args id = { .id = make_value('i') };
	struct kgo_maxprocs_args maxprocs = { .maxprocs = make_value('m') };
	struct kgo_p_stats_args p_stats = { .index = maxprocs.maxprocs };
	struct kgo_fd_args fd = { .handle = make_value('f') };
	struct kgo_stats_args stats = {};
	struct kgo_setup_args setup = {};

	switch (choose(10)) {
	case 0 ... 3:
		call(KGO_IOC_PARK + choose(3), &id, sizeof(id));
		break;
	case 4:
		if (!CALL(EXPORT, &fd) && fd.fd > kgo->fd) {
			CALL(IMPORT, &fd);
			close(fd.fd);
		}
		break;
	case 5:
		if (rarely(4))
			memset(lookup.name, 'x', sizeof(lookup.name));
		CALL(LOOKUP, &lookup);
		break;
	case 6:
		CALL(MAXPROCS, &maxprocs);
		break;
	case 7:
		CALL(STATS, &stats);
		CALL(P_STATS, &p_stats);
		break;
	case 8:
		CALL(SETUP, &setup);
		break;
	default:
		call(_IO(KGO_IOC_TYPE, choose(40)), &stats, sizeof(stats));
	}
}

static void open_runtime(void)
{
	forget_values();
	nr_submissions = 1;
	kgo = open_with((struct kgo_options){
		.sq_entries = ENTRIES,
		.cq_entries = ENTRIES,
		.max_threads = rarely(4) ? 1 : 4,
		.max_goroutines = rarely(4) ? 4 : 256,
		.max_handles = rarely(8) ? 8 : 0,
		.max_pinned = rarely(8) ? 4096 : 0,
	});
	offer_value('F', kgo_lookup(kgo, "echo"));
	offer_value('F', kgo_lookup(kgo, "proxy"));
	offer_value('F', must(kgo_register(kgo, "follow_script", script_program(), NULL)));
	offer_value('c', kgo_call(kgo, kgo_op_chan_make(8, choose(2))));
	offer_value('t', kgo_call(kgo, kgo_op_timer_make()));
	offer_value('g', kgo_call(kgo, kgo_op_group_make(0, 0, choose(3))));
	offer_files(kgo);
	set_meddling(rarely(3));
}

static void collect(uint64_t *trace)
{
	uint64_t words = __atomic_load_n(&trace[0], __ATOMIC_RELAXED);

	for (uint64_t i = 1; i <= words; i++)
		reach(trace[i]);
	__atomic_store_n(&trace[0], 0, __ATOMIC_RELAXED);
}

static void run_input(void)
{
	next_step();
	open_runtime();
	while (next_step()) {
		switch (choose(12)) {
		case 0 ... 3:
			use_rings();
			break;
		case 4 ... 6:
			run_op(make_submission(), rarely(3));
			break;
		case 7 ... 8:
			use_bpf();
			break;
		case 9:
			control();
			break;
		default:
			offer_files(kgo);
		}
	}
	set_meddling(false);
	/* Spoilt requests may have exported files. */
	closefrom(kgo->fd + 1);
	kgo_close(kgo);
	/* An M hands in its trace when it exits. */
	await_teardown();
	collect(own_trace);
	collect(ms_trace);
}

static uint64_t *start_trace(unsigned long command, const void *arg)
{
	int fd = must_sys(open("/sys/kernel/debug/kcov", O_RDWR));
	uint64_t *trace;

	must_sys(ioctl(fd, KCOV_INIT_TRACE, KCOV_WORDS));
	trace = mmap(NULL, KCOV_WORDS * sizeof(*trace), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	require(trace != MAP_FAILED);
	must_sys(ioctl(fd, command, arg));
	return trace;
}

static void interrupt(int signal)
{
	(void)signal;
}

/* Only this thread takes the signal, which ends the calls that would wait for ever. */
static void *be_fuzzer(void *alarm)
{
	const struct sigaction action = { .sa_handler = interrupt, .sa_flags = SA_RESTART };
	const struct itimerval often = { { 0, 50000 }, { 0, 50000 } };

	own_trace = start_trace(KCOV_ENABLE, (void *)KCOV_TRACE_PC);
	must_sys(sigaction(SIGALRM, &action, NULL));
	pthread_sigmask(SIG_UNBLOCK, alarm, NULL);
	must_sys(setitimer(ITIMER_REAL, &often, NULL));
	fuzz("ioctls, rings and kfuncs", run_input);
	return NULL;
}

/* A thread traces either itself or the Ms, and passes its handle on to the threads it makes. */
void fuzz_abi(void)
{
	const struct kcov_remote_arg remote = {
		.trace_mode = KCOV_TRACE_PC,
		.area_size = KCOV_WORDS / 4,
		.common_handle = kcov_remote_handle(KCOV_SUBSYSTEM_COMMON, getpid()),
	};
	pthread_t fuzzer, meddler;
	sigset_t alarm;

	load_script();
	must_sys(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1 << 20, 1 << 20 }));
	/* With no memory at either end. */
	arena = mmap(NULL, 8 * ARENA_PAGES * ARENA_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);
	arena += ARENA_PAGE;
	map_arena(arena, ARENA_PAGES, PROT_READ | PROT_WRITE);
	ms_trace = start_trace(KCOV_REMOTE_ENABLE, &remote);

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &alarm, NULL);
	require(!pthread_create(&meddler, NULL, be_meddler, (void *)random()));
	require(!pthread_create(&fuzzer, NULL, be_fuzzer, &alarm));
	pthread_join(fuzzer, NULL);
}
