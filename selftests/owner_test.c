// SPDX-License-Identifier: GPL-2.0
/* A runtime stays within what its process may do and use. */
#include <fcntl.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <linux/landlock.h>

#include "common/fixture.h"

#define MIB (1LL << 20)

static void set_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	must_sys(getrlimit(resource, &limit));
	limit.rlim_cur = value;
	must_sys(setrlimit(resource, &limit));
}

/* Run @body in a child process, which is in the cgroup @dir if that is set. */
static pid_t start_child(const char *dir, void (*body)(void))
{
	pid_t child = must_sys(fork());

	if (!child) {
		if (dir)
			write_text(dir, "cgroup.procs", "0");
		body();
		_exit(0);
	}
	return child;
}

FIXTURE(cgroup) {
	const char *dir;
};

FIXTURE_SETUP(cgroup)
{
	self->dir = make_cgroup();
	if (!self->dir)
		SKIP(return, "no cgroup2 with the cpu and memory controllers");
	load_exports();
}

FIXTURE_TEARDOWN(cgroup)
{
	unload_exports();
	remove_cgroup();
}

static void spin_and_stop(void)
{
	struct kgo *kgo = open_default();
	uint32_t words[2] = {};

	must(kgo_spawn(kgo, func_op(kgo, "test_spin", 0, words)));
	raise(SIGSTOP);
}

/* The process itself is stopped, so all that grows is the goroutine's doing. */
TEST_F(cgroup, cpu_time_is_charged_and_throttled)
{
	pid_t child = start_child(self->dir, spin_and_stop);
	long long usage, throttled;

	must_sys(waitpid(child, NULL, WUNTRACED));
	usage = read_number(self->dir, "cpu.stat", "usage_usec");
	EXPECT_TRUE(eventually(read_number(self->dir, "cpu.stat", "usage_usec") > usage + 100000));
	write_text(self->dir, "cpu.max", "10000 100000");
	throttled = read_number(self->dir, "cpu.stat", "nr_throttled");
	EXPECT_TRUE(eventually(read_number(self->dir, "cpu.stat", "nr_throttled") > throttled + 2));
	write_text(self->dir, "cpu.max", "max");
	kill(child, SIGKILL);
	wait_for(child);
}

static long long charged(void)
{
	return read_number("/sys/fs/cgroup/kgo-selftest", "memory.current", "");
}

static void allocate_in_the_kernel(void)
{
	struct kgo *kgo = open_default();
	int64_t group = must(kgo_call(kgo, kgo_op_group_make(0, 0, 0)));
	long long before = charged();

	/* In a group, so that an M makes it. */
	must(kgo_call(kgo, kgo_with_group(kgo_op_chan_make(1024, 8192), group)));
	require(charged() > before + 7 * MIB);
	before = charged();
	for (int i = 0; i < 20000; i++)
		queue(kgo, i, kgo_op_park());
	settle(kgo);
	require(charged() > before + 20000 * 256);
}

TEST_F(cgroup, memory_is_charged)
{
	EXPECT_EQ(wait_for(start_child(self->dir, allocate_in_the_kernel)), 0);
}

/* Returns if it is refused. The OOM killer may come first. */
static void spawn_without_end(void)
{
	struct kgo *kgo = open_default();
	struct kgo_cqe cqe;

	for (int i = 0; i < 200000; i++) {
		queue(kgo, i, kgo_op_park());
		if (kgo_peek(kgo, &cqe, 1) == 1 && cqe.result == -ENOMEM)
			return;
	}
	require(false);
}

TEST_F(cgroup, memory_is_bounded_and_given_back)
{
	pid_t child;
	int status;

	write_text(self->dir, "memory.max", "16M");
	child = start_child(self->dir, spawn_without_end);
	status = wait_for(child);
	EXPECT_TRUE(!status || status == 128 + SIGKILL);
	EXPECT_GT(read_number(self->dir, "memory.events", "max"), 0);
	EXPECT_TRUE(eventually(!count_ms(child)));
}

static void park_and_stop(void)
{
	struct kgo *kgo = open_default();

	for (int i = 0; i < 10000; i++)
		queue(kgo, i, kgo_op_park());
	settle(kgo);
	raise(SIGSTOP);
}

TEST_F(cgroup, a_runtime_ends_in_a_cgroup_with_no_room_at_all)
{
	pid_t child = start_child(self->dir, park_and_stop);

	must_sys(waitpid(child, NULL, WUNTRACED));
	write_text(self->dir, "memory.max", "0");
	EXPECT_EQ(wait_for(child), 128 + SIGKILL);
	EXPECT_TRUE(eventually(!count_ms(child)));
}

