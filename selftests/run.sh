#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Load kgo into the running kernel, run the test programs (all, or those in
# the comma-separated $TESTS), but for the first $DONE, and print KTAP. Needs root.

set -u
cd "$(dirname "$0")" || exit
build=${PWD%/*}/build
PATH=$PATH:/usr/sbin:/sbin

export KGO_MODULES=${KGO_MODULES-$build/$(uname -r)} KGO_BIN=${KGO_BIN-$build/bin}
export KGO_KTAP=${KGO_BIN%/*}/selftests/ktap_helpers.sh
limit=${TIMEOUT:-$(sed -n 's/^timeout=//p' settings)}

bail_out()
{
	echo "Bail out! $*"
	exit 1
}

# Usage: select_programs [NAME]...
select_programs()
{
	local name found

	shopt -s nullglob
	sources=(*_test.c *_test32.c *_test.sh modules/*/)
	(($#)) && sources=()
	for name; do
		found=("$name"{,_test}.[c] "$name"{,_test}.s[h] "$name"_test32.[c])
		[[ -d modules/${name%%/*} ]] && found+=("modules/$name")
		((${#found[@]})) || bail_out "no test is called $name"
		sources+=("${found[@]}")
	done
}

# Usage: run_program SOURCE
run_program()
{
	local program wrapper pid

	case $1 in
	modules/*)
		program=(modules/run.sh "${1#modules/}")
		wrapper=modules/${program[1]%%/*}/wrap.sh
		[[ ! -e $wrapper ]] || program=("$wrapper" "${program[@]}")
		;;
	*.sh) program=("./$1") ;;
	*) program=("${KGO_BIN%/*}/selftests/${1%.c}") ;;
	esac

	# Not a pipe, which a process that the test left behind would hold open.
	: >"$output"
	"${program[@]}" </dev/null >>"$output" 2>&1 &
	pid=$!
	if ! timeout "$limit" tail -s 0.1 --pid=$pid -c +1 -f "$output" | sed -u 's/^/  /' ||
		kill -0 $pid 2>/dev/null; then
		echo l >/proc/sysrq-trigger
		echo w >/proc/sysrq-trigger
		kill -KILL $pid
		echo "BUG: $1 hung" >/dev/kmsg
		bail_out "$1 still ran after $limit seconds"
	fi
	wait $pid
}

# A program may print no KTAP at all, but one that starts must finish.
check_plan()
{
	awk '/^1\.\.[0-9]/ { planned = substr($1, 4) }
	     /^(not )?ok / { ran++ }
	     /^not ok / { failed++ }
	     END {
		if (planned + 0 != ran + 0)
			print "ran " ran + 0 " of " planned + 0 " planned cases"
		else if (failed)
			print failed " of " ran " cases failed"
	     }' "$output"
}

# Usage: check_log MARK
check_log()
{
	local log

	log=$(dmesg)
	[[ $log == *"$1"* ]] || echo "the kernel log overflowed"
	awk -v mark="$1" 'index($0, mark) { on = 1 } on' <<<"$log" | awk -f check-log.awk
}

IFS=, read -ra names <<<"${TESTS-}"
select_programs "${names[@]}"
sources=("${sources[@]:${DONE-0}}")

output=$(mktemp)
trap 'rm -f "$output"' EXIT

echo "KTAP version 1"
echo "1..${#sources[@]}"
[[ ! -d /sys/module/kgo ]] || rmmod kgo || bail_out "an older kgo is in use"
insmod "$KGO_MODULES/kgo.ko" || bail_out "kgo.ko does not load"

number=0 failed=0
for source in "${sources[@]}"; do
	name=${source%.*}
	name=${name%/}
	mark="kgo-test: run $name ($$.$((++number)))"
	echo "$mark" >/dev/kmsg
	echo "  # Subtest: $name"

	run_program "$source"
	status=$?
	vm/await-unused.sh
	problems=$(
		((status == 0 || status == 4)) || echo "exit status $status"
		check_plan
		check_log "$mark"
		[[ -d /sys/module/kgo ]] || echo "left kgo unloaded"
	)

	if [[ $problems ]]; then
		echo "# ${problems//$'\n'/$'\n'# }"
		echo "not ok $number $name"
		failed=1
		[[ -d /sys/module/kgo ]] || insmod "$KGO_MODULES/kgo.ko"
	elif ((status == 4)); then
		echo "ok $number $name # SKIP"
	else
		echo "ok $number $name"
	fi
done
exit $failed
