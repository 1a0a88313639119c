#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The kernel's own tracers, on a runtime whose goroutines park inside the traced
# functions, move between Ms and have their frames copied.

# shellcheck disable=SC2016,SC2317
. common/watch.sh

tracing=/sys/kernel/tracing
parkers='kgo_wait_on kgo_yield kgo_join kgo_switch_park kgo_call_deep'
play busy && id=$(runtime_of busy) || exit

# Usage: patching COMMAND...
# QEMU before 8.1 can go on running a breakpoint that another CPU has patched away.
# So where it emulates, code that goroutines are running is patched with one CPU online.
patching()
{
	local others=() status

	! grep -q 'QEMU TCG' /proc/cpuinfo ||
		mapfile -t others < <(compgen -G '/sys/devices/system/cpu/cpu[1-9]*/online')
	echo 0 | tee "${others[@]}" >/dev/null
	"$@"
	status=$?
	echo 1 | tee "${others[@]}" >/dev/null
	return $status
}

# Usage: set_to VALUE FILE
set_to()
{
	echo "$1" >"$tracing/$2"
}

has_spawned()
{
	(($(counter "$id" spawns) > $1))
}

goes_on()
{
	eventually has_spawned $(($(counter "$id" spawns) + 100))
}

# Usage: resize PROCS
# It is refused if an M is kept from its CPU for a second.
resize()
{
	eventually kgoctl maxprocs -r "$id" "$1"
}

# Ms are paused, so of the two traced functions only the one that readers call shows.
function_graph_leaves_goroutines_alone()
{
	local status

	grep -qw function_graph $tracing/available_tracers || { skip "no function_graph"; return; }
	echo "$parkers kgo_runtime_stats" >$tracing/set_ftrace_filter &&
		patching set_to function_graph current_tracer && goes_on &&
		resize 1 && resize 2 &&
		goes_on && cp $tracing/trace "$tmp/out" && has "$tmp/out" kgo_runtime_stats &&
		! grep -m 3 kgo_yield "$tmp/out"
	status=$?
	patching set_to nop current_tracer
	echo >$tracing/set_ftrace_filter
	goes_on && return $status
}

# The probes go while goroutines are parked under them.
kretprobes_follow_goroutines()
{
	local function status

	[[ -e $tracing/kprobe_events ]] || { skip "no kprobe events"; return; }
	for function in $parkers; do
		echo "r1000:kgo_test/$function $function" >>$tracing/kprobe_events
	done
	# They come and go one at a time, so the trace covers only the time when all are on.
	patching set_to 1 events/kgo_test/enable && echo >$tracing/trace && goes_on &&
		set_to 0 tracing_on && cat /proc/kgo/goroutines >/dev/null &&
		patching set_to 0 events/kgo_test/enable &&
		head -n 3000 $tracing/trace >"$tmp/out" &&
		has "$tmp/out" 'kgo_yield: \(descend.* <- kgo_yield' 'kgo_join: \(.* <- kgo_join'
	status=$?
	set_to 0 events/kgo_test/enable
	set_to 1 tracing_on
	for function in $parkers; do
		echo "-:kgo_test/$function" >>$tracing/kprobe_events
	done
	echo >$tracing/trace
	goes_on && return $status
}

# Loading bpftrace takes long, so one run covers tracepoints too. Its intervals can start
# before the other probes are attached, so it ends by what it has seen.
fexit_programs_follow_goroutines()
{
	needs_two_cpus || return
	[[ -e /sys/kernel/btf/kgo ]] || { skip "no BTF"; return; }
	patching bpftrace -e '
		kretfunc:kgo:kgo_wait_on, kretfunc:kgo:kgo_yield { @returns = count(); @seen++; }
		tracepoint:kgo:kgo_park { @parks[args->reason] = count(); }
		interval:s:1 /@seen > 100/ { exit(); }
		interval:s:60 { exit(); }' >"$tmp/out" 2>&1
	has "$tmp/out" '^@returns: [1-9]' '^@parks\[chan-recv\]: [1-9]' && goes_on
}

# It would look at each of the kernel's thousands of modules, which takes minutes over 9p.
perf()
{
	unshare --mount sh -c 'mount -t tmpfs none /lib/modules && exec perf "$@"' sh "$@"
}

sample_for_a_second()
{
	patching perf record -q -a -g -e cpu-clock -F 200 -e kgo:kgo_preempt --no-buildid \
		-o "$tmp/perf.data" -- sleep 1 &&
		perf script -i "$tmp/perf.data" --kallsyms /proc/kallsyms -F event,ip,sym |
		awk -v RS= '{ $1 = $1; print }' >>"$tmp/samples"
}

perf_attributes_samples_to_goroutines()
{
	local wanted=('^cpu-clock.* work [0-9a-f]+ kgo_g_main' '^cpu-clock.* churn '
		'^kgo:kgo_preempt.* work ')

	needs_two_cpus || return
	play busy,compute && id=$(runtime_of busy) || return
	# A second in which the CPU stalls has few samples, and they can all miss a function.
	for _ in 1 2 3 4; do
		sample_for_a_second || return
		! has "$tmp/samples" "${wanted[@]}" >/dev/null || break
	done
	has "$tmp/samples" "${wanted[@]}" && goes_on
}

run_cases function_graph_leaves_goroutines_alone kretprobes_follow_goroutines \
	fexit_programs_follow_goroutines perf_attributes_samples_to_goroutines
