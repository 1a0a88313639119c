// SPDX-License-Identifier: GPL-2.0
/* When a runtime ends: close, fork, exec, a passed descriptor, a stop and a kill. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include "common/fixture.h"

#define EXPORTS_PARAMETERS "/sys/module/kgo_exports/parameters"

static int module_users(void)
{
	return read_number("/sys/module/kgo", "refcnt", "");
}

/* A child process that serves echo, with a socket to it, and a connection to its server. */
struct owner {
	pid_t pid;
	int link;
	int client;
	struct kgo_sockaddr addr;
};

/* The child calls @then once it is serving, which tells the parent when to go on. */
static struct owner start_owner(void (*then)(struct kgo *kgo, int link))
{
	struct owner owner;
	int listener = bound_socket(AF_INET, SOCK_STREAM, &owner.addr), link[2];
	char byte;

	must_sys(socketpair(AF_UNIX, SOCK_STREAM, 0, link));
	owner.pid = must_sys(fork());
	if (!owner.pid) {
		struct kgo *kgo = open_with((struct kgo_options){ .sq_entries = 8 });

		close(link[0]);
		must(kgo_call(kgo, kgo_op_serve(adopt_fd(kgo, listener), kgo_lookup(kgo, "echo"), 0,
						NULL, 0)));
		read_fully(link[1], &byte, 1);
		then(kgo, link[1]);
		_exit(0);
	}
	close(listener);
	close(link[1]);
	owner.link = link[0];
	owner.client = connected_socket(SOCK_STREAM, &owner.addr);
	require(echoes(owner.client));
	must_sys(write(owner.link, "", 1));
	return owner;
}

static void report(int link)
{
	must_sys(write(link, "", 1));
}

static void await_report(const struct owner *owner)
{
	char byte;

	read_fully(owner->link, &byte, 1);
}

/* The port at once; then the connection and the Ms. */
static bool is_all_gone(const struct owner *owner)
{
	char byte;

	return is_refused(&owner->addr) && read(owner->client, &byte, 1) <= 0 &&
	       eventually(!count_ms(owner->pid));
}

static int kill_owner(const struct owner *owner)
{
	must_sys(kill(owner->pid, SIGKILL));
	return wait_for(owner->pid);
}

TEST(closing_cancels_everything_and_lets_the_module_go)
{
	struct kgo *kgo = open_default();
	struct kgo_sockaddr addr;
	int client;
	char byte;

	start_echo(kgo, &addr);
	client = connected_socket(SOCK_STREAM, &addr);
	ASSERT_TRUE(echoes(client));
	for (int i = 0; i < 1000; i++)
		queue(kgo, i, i % 2 ? kgo_op_sleep(HOUR) : kgo_with_id(kgo_op_park()));
	must(kgo_submit(kgo));
	EXPECT_GT(count_ms(getpid()), 0);

	kgo_close(kgo);
	EXPECT_EQ(module_users(), 0);
	EXPECT_TRUE(is_refused(&addr));
	EXPECT_EQ(read(client, &byte, 1), 0);
	EXPECT_EQ(read_number("/proc/self", "status", "VmPin:"), 0);
	EXPECT_TRUE(eventually(!count_ms(getpid())));
}

TEST(a_duplicate_descriptor_keeps_it_going)
{
	struct kgo *kgo = open_default();

	must_sys(close(dup(kgo_fd(kgo))));
	EXPECT_EQ(via_ring(kgo, kgo_op_nop()), 0);
	kgo_close(kgo);
}

struct caller {
	struct kgo *kgo;
	struct kgo_sqe op;	/* a nop stands for a wait on the ring */
	int64_t result;
	pid_t tid;
	pthread_t thread;
};

static void *make_call(void *arg)
{
	struct caller *caller = arg;
	struct kgo_cqe cqe;

	__atomic_store_n(&caller->tid, gettid(), __ATOMIC_RELAXED);
	if (caller->op.op == KGO_OP_NOP)
		caller->result = kgo_wait(caller->kgo, &cqe, 1, 1, KGO_DEADLINE_NONE);
	else
		caller->result = kgo_call(caller->kgo, caller->op);
	return NULL;
}

static bool is_asleep(const struct caller *caller)
{
	char dir[64];

	snprintf(dir, sizeof(dir), "/proc/self/task/%d",
		 __atomic_load_n(&caller->tid, __ATOMIC_RELAXED));
	return read_number(dir, "status", "State:\tS") >= 0;
}

