// SPDX-License-Identifier: GPL-2.0
/* A process and its BPF goroutines, which are in bpf/host.bpf.c. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <linux/kgo_bpf.h>

#include "bpf/objects.h"
#include "common/fixture.h"

#define TRACING "/sys/kernel/tracing"

/* Loads only the functions in @names, which has spaces around each. */
static struct bpf_object *open_version(int version, const char *names)
{
	struct bpf_object *object = open_object("host");
	struct bpf_program *program;
	char word[KGO_NAME_MAX];

	must(bpf_map__set_initial_value(map_of(object, ".rodata.version"), &version,
					sizeof(version)));
	bpf_object__for_each_program(program, object) {
		snprintf(word, sizeof(word), " %s ", bpf_program__name(program));
		bpf_program__set_autoload(program, strstr(names, word));
	}
	return object;
}

static struct bpf_object *load_version(struct kgo *kgo, int version, const char *names)
{
	struct bpf_object *object = open_version(version, names);

	must(kgo_load_object(kgo, object));
	return object;
}

static void load(struct kgo *kgo, int version, const char *names)
{
	bpf_object__close(load_version(kgo, version, names));
}

static long started(const struct bpf_object *object)
{
	long count;

	must(bpf_map_lookup_elem(bpf_map__fd(map_of(object, ".bss")), &(int){ 0 }, &count));
	return count;
}

static int64_t serve(struct kgo *kgo, const char *name, uint64_t arg, struct kgo_sockaddr *addr)
{
	int64_t listener = adopt_fd(kgo, bound_socket(AF_INET, SOCK_STREAM, addr));
	struct kgo_sqe op = kgo_op_serve(listener, kgo_lookup(kgo, name), arg, NULL, 0);

	return must(kgo_call(kgo, kgo_with_data(op, 77)));
}

static void say(int fd, const char *text)
{
	require(write(fd, text, strlen(text)) == strlen(text));
}

static bool hears(int fd, const char *text)
{
	char heard[128] = "";

	read_fully(fd, heard, strlen(text));
	return !strcmp(heard, text);
}

TEST(a_kernel_without_bpf_goroutines_says_why)
{
	struct kgo *kgo = open_default();
	char why[KGO_WHY_MAX];

	if (kgo_features(kgo) & KGO_FEATURE_BPF)
		SKIP(return, "this kernel has them");
	EXPECT_EQ(kgo_register(kgo, "f", -1, why), -EOPNOTSUPP);
	EXPECT_TRUE(strstr(why, "6.12") || strstr(why, "BTF") || strstr(why, "CONFIG_BPF"));
	EXPECT_EQ(kgo_load_object(kgo, open_object("host")), -EOPNOTSUPP);
	EXPECT_EQ(via_ring(kgo, kgo_op_nop()), 0);
}

FIXTURE(bpf) { struct kgo *kgo; };

FIXTURE_SETUP(bpf)
{
	if (!kernel_has_bpf())
		SKIP(return, "the kernel cannot run BPF goroutines");
	self->kgo = open_with((struct kgo_options){ .cq_entries = 8 });
}

FIXTURE_TEARDOWN(bpf)
{
	kgo_close(self->kgo);
}

TEST_F(bpf, arguments_results_and_globals_reach_the_process)
{
	struct bpf_object *object = load_version(self->kgo, 1, " add ");
	int add = kgo_lookup(self->kgo, "add");
	int64_t value;

	EXPECT_EQ(kgo_call_value(self->kgo, kgo_op_func(add, 1L << 40, 2, NULL, 0), &value),
		  (1L << 40) + 2);
	EXPECT_EQ(value, (1L << 40) - 2);
	EXPECT_EQ(via_ring(self->kgo, kgo_op_func(add, -ENOLINK, 0, NULL, 0)), -ENOLINK);
	EXPECT_EQ(started(object), 2);
	EXPECT_EQ(kgo_register(self->kgo, "", fd_of(object, "add"), NULL), -EINVAL);
	EXPECT_GT(kgo_register(self->kgo, "alias", fd_of(object, "add"), NULL), add);
}

TEST_F(bpf, an_object_with_a_refused_function_registers_none)
{
	EXPECT_EQ(kgo_load_object(self->kgo, open_version(1, " add refused ")), -EACCES);
	EXPECT_EQ(kgo_lookup(self->kgo, "add"), -ENOENT);
}

