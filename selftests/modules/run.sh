#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: run.sh SUITE[/PREFIX]
# Run a suite's kernel tests, or those whose names start with PREFIX, and print KTAP.

set -u
# shellcheck source=/dev/null
. "$KGO_KTAP"

suite=${1%%/*}
prefix=${1#"$suite"}

# Usage: run_case FILE
run_case()
{
	local name=${1##*/} line verdict=fail

	while IFS= read -r line; do
		case $line in
		'#'*) echo "$line" ;;
		*) verdict=$line ;;
		esac
	done <"$1"

	case $verdict in
	pass*) ktap_test_pass "$name" ;;
	skip*) ktap_test_skip "$name (${verdict#skip })" ;;
	*) ktap_test_fail "$name" ;;
	esac
}

ktap_print_header
insmod "$KGO_MODULES/kgo_test.ko" || ktap_exit_fail_msg "kgo_test.ko does not load"
trap 'rmmod kgo_test' EXIT

cases=(/sys/kernel/debug/kgo_test/"$suite/${prefix#/}"*)
[[ -e ${cases[0]} ]] || ktap_exit_fail_msg "no case is called $1"

ktap_set_plan ${#cases[@]}
for file in "${cases[@]}"; do
	run_case "$file"
done
ktap_finished