TEST_F(cgroup, killing_the_whole_cgroup_for_memory_leaves_suspend_working)
{
	pid_t child;

	if (access("/sys/power/pm_test", F_OK))
		SKIP(return, "needs CONFIG_PM_SLEEP_DEBUG");
	child = start_child(self->dir, park_and_stop);
	must_sys(waitpid(child, NULL, WUNTRACED));
	write_text(self->dir, "memory.oom.group", "1");
	write_text(self->dir, "memory.max", "1M");
	EXPECT_EQ(wait_for(child), 128 + SIGKILL);
	EXPECT_TRUE(eventually(!count_ms(child)));

	write_text("/sys/power", "pm_test", "freezer");
	write_text("/sys/module/suspend/parameters", "pm_test_delay", "0");
	write_text("/sys/power", "state", "freeze");
	write_text("/sys/power", "pm_test", "none");
}

static void expect_one_p(void)
{
	struct kgo *kgo = open_default();
	struct kgo *chosen = open_with((struct kgo_options){ .maxprocs = 99 });

	require(kgo_cpu_quota() == 1 && stats_of(kgo).procs == 1);
	require(stats_of(chosen).procs == stats_of(chosen).ps);
}

static void exit_with_quota(void)
{
	_exit(kgo_cpu_quota());
}

TEST_F(cgroup, maxprocs_follows_the_tightest_cpu_quota)
{
	char inner[64];

	snprintf(inner, sizeof(inner), "%s/inner", self->dir);
	must_sys(mkdir(inner, 0755));
	write_text(self->dir, "cgroup.subtree_control", "+cpu");
	EXPECT_EQ(wait_for(start_child(inner, exit_with_quota)), 0);
	write_text(inner, "cpu.max", "250000 100000");
	EXPECT_EQ(wait_for(start_child(inner, exit_with_quota)), 3);
	write_text(self->dir, "cpu.max", "100000 100000");
	EXPECT_EQ(wait_for(start_child(inner, expect_one_p)), 0);
}

FIXTURE(module) {};

FIXTURE_SETUP(module)
{
	load_exports();
}

FIXTURE_TEARDOWN(module)
{
	unload_exports();
}

/* Both a goroutine from before the change, and a new one. */
static void drop_privileges_and_check(struct kgo *kgo)
{
	int64_t old = must(kgo_spawn(kgo, func_op(kgo, "test_creds", 0, NULL)));
	struct kgo_cqe cqe = next_cqe(kgo);

	require(cqe.result == 0 && cqe.value);
	/* One that is still running cannot be told before its next safe point. */
	settle(kgo);
	become_nobody();
	must(kgo_unpark(kgo, old));
	must(kgo_spawn(kgo, func_op(kgo, "test_creds", 0, NULL)));
	for (int i = 0; i < 2; i++) {
		cqe = next_cqe(kgo);
		require(cqe.flags == KGO_CQE_MORE && cqe.result == NOBODY && !cqe.value);
	}
}

static void drop_in_the_leader(void)
{
	drop_privileges_and_check(open_default());
}

TEST_F(module, no_goroutine_keeps_a_dropped_privilege)
{
	EXPECT_EQ(wait_for(start_child(NULL, drop_in_the_leader)), 0);
}

static void *outlive_the_leader(void *kgo)
{
	require(eventually(read_number("/proc/self", "status", "State:\tZ") >= 0));
	drop_privileges_and_check(kgo);
	_exit(0);
}

static void drop_after_the_leader_exits(void)
{
	struct kgo *kgo = open_default();
	pthread_t thread;

	must(via_ring(kgo, kgo_op_nop()));
	require(!pthread_create(&thread, NULL, outlive_the_leader, kgo));
	pthread_exit(NULL);
}

TEST_F(module, no_goroutine_keeps_a_zombie_leaders_privilege)
{
	EXPECT_EQ(wait_for(start_child(NULL, drop_after_the_leader_exits)), 0);
}

RUNTIME_FIXTURE(dial)

static int64_t dial(struct kgo *kgo, const struct kgo_sockaddr *addr)
{
	return via_ring(kgo, kgo_op_dial(SOCK_STREAM, addr));
}

