#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The sample server module, with socat as its client.

# shellcheck source=/dev/null
. "$KGO_KTAP"

address=127.0.0.1:7007
data=$(mktemp)
trap 'rm -f "$data"; [[ ! -d /sys/module/kgo_echo ]] || rmmod kgo_echo' EXIT

load()
{
	insmod "$KGO_MODULES/kgo_echo.ko" listen="$1"
}

# socat half-closes at the end of its input, and waits for the server to close.
client()
{
	socat -t 60 - tcp:$address
}

refuses_bad_address()
{
	! load nonsense 2>/dev/null
}

echoes_line()
{
	[[ $(client <<<hello) == hello ]]
}

echoes_bulk()
{
	head -c 4M /dev/urandom >"$data"
	# shellcheck disable=SC2094 # both only read it
	client <"$data" | cmp - "$data"
}

serves_clients_at_once()
{
	local fd fds=() reply

	for _ in {1..100}; do
		exec {fd}<>/dev/tcp/${address/:/\/} || return
		fds+=("$fd")
		echo "to $fd" >&"$fd"
	done
	for fd in "${fds[@]}"; do
		read -r -u "$fd" reply && [[ $reply == "to $fd" ]] || return
		exec {fd}>&-
	done
}

unloading_closes_everything()
{
	local fd

	exec {fd}<>/dev/tcp/${address/:/\/} || return
	echo hello >&"$fd"
	read -r -u "$fd" _ && rmmod kgo_echo || return
	! read -r -u "$fd" _ && ! client </dev/null 2>/dev/null
}

ktap_print_header
ktap_set_plan 5
ktap_test_result refuses_bad_address refuses_bad_address
load $address || ktap_exit_fail_msg "kgo_echo.ko does not load"
for name in echoes_line echoes_bulk serves_clients_at_once unloading_closes_everything; do
	ktap_test_result $name $name
done
ktap_finished
