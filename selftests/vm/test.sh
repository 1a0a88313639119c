#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: test.sh [OPTION OF run.sh]...
# Run the selftests in one guest for each CPU count in $CPUS.

set -eu -o pipefail
. "$(dirname "$0")/lib.sh"

counts="1 2 8"
# arm64's spinlocks queue even in a guest, and crawl while their waiters lack a host CPU.
[[ $KERNEL != arm64 ]] || (($(nproc) >= 8)) || counts="1 2"
limit=$(sed -n 's/^timeout=//p' "$top/selftests/settings")
! grep -qx CONFIG_KASAN=y "$("$vm/kernel.sh" "$KERNEL")/build/.config" ||
	counts=2 limit=$((4 * limit))
limit=${TIMEOUT:-$limit}

disk=$(mktemp --tmpdir kgo-disk.XXXXXX)
log=$(mktemp)
trap 'rm -f "$disk" "$log"' EXIT

# Usage: boot CPUS [OPTION OF run.sh]...
boot()
{
	echo "# Guest: kernel $KERNEL, $1 CPUs"
	truncate -s 0 "$disk"
	truncate -s 64M "$disk"

	# The runner times each program, so longer silence means a dead kernel.
	status=0
	"$vm/run.sh" "${@:2}" --cpus "$1" --disk "$disk" --no-kgo \
		--timeout 0 --silence $((limit + 30)) -- \
		env TESTS="${TESTS-}" TIMEOUT="$limit" DONE="$(grep -cE '^(not )?ok ' "$log")" \
		"$top/selftests/run.sh" | tee -a "$log" || status=$?
}

for cpus in ${CPUS:-$counts}; do
	: >"$log"
	# After a fault of QEMU's, go on from the program that it cut short.
	for _ in 1 2 3; do
		boot "$cpus" "$@"
		((status == 123)) || break
	done
	! grep -q '^not ok ' "$log" || failed=1

	# Status 1 is the runner's, for failures that it has printed.
	((status <= 1)) || printf '\nnot ok - guest\n'
	((status == 0)) || failed=1
done
exit "${failed-0}"