TEST(closing_wakes_the_threads_that_wait_in_it)
{
	struct kgo *kgo = open_default();
	int64_t chan = must(kgo_call(kgo, kgo_op_chan_make(0, 0)));
	struct kgo_sockaddr addr;
	int peer;
	struct caller callers[] = {
		{ kgo, kgo_op_nop() },
		{ kgo, kgo_op_sleep(HOUR) },
		{ kgo, kgo_op_select(NULL, 0) },
		{ kgo, kgo_op_chan_recv(chan, NULL, 0) },
		{ kgo, kgo_op_read(tcp_pair(kgo, &peer), &peer, 1) },
		{ kgo, kgo_op_server_wait(start_echo(kgo, &addr)) },
	};
	const int64_t errors[] = { -ESHUTDOWN, -ECANCELED, -ECANCELED, -EIDRM, -EBADF, -ECANCELED };

	for (size_t i = 0; i < ARRAY_SIZE(callers); i++) {
		ASSERT_EQ(pthread_create(&callers[i].thread, NULL, make_call, &callers[i]), 0);
		ASSERT_TRUE(eventually(is_asleep(&callers[i])));
	}
	/* An acceptor that had yet to park could stop at its closed listener, with EBADF. */
	settle(kgo);
	must_sys(close(kgo_fd(kgo)));
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++) {
		pthread_join(callers[i].thread, NULL);
		EXPECT_EQ(callers[i].result, errors[i]);
	}
}

static void fill_both_rings(struct kgo *kgo, int link)
{
	while (!kgo_queue(kgo, kgo_op_nop()))
		;
	report(link);
	kgo_call(kgo, kgo_op_park());
}

TEST(sigkill_ends_a_process_whose_rings_are_full)
{
	struct owner owner = start_owner(fill_both_rings);

	await_report(&owner);
	EXPECT_EQ(kill_owner(&owner), 128 + SIGKILL);
	EXPECT_EQ(module_users(), 0);
	EXPECT_TRUE(is_all_gone(&owner));
}

static void churn(struct kgo *kgo, int link)
{
	struct kgo_cqe cqes[8];

	report(link);
	for (;;) {
		int64_t group = must(kgo_call(kgo, kgo_op_group_make(0, kgo_after(MS), 0)));

		kgo_queue(kgo, kgo_with_id(kgo_with_group(kgo_op_park(), group)));
		kgo_queue(kgo, kgo_with_group(kgo_op_chan_make(8, 8), group));
		kgo_queue(kgo, kgo_op_sleep(MS / 10));
		kgo_wait(kgo, cqes, 1, ARRAY_SIZE(cqes), KGO_DEADLINE_NONE);
		kgo_call(kgo, kgo_op_close(group));
	}
}

TEST(sigkill_at_any_moment_leaves_nothing)
{
	for (int i = 0; i < 12; i++) {
		struct owner owner = start_owner(churn);

		await_report(&owner);
		usleep(i * 3000);
		ASSERT_EQ(kill_owner(&owner), 128 + SIGKILL);
		ASSERT_EQ(module_users(), 0);
		ASSERT_TRUE(is_refused(&owner.addr));
	}
}

FIXTURE(stuck) {};

FIXTURE_SETUP(stuck)
{
	load_exports();
}

FIXTURE_TEARDOWN(stuck)
{
	write_text(EXPORTS_PARAMETERS, "unstick", "Y");
	unload_exports();
	EXPECT_TRUE(eventually(!module_users()));
}

static void get_stuck(struct kgo *kgo, int link)
{
	queue(kgo, 0, func_op(kgo, "test_stuck", 0, NULL));
	next_cqe(kgo);
	report(link);
	pause();
}

static void get_stuck_and_close(struct kgo *kgo, int link)
{
	queue(kgo, 0, func_op(kgo, "test_stuck", 0, NULL));
	next_cqe(kgo);
	kgo_close(kgo);
	report(link);
}

TEST_F(stuck, sigkill_ends_the_process_and_frees_its_port)
{
	struct owner owner = start_owner(get_stuck);

	await_report(&owner);
	EXPECT_EQ(kill_owner(&owner), 128 + SIGKILL);
	EXPECT_TRUE(is_refused(&owner.addr));
	EXPECT_GT(count_ms(owner.pid), 0);
}