TEST_F(dial, only_where_the_owner_has_connected)
{
	static const int families[] = { AF_INET, AF_INET6, AF_UNIX };

	become_nobody();
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		struct kgo_sockaddr shown, other;

		bound_socket(families[i], SOCK_STREAM, &shown);
		bound_socket(families[i], SOCK_STREAM, &other);
		EXPECT_EQ(dial(self->kgo, &shown), -EPERM);
		adopt_fd(self->kgo, connected_socket(SOCK_STREAM, &shown));
		EXPECT_GT(dial(self->kgo, &shown), 0);
		EXPECT_EQ(kgo_call(self->kgo, kgo_op_dial(SOCK_DGRAM, &shown)), -EPERM);
		EXPECT_EQ(dial(self->kgo, &other), -EPERM);
		EXPECT_EQ(kgo_allow_dial(self->kgo, SOCK_STREAM, &other), 0);
		EXPECT_GT(dial(self->kgo, &other), 0);
	}
}

TEST_F(dial, an_accepted_socket_shows_nothing)
{
	static const int families[] = { AF_INET, AF_INET6, AF_UNIX };

	become_nobody();
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		struct kgo_sockaddr addr, peer;
		int listener = bound_socket(families[i], SOCK_STREAM, &addr);
		int client = must_sys(socket(families[i], SOCK_STREAM, 0));
		int64_t conn;

		if (families[i] == AF_UNIX)
			must_sys(bind(client, (struct sockaddr *)&addr.addr, sizeof(sa_family_t)));
		must_sys(connect(client, (struct sockaddr *)&addr.addr, addr.len));
		conn = adopt_fd(self->kgo, accept(listener, NULL, NULL));
		must(kgo_call(self->kgo, kgo_op_peer_addr(conn, &peer)));
		EXPECT_EQ(dial(self->kgo, &peer), -EPERM);
	}
}

TEST_F(dial, nor_does_one_from_before_a_change_of_credentials)
{
	struct kgo_sockaddr addr;
	int earlier;

	bound_socket(AF_INET, SOCK_STREAM, &addr);
	earlier = connected_socket(SOCK_STREAM, &addr);
	EXPECT_GT(dial(self->kgo, &addr), 0);
	become_nobody();
	adopt_fd(self->kgo, earlier);
	EXPECT_EQ(dial(self->kgo, &addr), -EPERM);
}

TEST_F(dial, a_user_namespaces_capability_is_not_enough)
{
	struct kgo_sockaddr addr;

	bound_socket(AF_INET, SOCK_STREAM, &addr);
	if (unshare(CLONE_NEWUSER))
		SKIP(return, "no user namespaces");
	EXPECT_EQ(dial(self->kgo, &addr), -EPERM);
}

static bool forbid_tcp_connect(void)
{
	/* As struct landlock_ruleset_attr since 6.7, with LANDLOCK_ACCESS_NET_CONNECT_TCP. */
	const uint64_t handled[] = { 0, 1 << 1 };
	int ruleset = syscall(SYS_landlock_create_ruleset, handled, sizeof(handled), 0);

	return ruleset >= 0 && !syscall(SYS_landlock_restrict_self, ruleset, 0);
}

TEST_F(dial, landlock_is_not_passed_by)
{
	struct kgo_sockaddr addr;

	bound_socket(AF_INET, SOCK_STREAM, &addr);
	if (!forbid_tcp_connect())
		SKIP(return, "no Landlock for TCP");
	become_nobody();
	EXPECT_EQ(kgo_allow_dial(self->kgo, SOCK_STREAM, &addr), -EACCES);
	EXPECT_EQ(dial(self->kgo, &addr), -EPERM);
}

TEST_F(dial, follows_the_owner_into_a_network_namespace)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	struct kgo_sockaddr outer, inner;

	bound_socket(AF_UNIX, SOCK_STREAM, &outer);
	EXPECT_GT(dial(self->kgo, &outer), 0);
	must_sys(unshare(CLONE_NEWNET));
	EXPECT_EQ(dial(self->kgo, &outer), -ECONNREFUSED);
	must_sys(ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &loopback));
	bound_socket(AF_INET, SOCK_STREAM, &inner);
	EXPECT_GT(dial(self->kgo, &inner), 0);
}

TEST_F(dial, never_looks_up_a_path_outside_the_owners_root)
{
	const struct sockaddr_un path = { AF_UNIX, "/tmp/kgo-outside" };
	struct kgo_sockaddr addr = { .len = sizeof(path) }, own;
	int64_t sender = adopt_fd(self->kgo, bound_socket(AF_UNIX, SOCK_DGRAM, &own));
	int outside = must_sys(socket(AF_UNIX, SOCK_DGRAM, 0));
	int tmp = must_sys(open("/tmp", O_PATH));

	memcpy(&addr.addr, &path, sizeof(path));
	must_sys(bind(outside, (const struct sockaddr *)&path, sizeof(path)));
	must_sys(chroot("/dev/pts"));
	EXPECT_EQ(via_ring(self->kgo, kgo_op_dial(SOCK_DGRAM, &addr)), -EPERM);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_send(sender, "x", 1, &addr)), -EPERM);
	must_sys(unlinkat(tmp, "kgo-outside", 0));
}