TEST_F(bpf, a_check_tells_a_new_name_from_one_in_use)
{
	int fd = fd_of(load_version(self->kgo, 1, " add "), "add"), echo;

	EXPECT_EQ(kgo_check_register(self->kgo, "add", fd, NULL), kgo_lookup(self->kgo, "add"));
	EXPECT_EQ(kgo_check_register(self->kgo, "echo", fd, NULL), 0);
	echo = must(kgo_lookup(self->kgo, "echo"));
	EXPECT_EQ(kgo_check_register(self->kgo, "echo", fd, NULL), echo);
}

TEST_F(bpf, an_object_hides_an_export_unless_that_is_in_use)
{
	struct kgo *other = open_default();

	load_exports();
	load(self->kgo, 1, " add test_add ");
	EXPECT_EQ(kgo_call(self->kgo, func_op(self->kgo, "test_add", 0, NULL)), 7);

	EXPECT_GT(kgo_lookup(other, "test_add"), 0);
	EXPECT_EQ(kgo_load_object(other, open_version(1, " add test_add ")), -EEXIST);
	EXPECT_EQ(kgo_lookup(other, "add"), -ENOENT);
	kgo_close(other);
	unload_exports();
}

TEST_F(bpf, kfuncs_fail_outside_a_goroutine)
{
	struct bpf_object *object = load_version(self->kgo, 1, " outside ");
	struct kgo_bpf_args args = { .handle = kgo_call(self->kgo, kgo_op_chan_make(8, 1)) };

	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &args, .ctx_size_in = sizeof(args));

	ASSERT_EQ(bpf_prog_test_run_opts(fd_of(object, "outside"), &run), 0);
	EXPECT_EQ(run.retval, 0);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_chan_len(args.handle)), 0);
}

TEST_F(bpf, a_handle_means_nothing_in_another_runtime)
{
	struct bpf_object *object = load_version(self->kgo, 1, " take ");
	int64_t chan = kgo_call(self->kgo, kgo_op_chan_make(sizeof(long), 1));
	struct kgo *other = open_default();
	struct kgo_sqe take;
	long n = 42;

	ASSERT_EQ(kgo_register_object(other, object), 0);
	ASSERT_EQ(kgo_call(self->kgo, kgo_op_chan_send(chan, &n, sizeof(n))), 0);
	take = kgo_op_func(kgo_lookup(other, "take"), 0, chan, NULL, 0);
	EXPECT_EQ(kgo_call(other, take), -EBADF);
	take.func = kgo_lookup(self->kgo, "take");
	EXPECT_EQ(kgo_call(self->kgo, take), 42);
	EXPECT_EQ(call_briefly(self->kgo, take), -ETIMEDOUT);
	kgo_close(other);
}

TEST_F(bpf, an_endless_loop_yields_to_others_to_a_resize_and_to_a_cancel)
{
	struct bpf_object *object = load_version(self->kgo, 1, " spin ");
	struct kgo_sqe spin = func_op(self->kgo, "spin", 0, NULL);
	int spinners = stats_of(self->kgo).procs + 1;
	int64_t group = kgo_call(self->kgo, kgo_op_group_make(0, 0, 0));

	for (int i = 0; i < spinners; i++)
		must(kgo_spawn(self->kgo, kgo_with_group(spin, group)));
	ASSERT_TRUE(eventually(started(object) == spinners));
	queue(self->kgo, 1, kgo_op_sleep(MOMENT));
	must(kgo_submit(self->kgo));
	EXPECT_GT(kgo_set_maxprocs(self->kgo, 1), 0);
	EXPECT_EQ(next_cqe(self->kgo).user_data, 1);

	must(kgo_call(self->kgo, kgo_op_group_cancel(group)));
	while (spinners--)
		EXPECT_EQ(next_cqe(self->kgo).result, -ECANCELED);
}

TEST_F(bpf, sigkill_ends_an_endless_loop)
{
	struct bpf_object *object = load_version(self->kgo, 1, " spin ");
	pid_t child = must_sys(fork());

	if (!child) {
		struct kgo *kgo = open_default();

		must(kgo_register_object(kgo, object));
		_exit(kgo_call(kgo, func_op(kgo, "spin", 0, NULL)));
	}
	ASSERT_TRUE(eventually(started(object)));
	kill(child, SIGKILL);
	EXPECT_EQ(wait_for(child), 128 + SIGKILL);
	EXPECT_TRUE(eventually(!count_ms(child)));
}

