#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A wrong element type for a channel does not compile.

# shellcheck source=/dev/null
. "$KGO_KTAP"

log=$KGO_MODULES/obj/selftests/modules/wrong_types.log
mapfile -t marks < <(sed -n '/refused: /{=;s/.*refused: \([a-z_]*\).*/\1/p}' \
	modules/wrong_types.c | paste -d ' ' - -)

is_refused()
{
	grep -q "wrong_types.c:$1:[0-9]*: error: " "$log"
}

the_rest_is_accepted()
{
	local lines=("${marks[@]% *}")

	! grep -E ': (error|warning): ' "$log" |
		grep -vE "wrong_types.c:($(IFS='|'; echo "${lines[*]}")):"
}

ktap_print_header
ktap_set_plan $((${#marks[@]} + 1))
for mark in "${marks[@]}"; do
	ktap_test_result "${mark#* }" is_refused "${mark% *}"
done
ktap_test_result the_rest_is_accepted the_rest_is_accepted
ktap_finished
