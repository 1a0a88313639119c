#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# kgoctl's stat, dump and maxprocs, and the files behind them. LEAKED sets the size
# of the large dump.

# shellcheck disable=SC2016,SC2317
. common/watch.sh

# Usage: exits STATUS COMMAND...
exits()
{
	"${@:2}" >"$tmp/out" 2>&1
	(($? == $1)) || { ktap_print_msg "${*:2} did not exit with $1"; fails_with "$tmp/out"; }
}

wrong_use_is_refused()
{
	exits 0 kgoctl --help && has "$tmp/out" stat dump trace log maxprocs --json &&
		exits 2 kgoctl && exits 2 kgoctl frob && exits 2 kgoctl stat 0 &&
		exits 2 kgoctl stat --all && exits 2 kgoctl dump 1 && exits 2 kgoctl maxprocs 1x &&
		exits 2 kgoctl dump --pid -1 &&
		exits 1 kgoctl stat --pid $$ && has "$tmp/out" "process $$ has no runtime" &&
		exits 1 sh -c 'kgoctl stat >/dev/full'
}

wrong_commands_are_refused()
{
	local id command

	id=$(runtime_of shared)
	for command in '' measure "measure $id 1" "maxprocs $id" "maxprocs $id -1" "frob $id" \
		'measure 0' 'maxprocs 99999999999 1' "measure $(printf %0100d "$id")"; do
		! echo "$command" 2>/dev/null >/proc/kgo/runtimes || return
	done
	! echo x 2>/dev/null >/proc/kgo/goroutines && echo "measure $id" >/proc/kgo/runtimes
}

stat_shows_queues_and_latency()
{
	local id

	play compute && id=$(runtime_of compute) && eventually three_share_a_p "$id" &&
		eventually hogs_wait_for_slices "$id"
}

# Once the goroutine that spawned them is gone, and each has its stack.
three_share_a_p()
{
	kgoctl stat -r "$1" 0.1 2 >"$tmp/out" && (($(wc -l <"$tmp/out") == 2)) &&
		has "$tmp/out" "^runtime $1 \(compute\): procs=1 idle_procs=0 threads=[0-9]+ \
spinning=0 idle_threads=[0-9]+ goroutines=3 global=[0-3] local=\[[0-3]\] inbox=\[0\] .* latency="
}

# Each of three that compute waits for the others' slices of 10 ms.
hogs_wait_for_slices()
{
	kgoctl stat --json -r "$1" 0.5 1 >"$tmp/out" && holds "$tmp/out" '.[0] |
		.preemptions > 0 and .global_queued + .ps[0].queued == 2 and .latency.samples > 0 and
		.latency.mean_ns > 8e6 and .latency.p99_below_ns > .latency.mean_ns'
}

latency_is_measured_only_on_request()
{
	local id before runs

	id=$(runtime_of compute) && before=$(counter "$id" latency_ns) &&
		runs=$(counter "$id" runs) && eventually has_run "$id" $((runs + 5)) &&
		((before > 0 && $(counter "$id" latency_ns) == before))
}

has_run()
{
	(($(counter "$1" runs) > $2))
}

dump_unwinds_running_and_runnable_goroutines()
{
	eventually all_three_are_at_work
}

all_three_are_at_work()
{
	kgoctl dump --all --json -r "$(runtime_of compute)" >"$tmp/out" && holds "$tmp/out" '
		(map(.state) | sort) == ["runnable", "runnable", "running"] and
		all(any(.frames[].symbol; startswith("work+")))'
}

# A P does not count the spawns of a goroutine that lost it by sleeping to allocate.
debugfs_has_the_counters()
{
	eventually three_spawns_and_a_handoff_show
}

three_spawns_and_a_handoff_show()
{
	play next,handoff && has /sys/kernel/debug/kgo/runtimes $'^name:\tnext$' $'^spawns:\t3$' \
		$'^handoffs:\t[1-9]' $'^p:\tindex=0 cpu=0 active=1 .* spawns=3 '
}

maxprocs_shows_and_sets()
{
	local id

	needs_cpus 2 || return
	id=$(runtime_of next)
	[[ $(kgoctl maxprocs -r "$id") == "runtime $id (next): procs=1" ]] &&
		[[ $(kgoctl maxprocs -r "$id" 2 --json) == *'"procs":2}' ]] &&
		[[ $(kgoctl maxprocs -r "$id" 0) == *"procs=$(nproc)" ]] &&
		(($(counter "$(runtime_of handoff)" procs) == 1))
}

shows_a_deadlock()
{
	kgoctl dump -r "$(runtime_of deadlock)" >"$tmp/out" && has "$tmp/out" '^deadlock: '
}

dump_shows_a_deadlock()
{
	play deadlock,waits,leak && eventually shows_a_deadlock &&
		has "$tmp/out" '^deadlock: goroutine ([0-9]+) waits for [0-9]+, which waits for \1$' \
			'^goroutine [0-9]+ \[mutex on [0-9a-f]{12} held by goroutine [0-9]+, .*holds 1 lock\]:$' \
			'^	lock_both.*\[kgo_scenes\]$' '^	body audit ' '^	spawned at deadlock\+' &&
		kgoctl dump --json -r "$(runtime_of deadlock)" >"$tmp/out" && holds "$tmp/out" '
			[.[].members[]?] as [$a, $b] | $a.holder == $b.goroutine and
			$b.holder == $a.goroutine and $a.on != $b.on and
			(.[-1].deadlock | sort) == ([$a, $b | .goroutine] | sort)'
}