RUNTIME_FIXTURE(rlimit)

TEST_F(rlimit, file_size_applies_as_it_is_now)
{
	int64_t file = adopt_fd(self->kgo, open("/tmp", O_TMPFILE | O_RDWR, 0600));
	int64_t results[3];

	results[0] = via_ring(self->kgo, kgo_op_write(file, "12345", 5));
	set_limit(RLIMIT_FSIZE, 8);
	results[1] = via_ring(self->kgo, kgo_op_write(file, "12345", 5));
	results[2] = via_ring(self->kgo, kgo_op_write(file, "12345", 5));
	/* Before the harness writes to its log. */
	set_limit(RLIMIT_FSIZE, RLIM_INFINITY);
	EXPECT_EQ(results[0], 5);
	EXPECT_EQ(results[1], 3);
	EXPECT_EQ(results[2], -EFBIG);
}

TEST_F(rlimit, open_files_applies_as_it_is_now)
{
	enum { LIMIT = 20 };
	int fd = must_sys(socket(AF_INET, SOCK_DGRAM, 0));
	int64_t last = 0;

	set_limit(RLIMIT_NOFILE, LIMIT);
	for (int i = 0; i < LIMIT; i++)
		last = must(kgo_import(self->kgo, fd));
	EXPECT_EQ(kgo_import(self->kgo, fd), -EMFILE);
	must(kgo_call(self->kgo, kgo_op_close(last)));
	EXPECT_GT(kgo_import(self->kgo, fd), 0);
	set_limit(RLIMIT_NOFILE, LIMIT + 1);
	EXPECT_GT(kgo_import(self->kgo, fd), 0);
}

TEST(the_rings_count_as_locked_memory)
{
	struct kgo_setup_args args = { sizeof(args), .sq_entries = 1024, .cq_entries = 1024 };
	int fd = must_sys(open("/dev/kgo", O_RDWR));

	args.rings = (uintptr_t)aligned_alloc(getpagesize(), MIB);
	become_nobody();
	set_limit(RLIMIT_MEMLOCK, 65536);
	EXPECT_EQ(ioctl(fd, KGO_IOC_SETUP, &args), -1);
	EXPECT_EQ(errno, ENOMEM);
	args.sq_entries = 64;
	EXPECT_EQ(ioctl(fd, KGO_IOC_SETUP, &args), 0);
	EXPECT_GT(read_number("/proc/self", "status", "VmPin:"), 0);
}

TEST(goroutines_and_handles_have_limits)
{
	struct kgo *kgo = open_with((struct kgo_options){ .max_goroutines = 10, .max_handles = 3 });
	int64_t chan = 0;

	for (int i = 0; i < 3; i++)
		chan = must(kgo_call(kgo, kgo_op_chan_make(0, 0)));
	EXPECT_EQ(kgo_call(kgo, kgo_op_timer_make()), -EMFILE);
	EXPECT_EQ(kgo_spawn(kgo, kgo_op_nop()), -EMFILE);
	must(kgo_call(kgo, kgo_op_close(chan)));
	EXPECT_GT(kgo_call(kgo, kgo_op_timer_make()), 0);

	for (int i = 0; i < 10; i++)
		queue(kgo, i, kgo_op_park());
	ASSERT_TRUE(stays_quiet(kgo));
	EXPECT_EQ(via_ring(kgo, kgo_op_nop()), -EAGAIN);
	EXPECT_EQ(kgo_call(kgo, kgo_op_nop()), -EAGAIN);
	kgo_close(kgo);
}

static void block_many_under(struct kgo_options options, unsigned int cap)
{
	struct kgo *kgo = open_with(options);

	write_text("/sys/module/kgo_exports/parameters", "unstick", "N");
	for (int i = 0; i < 8; i++)
		queue(kgo, i, func_op(kgo, "test_stuck", 0, NULL));
	for (unsigned int i = 0; i < cap; i++)
		next_cqe(kgo);
	usleep(MOMENT / 1000);
	require(stats_of(kgo).threads == cap);
	write_text("/sys/module/kgo_exports/parameters", "unstick", "Y");
	for (unsigned int i = cap; i < 16; i++)
		require(!next_cqe(kgo).result);
	kgo_close(kgo);
}

TEST_F(module, work_waits_at_the_limit_on_threads)
{
	block_many_under((struct kgo_options){ .max_threads = 3 }, 3);
	set_limit(RLIMIT_NPROC, 2);
	block_many_under((struct kgo_options){}, 2);
}

TEST_HARNESS_MAIN