TEST_F(stuck, close_waits_but_can_be_killed)
{
	struct owner owner = start_owner(get_stuck_and_close);

	ASSERT_TRUE(eventually(is_refused(&owner.addr)));
	EXPECT_EQ(poll(&(struct pollfd){ owner.link, POLLIN }, 1, MOMENT / MS), 0);
	EXPECT_EQ(kill_owner(&owner), 128 + SIGKILL);
}

static const char *const lock_paths[] = { "/tmp/kgo-lock-handle", "/tmp/kgo-lock-mapping" };

static int try_lock(const char *path)
{
	int fd = must_sys(open(path, O_RDWR | O_CREAT, 0600));

	if (!flock(fd, LOCK_EX | LOCK_NB))
		return fd;
	require(errno == EWOULDBLOCK);
	close(fd);
	return -EWOULDBLOCK;
}

static bool is_unlocked(const char *path)
{
	int fd = try_lock(path);

	return fd >= 0 && !close(fd);
}

/* One file is held only by a handle, and one only by the memory that the Ms use. */
static void hold_locks(struct kgo *kgo, int link)
{
	int mapped = must(try_lock(lock_paths[1]));

	adopt_fd(kgo, must(try_lock(lock_paths[0])));
	require(mmap(NULL, 1, PROT_READ, MAP_SHARED, mapped, 0) != MAP_FAILED);
	close(mapped);
	report(link);
	pause();
}

/* flush_delayed_fput() misses a mapping's file if the kernel's worker has just taken it. */
TEST(ports_and_locks_are_free_when_waitpid_returns)
{
	bool at_once = false;

	for (int round = 0; round < 5 && !at_once; round++) {
		struct owner owner = start_owner(hold_locks);

		await_report(&owner);
		for (int i = 0; i < 2; i++)
			EXPECT_FALSE(is_unlocked(lock_paths[i]));
		kill_owner(&owner);
		EXPECT_TRUE(is_unlocked(lock_paths[0]));
		at_once = is_unlocked(lock_paths[1]);
		EXPECT_TRUE(is_all_gone(&owner));
		ASSERT_TRUE(eventually(is_unlocked(lock_paths[1])));
	}
	EXPECT_TRUE(at_once);
	for (int i = 0; i < 2; i++)
		unlink(lock_paths[i]);
}

static void send_fd(int sock, int fd)
{
	char control[CMSG_SPACE(sizeof(fd))] __attribute__((aligned(8))) = {};
	struct iovec byte = { "", 1 };
	struct msghdr msg = { NULL, 0, &byte, 1, control, sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&msg);

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	must_sys(sendmsg(sock, &msg, 0));
}

TEST(its_own_descriptor_in_a_socket_that_it_holds_leaks_nothing)
{
	struct kgo *kgo = open_default();
	int pair[2];

	must_sys(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	send_fd(pair[0], kgo_fd(kgo));
	adopt_fd(kgo, pair[0]);
	adopt_fd(kgo, pair[1]);
	kgo_close(kgo);
	EXPECT_TRUE(eventually(!module_users()));
	EXPECT_TRUE(eventually(!count_ms(getpid())));
}

TEST(a_forked_child_can_neither_use_nor_end_it)
{
	struct kgo *kgo = open_default();
	int64_t chan = must(kgo_call(kgo, kgo_op_chan_make(sizeof(int), 0)));
	int n = 0;
	int64_t id = must(kgo_spawn(kgo, kgo_op_chan_recv(chan, &n, sizeof(n))));
	struct kgo_cqe cqe;
	pid_t child;

	queue(kgo, 1, kgo_op_nop());
	settle(kgo);
	child = must_sys(fork());
	if (!child) {
		struct kgo *own = open_default();

		kgo_peek(kgo, &cqe, 1);
		require(kgo_cancel(kgo, id) == -EPERM);
		require(kgo_call(kgo, kgo_op_close(chan)) == -EPERM);
		require(!kgo_queue(kgo, kgo_op_close(chan)) && kgo_submit(kgo) == -EPERM);
		require(kgo_cancel(own, id) == -ESRCH);
		require(kgo_call(own, kgo_op_close(chan)) == -EBADF);
		kgo_close(kgo);
		_exit(0);
	}
	EXPECT_EQ(wait_for(child), 0);
	EXPECT_EQ(next_cqe(kgo).user_data, 1);
	EXPECT_EQ(kgo_call(kgo, kgo_op_chan_send(chan, &(int){ 7 }, sizeof(n))), 0);
	EXPECT_EQ(next_cqe(kgo).result, 0);
	EXPECT_EQ(n, 7);
	kgo_close(kgo);
}

static void pass_descriptor(struct kgo *kgo, int link)
{
	send_fd(link, kgo_fd(kgo));
	pause();
}

TEST(a_passed_descriptor_grants_nothing_and_keeps_nothing_alive)
{
	struct owner owner = start_owner(pass_descriptor);
	char byte, control[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8)));
	struct msghdr msg = { NULL, 0, &(struct iovec){ &byte, 1 }, 1, control, sizeof(control) };
	struct kgo_run_args args = { sizeof(args) };
	struct pollfd passed = { .events = POLLIN };

	ASSERT_EQ(recvmsg(owner.link, &msg, 0), 1);
	memcpy(&passed.fd, CMSG_DATA(CMSG_FIRSTHDR(&msg)), sizeof(passed.fd));
	EXPECT_EQ(ioctl(passed.fd, KGO_IOC_SPAWN, &args), -1);
	EXPECT_EQ(errno, EPERM);
	kill_owner(&owner);
	EXPECT_TRUE(is_all_gone(&owner));
	EXPECT_EQ(poll(&passed, 1, 0), 1);
	EXPECT_EQ(passed.revents, POLLHUP);
}

