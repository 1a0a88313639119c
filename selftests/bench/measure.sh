#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: measure.sh UNIT ROUNDS
#
# Measure on this kernel. Prints a "machine" line that describes it, then
# "sample LABEL IMPL UNIT AMOUNT OPS" for each run. Takes CASES, SIZES, IMPLS and
# SCALE from the environment.

set -eu -o pipefail
. "$(dirname "$0")/lib.sh"

export UNIT=$1
rounds=$2
release=$(uname -r)
drivers=("$bench/kernel.sh" bench-user bench-bpf "$bench/server.sh" bench-go)
declare -A rows		# by case: lines of "IMPL DRIVER"
loaded=()

# When instructions are counted, the clock leaps while the guest waits for the host's files.
[[ $UNIT == insn ]] && limit=0 || limit=600

clean_up()
{
	rm -r "$bin"
	for module in "${loaded[@]}"; do
		"$vm/await-unused.sh"
		rmmod "$module"
	done
}

describe_machine()
{
	local how="not emulated" scale=20

	if grep -q 'QEMU TCG' /proc/cpuinfo; then
		how=emulated scale=1
	fi
	: "${SCALE:=$scale}"
	echo "machine $UNIT: Linux $release, $(nproc) CPU(s), $how"
}

load_modules()
{
	local dir=$top/build/$release module

	for module in kgo kgo_bench; do
		[[ ! -e /sys/module/$module ]] || continue
		insmod "$dir/$module.ko"
		loaded=("$module" "${loaded[@]}")
	done
}

# The disk of the read cases, whose requests complete in a timer interrupt.
add_disk()
{
	[[ ! -e /sys/module/null_blk ]] || die "null_blk is already loaded"
	modprobe null_blk gb=1 irqmode=2 completion_nsec=10000
	loaded=(null_blk "${loaded[@]}")
}

find_rows()
{
	local driver list name impl

	for driver in "${drivers[@]}"; do
		list=$("$driver")
		while read -r name impl; do
			selected "${IMPLS-}" "$impl" || continue
			rows[$name]+="$impl $driver"$'\n'
		done <<<"$list"
	done
}

# Usage: measure_case LABEL CASE KIND PROCS SIZE COUNT [IMPL=COUNT | IMPL<=SIZE]...
measure_case()
{
	local label=$1 name=${2%-cold} kind=$3 procs=$4 size=$5 impl driver own count warmup result

	while read -r impl driver && [[ $impl ]]; do
		count=$6
		for own in "${@:7}"; do
			[[ $own != "$impl"=* ]] || count=${own#*=}
			[[ $own != "$impl<="* ]] || ((size <= ${own#*=})) || continue 2
		done
		[[ $kind != cost ]] || count=$((count * SCALE))
		# Warm pools would hide the memory that is being counted.
		[[ $kind == memory || $kind == cold ]] && warmup=0 || warmup=$((count / 4))

		result=$(timeout "$limit" "$driver" "$name" "$impl" "$procs" $warmup "$count" \
			"$size" </dev/null) || die "$label by $impl failed"
		echo "sample $label $impl $UNIT $result"
	done <<<"${rows[$name]-}"
}

# A page fault served by the host would stall a run, so use local copies.
bin=$(mktemp -d)
trap clean_up EXIT
cp "$top"/build/bin/bench-* "$bin"
PATH=$bin:$top/build/bin:$bench:$PATH

describe_machine
load_modules
find_rows
mapfile -t cases < <(plan "$UNIT")
[[ ${cases[*]} != *read-* ]] || add_disk

# Rounds are outermost, so that a slow spell of the machine falls on every row.
for ((round = 0; round < rounds; round++)); do
	for line in "${cases[@]}"; do
		# shellcheck disable=SC2086 # one argument a field
		measure_case $line
	done
done
