#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: stress.sh [OPTION OF run.sh]...
# Run the comma-separated $STAGES of kgo-stress, or all, for $DURATION seconds from $SEED.

set -eu
. "$(dirname "$0")/lib.sh"

duration=${DURATION:-300} seed=${SEED:-$SRANDOM}
[[ $duration =~ ^[0-9]+$ ]] || die "DURATION is a number of seconds, not '$duration'"
[[ $seed =~ ^[0-9]+$ ]] || die "SEED is a number, not '$seed'"
IFS=, read -ra stages <<<"${STAGES-}"

disk=$(mktemp --tmpdir kgo-disk.XXXXXX)
trap 'rm -f "$disk"' EXIT
truncate -s 64M "$disk"

# After a fault of QEMU's, start again.
for _ in 1 2 3; do
	status=0
	"$vm/run.sh" "$@" --cpus "${CPUS:-2}" --disk "$disk" --timeout $((10#$duration + 900)) -- \
		kgo-stress "$duration" "$seed" "${stages[@]}" || status=$?
	((status == 123)) || break
done
exit "$status"
