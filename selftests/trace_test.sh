#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each scheduling rule, as the tracepoints and kgoctl trace show it.

# shellcheck disable=SC2016,SC2317
. common/watch.sh

# Usage: record SCENE[,SCENE]...
record()
{
	end_scenes && kgoctl trace -o "$tmp/trace.json" -- insmod "$scenes" scene="$1" >"$tmp/summary"
}

all=next,overflow,pingpong,handoff,wake
(($(nproc) < 2)) || all+=,steal

# Usage: with_long_slices COMMAND...
with_long_slices()
{
	local slice=/sys/module/kgo/parameters/slice_ms usual status

	usual=$(<$slice)
	echo 60000 >$slice
	"$@"
	status=$?
	echo "$usual" >$slice
	return $status
}

# An M that sleeps to allocate hands off its P. Warming up does so on purpose.
order_was_disturbed()
{
	jq --exit-status '.traceEvents | map(select(.ph == "X")) | group_by(.pid) | any(.[];
		(map(select(.name | test(" (next|overflow|pingpong)$")).ts) | min) as $start |
		$start != null and
		any(.[]; .ts >= $start and (.name == "handoff" or .args.end == "handoff")))
		' "$tmp/trace.json" >/dev/null
}

# On a slow kernel a slice would run out in these scenes, and that too changes the order.
for _ in 1 2 3; do
	with_long_slices record $all || break
	order_was_disturbed || break
done

# Usage: in_scene SCENE JQ-FILTER
# The filter gets the scene's slices in the order of time, from the start of its first goroutine.
in_scene()
{
	jq -c --argjson pid "$(runtime_of "$1")" --arg scene "$1" '
		[.traceEvents[] | select(.pid == $pid and .ph == "X") |
		 .body = (.name | split(" ")[1])] | sort_by(.ts) | .[(map(.body) | index($scene)):][]
		' "$tmp/trace.json" >"$tmp/out" && holds "$tmp/out" "$2"
}

# What Perfetto needs: slices that nest, and arrows whose ends follow a slice at the same time.
the_file_is_well_formed()
{
	has "$tmp/summary" 'trace.json has [0-9]+ events' && holds "$tmp/trace.json" '
		.[0].traceEvents | . as $all |
		all(has("ph") and has("name") and has("pid") and has("tid") and .ts >= 0) and
		any(.name == "process_name" and (.args.name | endswith("(overflow)"))) and
		any(.name == "thread_name" and .args.name == "P0") and
		(map(select(.cat == "goroutine")) | group_by(.tid) |
		 all(sort_by(.ts) | . as $s | all(range(1; length); $s[. - 1].ts + $s[. - 1].dur <
							     $s[.].ts + 0.0005))) and
		all(range(length) | select($all[.].cat == "arrow"); $all[. - 1] as $slice | $all[.] |
		    $slice.ph == "X" and $slice.ts == .ts and $slice.tid == .tid) and
		(map(select(.cat == "arrow")) | group_by(.id) | length > 300 and
		 all(map(.ph) == ["s", "f"] and .[0].ts <= .[1].ts and .[0].name == .[1].name))'
}

the_last_spawned_runs_first()
{
	in_scene next '[.[] | select(.name == "spawn").args.goid] as [$a, $b, $c] |
		[.[] | select(.body == "nothing").args | [.goid, .end]] ==
		[[$c, "exit"], [$a, "exit"], [$b, "exit"]]'
}

a_full_ring_overflows_and_is_polled()
{
	in_scene overflow 'any(.name == "global_put" and .args.count == 129) and
		(map(select(.name == "global_get" or .body == "nothing")) |
		 map(.name) | indices("global_get")) as $gets | $gets[1] - $gets[0] == 62'
}

a_channel_hands_over_through_run_next()
{
	in_scene pingpong '.[0].args.goid as $sender |
		any(.args.end == "park" and .args.reason == "chan-send" and .args.goid == $sender) and
		any(.args.end == "park" and .args.reason == "chan-recv") and
		any(.name == "ready" and .args.waker == $sender and .args.queue == "next")'
}