TEST_F(bpf, a_full_completion_ring_loses_no_post)
{
	load(self->kgo, 1, " count_out_loud ");
	queue(self->kgo, 5, func_op(self->kgo, "count_out_loud", 100, NULL));
	settle(self->kgo);
	for (int i = 0; i < 100; i++) {
		struct kgo_cqe cqe = next_cqe(self->kgo);

		ASSERT_EQ(cqe.result, i);
		ASSERT_TRUE(cqe.value == -i && cqe.user_data == 5 && cqe.flags == KGO_CQE_MORE);
	}
	EXPECT_EQ(next_cqe(self->kgo).flags, 0);
}

static bool is_loaded(uint32_t id)
{
	int fd = bpf_prog_get_fd_by_id(id);

	return fd >= 0 && !close(fd);
}

TEST_F(bpf, old_goroutines_finish_on_old_code_which_stays_loaded_until_then)
{
	struct bpf_object *object = load_version(self->kgo, 1, " park ");
	struct kgo_sqe op = func_op(self->kgo, "park", 0, NULL);
	int64_t old = must(kgo_spawn(self->kgo, op));
	struct bpf_prog_info info = {};

	must(bpf_obj_get_info_by_fd(fd_of(object, "park"), &info, &(uint32_t){ sizeof(info) }));
	bpf_object__close(object);
	settle(self->kgo);
	load(self->kgo, 2, " park ");

	must(kgo_unpark(self->kgo, must(kgo_spawn(self->kgo, op))));
	EXPECT_EQ(next_cqe(self->kgo).result, 2);
	EXPECT_TRUE(is_loaded(info.id));
	must(kgo_unpark(self->kgo, old));
	EXPECT_EQ(next_cqe(self->kgo).result, 1);
	EXPECT_TRUE(eventually(!is_loaded(info.id)));
}

TEST_F(bpf, old_code_spawns_new_code)
{
	int64_t spawner;

	load(self->kgo, 1, " spawn_on_demand report_version ");
	spawner = must(kgo_spawn(self->kgo, func_op(self->kgo, "spawn_on_demand", 0, NULL)));
	for (int version = 1; version <= 3; version++) {
		must(kgo_unpark(self->kgo, spawner));
		EXPECT_EQ(next_cqe(self->kgo).result, version);
		load(self->kgo, version + 1, " report_version ");
	}
}

/* wrk's connections stay on the first version, and each new one gets the latest. */
TEST_F(bpf, a_reload_under_wrk_loses_no_request)
{
	struct kgo_server_counters counters;
	char command[256], output[4096] = "";
	struct kgo_sockaddr addr;
	struct pollfd done;
	int64_t server;
	int version = 1;
	FILE *wrk;

	load(self->kgo, version, " http ");
	server = serve(self->kgo, "http", 0, &addr);
	snprintf(command, sizeof(command),
		 "wrk -t1 -c8 -d3s --timeout 60s http://127.0.0.1:%u/ 2>&1", port_of(&addr));
	wrk = popen(command, "r");
	ASSERT_NE(wrk, NULL);
	ASSERT_TRUE(eventually(!kgo_call(self->kgo, kgo_op_server_stats(server, &counters)) &&
			       counters.active >= 8));

	done = (struct pollfd){ .fd = fileno(wrk) };
	do {
		char last[] = { '0' + ++version % 10, '\0' };
		int fd;

		load(self->kgo, version, " http ");
		fd = connected_socket(SOCK_STREAM, &addr);
		say(fd, "GET / HTTP/1.1\r\n\r\n");
		ASSERT_TRUE(hears(fd, "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n"));
		ASSERT_TRUE(hears(fd, last));
		close(fd);
	} while (!poll(&done, 1, 0));

	EXPECT_GT(fread(output, 1, sizeof(output) - 1, wrk), 0);
	EXPECT_EQ(pclose(wrk), 0);
	EXPECT_TRUE(strstr(output, " requests in ") && !strstr(output, " 0 requests") &&
		    !strstr(output, "errors") && !strstr(output, "Non-2xx"))
		TH_LOG("%s", output);
}

static struct kgo_handover *next_handover(struct kgo *kgo)
{
	struct kgo_cqe cqe = next_cqe(kgo);
	struct kgo_handover *handover;

	require(cqe.user_data == 77 && cqe.flags == (KGO_CQE_MORE | KGO_CQE_HANDOVER));
	must(kgo_take_over(kgo, &cqe, &handover));
	return handover;
}

static int connect_to_lines(struct kgo *kgo, uint64_t patience)
{
	struct kgo_sockaddr addr;

	load(kgo, 1, " lines ");
	serve(kgo, "lines", patience, &addr);
	return connected_socket(SOCK_STREAM, &addr);
}

