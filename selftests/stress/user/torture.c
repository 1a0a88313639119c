// SPDX-License-Identifier: GPL-2.0
/* Processes and a module play rounds, while all that they stand on is changed under them. */
#include <signal.h>
#include <sys/wait.h>

#include "round.h"

#define OWNERS		2
#define PARAMETERS	"/sys/module/kgo/parameters"

static pid_t owners[OWNERS];

static void be_owner(unsigned int number)
{
	const struct player player = {
		.kgo = open_with((struct kgo_options){
			.flags = one_in(4) ? KGO_SETUP_BIND : 0,
			.sq_entries = 4 << roll(7),
			.cq_entries = 4 << roll(7),
		}),
		.number = number,
	};

	must(prepare(&player));
	for (int rounds = roll(100); rounds && has_time(); rounds--) {
		play(&player, &acts[roll(nr_acts)]);
		if (one_in(8))
			kgo_set_maxprocs(player.kgo, roll(3));
	}
	if (one_in(2))
		kgo_close(player.kgo);
	_exit(0);
}

static void start_owner(unsigned int number)
{
	owners[number] = fork_child();
	if (!owners[number])
		be_owner(number);
}

static void replace_owners_that_ended(void)
{
	int status;

	for (int i = 0; i < OWNERS; i++) {
		if (!must_sys(waitpid(owners[i], &status, WNOHANG)))
			continue;
		require(!status);
		start_owner(i);
	}
}

/* Its goroutines may outlast it a little, and must not write to the next one's ledger. */
static void kill_owner(void)
{
	unsigned int i = roll(OWNERS);
	int status;

	must_sys(kill(owners[i], SIGKILL));
	status = wait_for(owners[i]);
	require(!status || status == 128 + SIGKILL);
	require(eventually(!count_ms(owners[i])));
	start_owner(i);
}

static void pause_owner(void)
{
	pid_t owner = owners[roll(OWNERS)];

	must_sys(kill(owner, SIGSTOP));
	usleep(roll(50000));
	must_sys(kill(owner, SIGCONT));
}

static void load_client(void)
{
	char parameters[32];

	snprintf(parameters, sizeof(parameters), "seed=%ld", random());
	must(load_module("kgo_torture", parameters));
}

static void unload_client(void)
{
	count(operations, read_number("/sys/module/kgo_torture/parameters", "operations", ""));
	must(unload_module("kgo_torture"));
}

static void reload_client(void)
{
	unload_client();
	load_client();
}

static void unplug_cpu(void)
{
	long last = sysconf(_SC_NPROCESSORS_CONF) - 1;
	char path[64];

	if (!last)
		return;
	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%ld/online", last);
	must(set(path, "0"));
	usleep(roll(200000));
	must(set(path, "1"));
}

static void resize_shared_runtime(void)
{
	int err = set(PARAMETERS "/maxprocs", "1");

	usleep(roll(200000));
	require(!err || err == -EBUSY);
	require(eventually(!set(PARAMETERS "/maxprocs", "0")));
}

static void change_scheduling(void)
{
	must(set(PARAMETERS "/eager_handoff", "%d", !one_in(4)));
	must(set(PARAMETERS "/slice_ms", "%d", one_in(2) ? 2 : 10));
}

static void watch(void)
{
	require(count_lines("/proc/kgo/runtimes", "runtime:"));
	count_lines("/proc/kgo/goroutines", "");
}

static void shrink_pools(void)
{
	if (one_in(4))
		must(set("/proc/sys/vm/drop_caches", "2"));
}

void torture(void)
{
	static void (*const upsets[])(void) = {
		kill_owner, pause_owner, reload_client, unplug_cpu, resize_shared_runtime,
		change_scheduling, watch, shrink_pools,
	};

	load_acts();
	load_client();
	for (int i = 0; i < OWNERS; i++)
		start_owner(i);
	while (has_time()) {
		usleep(roll(1000000));
		replace_owners_that_ended();
		upsets[roll(ARRAY_SIZE(upsets))]();
	}
	for (int i = 0; i < OWNERS; i++)
		require(!wait_for(owners[i]));
	unload_client();
	must(set(PARAMETERS "/eager_handoff", "1"));
	must(set(PARAMETERS "/slice_ms", "10"));
	require(eventually(!read_number("/proc/kgo", "runtimes", "\ngoroutines:")));
}
