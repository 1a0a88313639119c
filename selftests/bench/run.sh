#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The body of "make bench". Documentation/performance.rst lists its variables.

set -eu -o pipefail
. "$(dirname "$0")/lib.sh"

tsv=$top/build/bench.tsv
samples=$top/build/bench.samples

check_cases()
{
	local all=${CASES-} name

	for name in ${all//,/ }; do
		[[ $(CASES=$name plan ns; CASES=$name plan bytes) ]] ||
			die "no case '$name'; selftests/bench/cases lists them"
	done
}

# Usage: measure UNIT
measure()
{
	local guest=("$vm/run.sh" --kernel "${KERNEL:-6.12}" --timeout 0 --silence 900)
	local rounds=1

	# For a million of Go's goroutines.
	[[ ${SIZES-} != all && ${CASES-} != */* ]] || guest+=(--memory 6G)

	case $1 in
	insn)	guest+=(--icount) ;;
	# HAProxy is built to need the instruction.
	ns)	guest+=(--cx16) rounds=${ROUNDS:-5} ;;
	esac
	[[ ${GUEST-} != no ]] || guest=()

	say "measuring $1"
	"${guest[@]}" env CASES="${CASES-}" SIZES="${SIZES-}" IMPLS="${IMPLS-}" SCALE="${SCALE-}" \
		"$bench/measure.sh" "$1" "$rounds"
}

[[ ${GUEST-} == no ]] && units=(ns bytes) || units=(insn ns bytes)

check_cases
for unit in "${units[@]}"; do
	if selected "${UNITS-}" "$unit" && [[ $(plan "$unit") ]]; then
		measure "$unit"
	fi
done >"$samples"
grep -q '^sample ' "$samples" || die "CASES, IMPLS and UNITS leave nothing to measure"
awk -f "$bench/median.awk" "$samples" >"$tsv"

echo
sed -n 's/^machine //p' "$samples"
"$bench/go.sh" version
echo
awk -f "$bench/table.awk" "$tsv"