TEST_F(bpf, a_connection_goes_to_the_process_and_back)
{
	int fd = connect_to_lines(self->kgo, 0);
	struct kgo_handover *handover, too_much;

	say(fd, "first\n!payload\neaten\nkept\npart");
	handover = next_handover(self->kgo);
	EXPECT_TRUE(hears(fd, "first\n"));
	EXPECT_STREQ(handover->payload, "payload");
	ASSERT_EQ(handover->unread_len, 15);
	EXPECT_EQ(memcmp(handover->unread, "eaten\nkept\npart", 15), 0);

	say(fd, "ial\n");
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_write(handover->conn, "mine\n", 5)), 5);
	too_much = *handover;
	too_much.unread_len = 65;
	EXPECT_EQ(kgo_hand_back(self->kgo, &too_much, 0), -EMSGSIZE);
	handover->unread += 6;
	handover->unread_len -= 6;
	EXPECT_EQ(kgo_hand_back(self->kgo, handover, 1234), 0);
	EXPECT_TRUE(hears(fd, "mine\n1234\nkept\npartial\n"));
	EXPECT_EQ(kgo_hand_back(self->kgo, handover, 0), -EBADF);

	close(fd);
	EXPECT_TRUE(eventually(kgo_call(self->kgo, kgo_op_close(handover->conn)) == -EBADF));
}

TEST_F(bpf, the_process_can_keep_a_connection)
{
	int fd = connect_to_lines(self->kgo, 0), kept;
	struct kgo_handover *handover;

	say(fd, "!\nnever echoed\n");
	handover = next_handover(self->kgo);
	kept = must(kgo_export(self->kgo, handover->conn));
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_close(handover->ticket)), 0);
	EXPECT_TRUE(hears(fd, "-43\n"));	/* EIDRM */
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_close(handover->conn)), 0);
	say(kept, "still here\n");
	EXPECT_TRUE(hears(fd, "still here\n"));
}

TEST_F(bpf, a_hand_over_ends_at_its_deadline)
{
	int fd = connect_to_lines(self->kgo, MOMENT);
	struct kgo_handover *handover;
	struct kgo_cqe cqe;

	say(fd, "!\nunread\n");
	cqe = next_cqe(self->kgo);
	EXPECT_TRUE(hears(fd, "-110\nunread\n"));	/* ETIMEDOUT */
	EXPECT_EQ(kgo_take_over(self->kgo, &cqe, &handover), -EBADF);
}

TEST_F(bpf, asking_for_the_lengths_of_a_hand_over_takes_nothing)
{
	int fd = connect_to_lines(self->kgo, 0);
	struct kgo_take_over_args args = { .size = sizeof(args) };

	say(fd, "!\nunread\n");
	args.ticket = next_cqe(self->kgo).value;
	ASSERT_EQ(ioctl(kgo_fd(self->kgo), KGO_IOC_TAKE_OVER, &args), 0);
	EXPECT_EQ(args.unread_len, 7);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_close(args.ticket)), 0);
	EXPECT_TRUE(hears(fd, "-43\nunread\n"));	/* EIDRM */
}

TEST_F(bpf, a_select_that_is_short_of_memory_keeps_its_cases_in_place)
{
	int64_t chan, ret;

	if (!can_inject_faults())
		SKIP(return, "needs CONFIG_FAILSLAB");
	kgo_close(self->kgo);
	self->kgo = open_with((struct kgo_options){ .max_threads = 1 });
	load(self->kgo, 1, " select_second ");
	chan = must(kgo_call(self->kgo, kgo_op_chan_make(sizeof(long), 100)));
	for (struct fault_sweep sweep = {}; !sweep.done;) {
		ret = call_with_next_fault(self->kgo,
					   func_op(self->kgo, "select_second", chan, NULL), &sweep);
		EXPECT_TRUE(ret == 1 || ret == -ENOMEM);
	}
}

TEST_F(bpf, closing_the_runtime_ends_a_hand_over)
{
	int fd = connect_to_lines(self->kgo, 0);
	char byte;

	say(fd, "!\n");
	next_handover(self->kgo);
	kgo_close(self->kgo);
	self->kgo = NULL;
	EXPECT_LE(read(fd, &byte, 1), 0);
}

