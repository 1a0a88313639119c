#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the watchdog logs, and what it does not.

# shellcheck disable=SC2317
. common/watch.sh

# Reports are rate-limited, by the minute that starts with the first of their kind.
load_afresh()
{
	end_scenes && rmmod kgo && insmod "$KGO_MODULES/kgo.ko" watchdog_secs=1
}

load_afresh || exit
trap 'end_scenes; rmmod kgo; insmod "$KGO_MODULES/kgo.ko"; rm -rf "$tmp"' EXIT

begin()
{
	mark="kgo-test: mark $$.$((++marks))"
	echo "$mark" >/dev/kmsg
}

# Usage: logged EXTENDED-REGEX...
logged()
{
	dmesg | sed -n "/$mark\$/,\$s/.*kgo: watchdog: //p" >"$tmp/out" && has "$tmp/out" "$@"
}

a_goroutine_with_no_safe_point_is_logged()
{
	begin && play spin &&
		logged '^goroutine [0-9]+ of runtime [0-9]+ \(spin\) has run for [12] s with no safe point' \
			'^    spin\+0x.*\[kgo_scenes\]' '^    spawned at '
}

# Linux has to find the watchdog another CPU, since no sysmon runs while every P is idle.
one_that_lost_its_p_is_logged_too()
{
	begin && play nap &&
		logged '^goroutine [0-9]+ of runtime [0-9]+ \(nap\) has run for [0-9] s with no safe point'
}

whoever_holds_up_a_group_is_logged()
{
	begin && play holdout &&
		logged '^the destruction of a group of runtime [0-9]+ \(holdout\) has waited 1 s' \
			'^  goroutine [0-9]+ \[sleep\]' '^    linger\+0x' '^    spawned at holdout\+' &&
		! grep -E 'body (holdout|work)' "$tmp/out"
}

ms_blocked_at_their_cap_are_logged()
{
	begin && play cap && eventually logged '^    body caller' &&
		logged '^runtime [0-9]+ \(cap\) is at max_threads, and all 2 Ms have been blocked' \
			'^  goroutine [0-9]+ \[syscall\]' '^    sleep_in_linux\+0x'
}

busy_and_parked_goroutines_are_not()
{
	end_scenes && begin && play compute,waits,deadlock && sleep 2.5 && logged && [[ ! -s $tmp/out ]]
}

it_can_be_turned_off()
{
	echo 0 >/sys/module/kgo/parameters/watchdog_secs && begin && play cap,holdout && logged &&
		[[ ! -s $tmp/out ]] && end_scenes && echo 1 >/sys/module/kgo/parameters/watchdog_secs
}

reports_are_rate_limited()
{
	load_afresh && begin && play cap,cap,cap,cap,cap,cap,cap,cap &&
		eventually logged max_threads && sleep 2 &&
		logged && (($(grep -c max_threads "$tmp/out") <= 5))
}

(($(nproc) != 2)) || on_two_cpus=one_that_lost_its_p_is_logged_too
run_cases a_goroutine_with_no_safe_point_is_logged ${on_two_cpus:+"$on_two_cpus"} \
	whoever_holds_up_a_group_is_logged \
	ms_blocked_at_their_cap_are_logged busy_and_parked_goroutines_are_not it_can_be_turned_off \
	reports_are_rate_limited
