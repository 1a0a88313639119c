#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Modules that use channels and groups: the samples, and one that is unloaded
# while busy. The runner fails this if the kernel warns or faults.

# shellcheck source=/dev/null
. "$KGO_KTAP"

# Usage: load MODULE [PARAMETER]...
load()
{
	mark="kgo-test: load $1 ($$.$((++loads)))"
	echo "$mark" >/dev/kmsg
	insmod "$KGO_MODULES/$1.ko" "${@:2}"
}

# Usage: logs REGEX
# Wait for a message since the last load, and leave its groups in BASH_REMATCH.
logs()
{
	local end=$((SECONDS + 60))

	until [[ $(dmesg | sed -n "/$mark/,\$p") =~ $1 ]]; do
		((SECONDS < end)) || return
		sleep 0.1
	done
}

# Usage: prints REGEX MODULE [PARAMETER]...
prints()
{
	local status

	load "${@:2}" || return
	logs "$1"
	status=$?
	rmmod "$2" && return $status
}

pipeline_counts_primes()
{
	prints ': 1229 primes below 10000' kgo_pipeline limit=10000 workers=7
}

pipeline_times_out()
{
	prints ': timed out after' kgo_pipeline limit=4000000000 timeout_ms=2000
}

pipeline_stops_on_unload()
{
	load kgo_pipeline limit=4000000000 && rmmod kgo_pipeline && logs ': stopped after'
}

# No more readings than the channel holds, so that a slow guest drops none.
sensor_delivers_every_reading()
{
	prints ': 200 readings, 0 dropped' kgo_sensor count=200
}

sensor_reports_and_unloads_midway()
{
	prints ': [1-9][0-9]* readings so far' kgo_sensor count=1000000 period_us=10000
}

samples_refuse_bad_parameters()
{
	! load kgo_pipeline workers=0 && ! load kgo_sensor period_us=0
} 2>/dev/null

no_code_runs_after_destroy()
{
	for pause in 0 0 0.01 0.05 0.2; do
		load kgo_unload && sleep $pause && rmmod kgo_unload || return
	done
}

cases=(
	pipeline_counts_primes pipeline_times_out pipeline_stops_on_unload
	sensor_delivers_every_reading sensor_reports_and_unloads_midway
	samples_refuse_bad_parameters no_code_runs_after_destroy
)
ktap_print_header
ktap_set_plan ${#cases[@]}
for name in "${cases[@]}"; do
	ktap_test_result "$name" "$name"
done
ktap_finished