/* The new program echoes on the link, which shows that the exec is over. */
static void *exec_cat(void *link)
{
	dup2((intptr_t)link, STDIN_FILENO);
	dup2((intptr_t)link, STDOUT_FILENO);
	must_sys(execlp("cat", "cat", NULL));
	return NULL;
}

FIXTURE(exec) {
	struct owner owner;
};

FIXTURE_VARIANT(exec) {
	bool keeps_descriptor;
	bool from_thread;
};

FIXTURE_VARIANT_ADD(exec, plain) {};
FIXTURE_VARIANT_ADD(exec, from_thread) { .from_thread = true };
FIXTURE_VARIANT_ADD(exec, keeping_the_descriptor) { .keeps_descriptor = true };
FIXTURE_VARIANT_ADD(exec, both) { .keeps_descriptor = true, .from_thread = true };

static FIXTURE_VARIANT(exec) how;

static void replace_program(struct kgo *kgo, int link)
{
	pthread_t thread;

	/* A handler that is still running cannot be told before its next safe point. */
	settle(kgo);
	if (how.keeps_descriptor)
		must_sys(fcntl(kgo_fd(kgo), F_SETFD, 0));
	if (!how.from_thread)
		exec_cat((void *)(intptr_t)link);
	pthread_create(&thread, NULL, exec_cat, (void *)(intptr_t)link);
	pause();
}

FIXTURE_SETUP(exec)
{
	how = *variant;
	self->owner = start_owner(replace_program);
}

FIXTURE_TEARDOWN(exec)
{
	kill_owner(&self->owner);
}

TEST_F(exec, no_goroutine_works_for_the_new_program)
{
	ASSERT_TRUE(echoes(self->owner.link));
	if (!variant->keeps_descriptor)
		EXPECT_TRUE(is_refused(&self->owner.addr));
	EXPECT_FALSE(echoes(self->owner.client));
	EXPECT_TRUE(eventually(!count_ms(self->owner.pid)));
	EXPECT_TRUE(is_all_gone(&self->owner));
}

static void wait_through_a_stop(struct kgo *kgo, int link)
{
	char byte;

	queue(kgo, 0, kgo_op_read(must(kgo_import(kgo, link)), &byte, 1));
	must(kgo_submit(kgo));
	report(link);
	require(next_cqe(kgo).result == 1);
}

TEST(sigstop_stops_no_goroutine_and_breaks_no_wait)
{
	struct owner owner = start_owner(wait_through_a_stop);

	await_report(&owner);
	for (int i = 0; i < 3; i++) {
		usleep(MOMENT / 1000);
		must_sys(kill(owner.pid, SIGSTOP));
		must_sys(waitpid(owner.pid, NULL, WUNTRACED));
		EXPECT_TRUE(echoes(owner.client));
		must_sys(kill(owner.pid, SIGCONT));
	}
	report(owner.link);
	EXPECT_EQ(wait_for(owner.pid), 0);
	EXPECT_TRUE(is_all_gone(&owner));
}

TEST_HARNESS_MAIN
