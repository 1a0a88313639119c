#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the scheduler does when the module loads and unloads. Its other tests are
# in modules/sched/.

# shellcheck source=/dev/null
. "$KGO_KTAP"

# Usage: reload [PARAMETER=VALUE]...
reload()
{
	rmmod kgo && insmod "$KGO_MODULES/kgo.ko" "$@"
}

has_threads()
{
	grep -qs '^kgo/' /proc/[0-9]*/comm
}

parameters_set_the_defaults()
{
	local output

	reload maxprocs=1 max_threads=3 max_goroutines=500 || return
	output=$(modules/run.sh sched/defaults.follow) && [[ $output != *SKIP* ]] && return
	ktap_print_msg "${output//$'\n'/$'\n'# }"
	return 1
}

# A thread lingers for a moment after its function has returned.
unloading_ends_every_thread()
{
	local status=1

	has_threads && rmmod kgo || return
	for _ in {1..100}; do
		has_threads || { status=0; break; }
		sleep 0.1
	done
	insmod "$KGO_MODULES/kgo.ko" && return $status
}

last_seed()
{
	dmesg | sed -n 's/.*kgo: .*seed[ =]\([0-9]*\).*/\1/p' | tail -n 1
}

seed_is_printed_and_can_be_given()
{
	local first

	reload && first=$(last_seed) && [[ $first ]] &&
		reload && [[ $(last_seed) != "$first" ]] &&
		reload seed="$first" && [[ $(last_seed) == "$first" ]]
}

ktap_print_header
ktap_set_plan 3
ktap_test_result parameters_set_the_defaults parameters_set_the_defaults
ktap_test_result unloading_ends_every_thread unloading_ends_every_thread
if [[ -e /proc/lockdep ]]; then
	ktap_test_result seed_is_printed_and_can_be_given seed_is_printed_and_can_be_given
	reload
else
	ktap_test_skip "seed_is_printed_and_can_be_given (needs CONFIG_LOCKDEP)"
fi
ktap_finished
