#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Check that a fault in a goroutine fails "make vm", and is traced to its source.
# Most cases end their guest, so each boots its own. $TESTS selects some.

set -u
. "$(dirname "$0")/lib.sh"
cd "$top" || exit

log=$(mktemp)
trap 'rm -f "$log"' EXIT
source=selftests/vm/faults/kgo_faults.c
run=/sys/module/kgo_faults/parameters/run

# Usage: boot COMMAND [MAKE ARGUMENT]...
boot()
{
	make vm MOD="${source%/*}" CMD="$1" "${@:2}" </dev/null >"$log" 2>&1
}

# Usage: shows REGEX...
shows()
{
	local regex

	for regex; do
		grep -qE "$regex" "$log" || { echo "# not shown: $regex"; return 1; }
	done
}

# Usage: place_of TEXT
place_of()
{
	printf '%s:%s\\b' "$source" "$(grep -nF "$1" "$source" | cut -d: -f1)"
}

# Frames that the unwinder only guesses at start with a question mark.
dump_stack_shows_the_frames()
{
	boot "echo dump >$run && dmesg" &&
		shows '\]  fault_dump\+' '\]  park_then_commit\+' '\]  kgo_g_main\+'
}

warning_fails_the_run()
{
	! boot "echo warn >$run" && shows '^kgo: kernel report: WARNING: .* on purpose'
}

oops_is_traced_to_its_lines()
{
	! boot "echo oops >$run" &&
		shows '^kgo: kernel report: ' "RIP: .*fault_oops.* $(place_of '*nowhere, 1')" \
			"\]  park_then_commit\+.* $(place_of 'fault->commit()')"
}

# The world can stop only if the dead thread's P has been taken from it.
runtime_outlives_an_oops()
{
	! boot "echo 0 >/proc/sys/kernel/panic_on_oops
		echo oops >$run &
		until dmesg | grep -q 'end trace'; do sleep 1; done
		sleep 1; cat /proc/kgo/goroutines
		echo 1 >/sys/module/kgo/parameters/maxprocs && echo survived" CPUS=2 &&
		shows '^kgo: kernel report: ' '^survived'
}

overflow_hits_the_guard_page()
{
	! boot "echo overflow >$run" &&
		shows '^kgo: kernel report: BUG: TASK stack guard page was hit' '\]  recurse'
}

stall_fails_the_run()
{
	! boot "echo 3 >/proc/sys/kernel/watchdog_thresh; echo stall >$run" &&
		shows '^kgo: kernel report: .*soft lockup' '(\]  |RIP: .*)fault_stall\+'
}

hang_fails_the_run()
{
	! boot 'sleep 600' TIMEOUT=30 && shows '^kgo: the guest hung' 'Kernel panic'
}

use_after_free_and_leak_fail_the_run()
{
	! boot "echo use-after-free >$run; echo leak >$run" &&
		shows '^kgo: kernel report: BUG: KASAN: slab-use-after-free' \
			"$(place_of 'READ_ONCE(*stale)')" \
			'^kgo: kernel report: unreferenced object' "$(place_of 'kzalloc(100')"
}

data_race_fails_the_run()
{
	! boot "echo race >$run" CPUS=2 &&
		shows '^kgo: kernel report: BUG: KCSAN: data-race in .*count_unguarded'
}

# The debug kernel is slow to boot, so it gets only what is particular to it.
if [[ ${TESTS-} ]]; then
	IFS=, read -ra cases <<<"$TESTS"
elif [[ $KERNEL == debug ]]; then
	cases=(oops_is_traced_to_its_lines use_after_free_and_leak_fail_the_run)
elif [[ $KERNEL == kcsan ]]; then
	cases=(data_race_fails_the_run)
else
	cases=(dump_stack_shows_the_frames warning_fails_the_run oops_is_traced_to_its_lines
		runtime_outlives_an_oops overflow_hits_the_guard_page stall_fails_the_run
		hang_fails_the_run)
fi

run_cases "$log" "${cases[@]}"