TEST_F(bpf, a_loader_can_drop_its_privileges)
{
	struct bpf_object *object = load_version(self->kgo, 1, " add ");
	pid_t child = must_sys(fork());

	if (!child) {
		struct bpf_object *second = open_version(1, " add ");
		struct kgo *kgo = open_default();

		must(kgo_register_object(kgo, object));
		become_nobody();
		require(kgo_call(kgo, func_op(kgo, "add", 3, NULL)) == 3);
		libbpf_set_print(NULL);
		_exit(kgo_load_object(kgo, second) != -EPERM);
	}
	EXPECT_EQ(wait_for(child), 0);
}

static void tell_to_write(struct kgo *kgo, int64_t chan)
{
	must(kgo_call(kgo, kgo_op_chan_send(chan, &(long){ 0 }, sizeof(long))));
}

/* A write takes the set-user-ID bit off a file, unless the writer is privileged. */
static bool wrote_with_privilege(struct kgo *kgo, int fd)
{
	struct stat file;

	require(next_cqe(kgo).result == 1);
	must_sys(fstat(fd, &file));
	return file.st_mode & S_ISUID;
}

/*
 * The M is never idle, and goes straight from one program to the other. Its next tick
 * would follow the change too, so it takes many rounds to be sure of coming before that.
 */
TEST_F(bpf, io_after_a_wait_has_only_the_privileges_that_are_left)
{
	struct kgo *kgo = self->kgo;
	int64_t chan = must(kgo_call(kgo, kgo_op_chan_make(sizeof(long), 1))), id;
	int fd = must_sys(memfd_create("written", 0));
	struct kgo_sqe op;

	must(kgo_set_maxprocs(kgo, 1));
	load(kgo, 1, " keep_yielding write_when_told ");
	op = func_op(kgo, "write_when_told", must(kgo_import(kgo, fd)), NULL);
	op.handle = chan;
	id = must(kgo_spawn(kgo, op));

	for (int round = 0; round < 30; round++) {
		bool suspend = round % 2;

		must_sys(fchmod(fd, S_ISUID | 0777));
		tell_to_write(kgo, chan);
		ASSERT_TRUE(wrote_with_privilege(kgo, fd));
		if (suspend) {
			/* Once it waits for the channel, its next safe point is the write's. */
			usleep(5000);
			must(kgo_park(kgo, id));
			tell_to_write(kgo, chan);
			usleep(5000);
		}
		must_sys(seteuid(NOBODY));
		if (suspend)
			must(kgo_unpark(kgo, id));
		else
			tell_to_write(kgo, chan);
		EXPECT_FALSE(wrote_with_privilege(kgo, fd));
		must_sys(seteuid(0));
	}
}

TEST_F(bpf, an_unprivileged_process_runs_a_program_that_it_is_given)
{
	struct bpf_object *object = load_version(self->kgo, 1, " add ");
	int program = fd_of(object, "add");
	struct stat device;
	pid_t child;

	must_sys(stat("/dev/kgo", &device));
	must_sys(chmod("/dev/kgo", 0666));
	child = must_sys(fork());
	if (!child) {
		struct kgo *kgo;

		become_nobody();
		kgo = open_default();
		must(kgo_register(kgo, "given", program, NULL));
		_exit(kgo_call(kgo, func_op(kgo, "given", 3, NULL)) != 3);
	}
	EXPECT_EQ(wait_for(child), 0);
	must_sys(chmod("/dev/kgo", device.st_mode));
	EXPECT_EQ(started(object), 1);
}

TEST_F(bpf, log_lines_reach_the_tracepoint_and_are_bounded)
{
	char trace[4096] = "", *line;
	int fd;

	mount("tracefs", TRACING, "tracefs", 0, NULL);
	if (access(TRACING "/events/kgo/kgo_log", F_OK))
		SKIP(return, "the kernel has no tracing");
	load(self->kgo, 1, " say ");
	write_text(TRACING, "trace", "\n");
	write_text(TRACING, "events/kgo/kgo_log/enable", "1");
	EXPECT_EQ(kgo_call(self->kgo, func_op(self->kgo, "say", 42, NULL)), 0);
	write_text(TRACING, "events/kgo/kgo_log/enable", "0");

	fd = must_sys(open(TRACING "/trace", O_RDONLY));
	must_sys(read(fd, trace, sizeof(trace) - 1));
	EXPECT_NE(strstr(trace, "text=hello 42\n"), NULL);
	line = strstr(trace, "text=<");
	ASSERT_NE(line, NULL);
	EXPECT_EQ(strcspn(line + 5, "\n"), KGO_LOG_MAX);
}

TEST_HARNESS_MAIN
