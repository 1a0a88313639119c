#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Print the steal attempts and wake-ups per thousand operations, as the Ps and the work double.
# Run it as: make vm CPUS=16 CMD=selftests/bench/scaling.sh

set -eu
. "$(dirname "$0")/lib.sh"

dir=/sys/kernel/debug/kgo_bench
insmod "$KGO_MODULES/kgo_bench.ko"

printf '%-12s %4s %10s %10s\n' case Ps steals wake-ups
while read -r _ name _ _ size count _; do
	for ((procs = 2; procs <= $(nproc); procs *= 2)); do
		read -r _ ops < <("$bench/kernel.sh" "$name" kgo-c $procs 0 $((procs * count)) "$size")
		printf '%-12s %4d %10d %10d\n' "$name" $procs \
			$((1000 * $(<$dir/steal_tries) / ops)) $((1000 * $(<$dir/wakeups) / ops))
	done
done < <(CASES=spawn,yield,independent,pingpong,skynet,mpmc,select4,mutex plan insn)