dump_says_what_each_waits_for()
{
	kgoctl dump --all --json -r "$(runtime_of waits)" >"$tmp/out" && holds "$tmp/out" '
		(map({ (.body | split(" ")[0]): . }) | add) as $g | length == 7 and
		$g.receiver.reason == "chan-recv" and $g.receiver.for_ms > 0 and
		$g.selecter.reason == "select" and ($g.selecter.on | length) == 2 and
		$g.selecter.on[0] == $g.receiver.on[0] and
		$g.writer.reason == "sleep" and $g.writer.locks == 1 and
		$g.writer.timeout_ms > 3e6 and $g.writer.timeout_ms <= 3.6e6 and
		$g.reader.reason == "rwmutex" and $g.reader.holder == $g.writer.goroutine and
		$g.joiner.reason == "join" and $g.joiner.holder == $g.writer.goroutine and
		($g.joiner.site.symbol | startswith("writer+")) and
		$g.nothing.reason == "sleep" and $g.nothing.frames == [] and
		$g.caller.state == "syscall" and $g.caller.compact and
		([$g.caller.frames[].symbol | select(endswith("[kgo_scenes]")) | split("+")[0]] ==
		 ["sleep_in_linux", "caller"])'
}

# More than there are homes, so most have had their frames copied out.
dump_groups_compact_goroutines()
{
	local id

	id=$(runtime_of leak)
	kgoctl dump -r "$id" >"$tmp/out" && (($(counter "$id" stack_copies) > 0)) &&
		has "$tmp/out" "^runtime $id \(leak\): 1000 goroutines$" '^    and 996 more$' \
			'^1000 goroutines \[chan-recv' '^	leaker\+' '^	kgo_g_main\+' &&
		kgoctl dump --all -r "$id" >"$tmp/out" &&
		(($(grep -o '^goroutine [0-9]* ' "$tmp/out" | sort -u | wc -l) == 1000)) &&
		(($(grep -c '^	leaker+' "$tmp/out") == 1000))
}

nothing_shows_an_address()
{
	{ cat /proc/kgo/{runtimes,goroutines} && kgoctl dump --all; } >"$tmp/out" &&
		! grep -E '(0x|\b)ffff[0-9a-f]{12}\b' "$tmp/out" | grep -v 'stack[ =]'
}

a_dump_outlasts_its_runtime()
{
	local first second

	exec {first}<>/proc/kgo/goroutines {second}<>/proc/kgo/goroutines
	runtime_of leak >&$first && head -c 5000 <&$first >/dev/null &&
		head -c 20000 <&$second >/dev/null && end_scenes &&
		(($(grep -c ^goroutine <&$first) < 100))
	local status=$?
	exec {first}<&- {second}<&-
	return $status
}

# Its own memory is a fraction of what the text takes, and other goroutines go on.
a_large_dump_is_bounded()
{
	local leaked=${LEAKED:-20000} busy runs

	needs_two_cpus || return
	play leak,busy count="$leaked" && busy=$(runtime_of busy) && runs=$(counter "$busy" runs) &&
		(ulimit -d 6000 && kgoctl dump -r "$(runtime_of leak)") >"$tmp/out" &&
		has "$tmp/out" "^$leaked goroutines \[chan-recv" && has_run "$busy" "$runs"
}

# Those that the dump holds parked must all be woken afterwards, or the scene stops.
dumps_race_with_a_busy_runtime()
{
	local id spawns

	play busy && id=$(runtime_of busy) || return
	cat /proc/kgo/goroutines{,,,,,,,,,,,} >/dev/null &
	cat /proc/kgo/goroutines{,,,,,,,,,,,} /proc/kgo/runtimes >"$tmp/out" && wait $! &&
		(($(grep -c '^goroutine ' "$tmp/out") >= 12 * 608)) &&
		has "$tmp/out" '^	at churn\+' '^	at receiver\+' &&
		spawns=$(counter "$id" spawns) && eventually has_spawned "$id" $((spawns + 100))
}

has_spawned()
{
	(($(counter "$1" spawns) > $2))
}

unloading_closes_the_files()
{
	local counters dump status

	end_scenes || return
	exec {counters}<>/proc/kgo/runtimes {dump}</proc/kgo/goroutines
	echo "measure $(runtime_of shared)" >&$counters && head -c 1 <&$dump >/dev/null &&
		rmmod kgo && exits 1 kgoctl stat && has "$tmp/out" 'is the kgo module loaded'
	status=$?
	exec {counters}<&- {dump}<&-
	insmod "$KGO_MODULES/kgo.ko" && return $status
}

run_cases wrong_use_is_refused wrong_commands_are_refused stat_shows_queues_and_latency \
	latency_is_measured_only_on_request dump_unwinds_running_and_runnable_goroutines \
	debugfs_has_the_counters maxprocs_shows_and_sets dump_shows_a_deadlock \
	dump_says_what_each_waits_for dump_groups_compact_goroutines nothing_shows_an_address \
	a_dump_outlasts_its_runtime a_large_dump_is_bounded dumps_race_with_a_busy_runtime \
	unloading_closes_the_files