an_arrow_leads_from_waker_to_woken()
{
	holds "$tmp/trace.json" '.[0].traceEvents | map(select(.pid == $pid)) | . as $all |
		[range(length) | select($all[.].cat == "arrow" and $all[.].name == "ready") |
		 { id: $all[.].id, slice: $all[. - 1] }] | group_by(.id) | length > 1 and
		all(.[0].slice.name == "ready" and .[1].slice.cat == "goroutine" and
		    .[0].slice.args.goid == .[1].slice.args.goid)' --argjson pid "$(runtime_of pingpong)"
}

a_blocked_m_hands_off_its_p()
{
	in_scene handoff 'map(select(.cat == "goroutine")) | .[0].args.end == "handoff" and
		.[0].args.thread > 0 and any(.body == "nothing") and
		any(.[1:][]; .body == "handoff" and .args.end == "yield")'
}

a_slice_runs_out()
{
	record preempt || return
	in_scene preempt 'map(select(.body == "hog").args |
		select(.end == "preempt" and .cause == "slice").goid) | unique | length == 2'
}

timers_and_threads_wake_from_outside()
{
	in_scene wake 'map(select(.name == "ready").args | [.queue, .waker, .result]) ==
		[["due", 0, -110], ["inbox", 0, 0]]'
}

an_idle_p_steals()
{
	needs_cpus 2 || return
	in_scene steal '. as $all | any(.name == "steal" and .args.count > 0 and (. as $steal |
		any($all[]; .cat == "goroutine" and .tid == $steal.tid and .ts >= $steal.ts))) and
		(map(select(.name == "steal").args.count) | add) == '"$(counter "$(runtime_of steal)" stolen)"
}

# A stop that finds the M between two slices has no goroutine to preempt.
the_world_stops_in_the_chosen_runtime_only()
{
	needs_cpus 2 || return
	with_long_slices stop_a_running_goroutine
}

stop_a_running_goroutine()
{
	local id

	play compute,next && id=$(runtime_of compute) &&
		eventually has /proc/kgo/goroutines '^	at work\+' &&
		kgoctl trace --json -r "$id" -o "$tmp/trace.json" -- \
			sh -c "kgoctl maxprocs -r $id 2; kgoctl maxprocs -r $(runtime_of next) 2" \
			>"$tmp/summary" && has "$tmp/summary" '"lost":0}$' &&
		holds "$tmp/trace.json" '.[0].traceEvents | all(.pid == $pid) and
			map(select(.name == "stop the world").args.procs) == [2] and
			any(.args.cause == "stop-world")' --argjson pid "$id"
}

a_signal_ends_the_recording_cleanly()
{
	play next && kgoctl trace -b 1 -o "$tmp/trace.json" -- sh -c 'kill -TERM $PPID' >/dev/null &&
		holds "$tmp/trace.json" '.[0].traceEvents | type == "array"' &&
		! kgoctl trace -b 1 -o "$tmp/trace.json" -- false &>/dev/null &&
		! kgoctl trace -b 1 -o "$tmp/no/such" -d 1 2>/dev/null &&
		! compgen -G '/sys/kernel/tracing/instances/kgoctl-*'
}

trace_cmd_records_the_events()
{
	needs_two_cpus || return
	end_scenes && trace-cmd start -B kgo-test -e kgo >/dev/null && play handoff &&
		trace-cmd show -B kgo-test >"$tmp/out"
	rmdir /sys/kernel/tracing/instances/kgo-test &&
		has "$tmp/out" 'kgo_handoff: runtime=[0-9]+ p=0 goid=[1-9][0-9]* thread=[1-9]' \
			'kgo_spawn: .* fn=nothing \[kgo_scenes\] site=handoff\+0x'
}

run_cases the_file_is_well_formed the_last_spawned_runs_first a_full_ring_overflows_and_is_polled \
	a_channel_hands_over_through_run_next an_arrow_leads_from_waker_to_woken \
	a_blocked_m_hands_off_its_p timers_and_threads_wake_from_outside an_idle_p_steals \
	a_slice_runs_out the_world_stops_in_the_chosen_runtime_only \
	a_signal_ends_the_recording_cleanly trace_cmd_records_the_events
