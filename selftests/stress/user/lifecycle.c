// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading kgo, and running out of memory under it. */
#include <signal.h>
#include <sys/mman.h>

#include "stress.h"

#define PARKED 100

void load_and_unload(void)
{
	char parameters[32];
	struct kgo *kgo;

	do {
		snprintf(parameters, sizeof(parameters), "seed=%ld", random());
		must(load_module("kgo_torture", parameters));
		kgo = open_default();
		for (int i = 0; i < PARKED; i++)
			queue(kgo, i, one_in(2) ? kgo_op_park() : kgo_op_sleep(roll(20 * MS)));
		must(kgo_submit(kgo));
		usleep(roll(20000));
		kgo_close(kgo);
		must(unload_module("kgo_torture"));
		must(unload_module("kgo"));
		must(load_module("kgo", ""));
		count(operations, 1);
	} while (has_time());
}

/* Each of these takes a different kind of the kernel's memory, and keeps it. */
static void hoard(struct kgo *kgo, unsigned int kind, int torture)
{
	struct kgo_cqe cqes[64];
	struct kgo_sqe op;
	int fds[2];

	switch (kind) {
	case 0:
		for (int i = 0; i < PARKED; i++)
			kgo_queue(kgo, kgo_with_id(kgo_op_park()));
		break;
	case 1:
		kgo_queue(kgo, kgo_op_chan_make(4096, 1 + roll(64)));
		break;
	case 2:
		if (!socketpair(AF_UNIX, SOCK_STREAM, 0, fds)) {
			static char data[1 << 20];

			op = kgo_op_write(kgo_import(kgo, fds[0]), data, sizeof(data));
			kgo_import(kgo, fds[1]);
			kgo_queue(kgo, op);
			close(fds[0]);
			close(fds[1]);
		}
		break;
	default:
		kgo_queue(kgo, kgo_op_func(torture, random(), 0, NULL, 0));
	}
	kgo_submit(kgo);
	kgo_peek(kgo, cqes, ARRAY_SIZE(cqes));
	count(operations, 1);
}

static void be_glutton(const char *cgroup)
{
	unsigned int favourite = roll(3);
	int64_t give_up = kgo_after(5 * PATIENCE);
	struct kgo *kgo;
	int torture;

	write_text(cgroup, "cgroup.procs", "0");
	kgo = open_default();
	torture = must(kgo_lookup(kgo, "torture"));
	while (kgo_after(0) < give_up) {
		hoard(kgo, one_in(4) ? roll(4) : favourite, torture);
		/* Some of those are only refused. */
		mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	}
	_exit(1);
}

void run_out_of_memory(void)
{
	must(load_module("kgo_torture", "background=0"));
	do {
		const char *cgroup = make_cgroup();
		pid_t glutton;

		require(cgroup);
		write_text(cgroup, "memory.max", one_in(2) ? "8M" : "16M");
		write_text(cgroup, "memory.oom.group", one_in(2) ? "0" : "1");
		glutton = fork_child();
		if (!glutton)
			be_glutton(cgroup);
		require(wait_for(glutton) == 128 + SIGKILL);
		require(read_number(cgroup, "memory.events", "oom_kill ") > 0);
		await_teardown();
		remove_cgroup();
		count(faults, 1);
	} while (has_time());
	must(unload_module("kgo_torture"));
}
