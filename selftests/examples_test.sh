#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# kgo-echo and kgo-proxy, as people use them.

. common/servers.sh

head -c 2M /dev/urandom >"$tmp/data"

answers()
{
	local reply

	echo hello >&"$fd" && read -r -t 60 -u "$fd" reply && [[ $reply == hello ]]
}

# socat half-closes at the end of its input, and waits for the server to close.
returns_bulk()
{
	# shellcheck disable=SC2094 # both only read it
	socat -t 60 - tcp:127.0.0.1:"$port" <"$tmp/data" | cmp - "$tmp/data"
}

start_echo()
{
	start echo kgo-echo --listen "${1-127.0.0.1:0}"
}

start_proxy()
{
	start proxy kgo-proxy --listen 127.0.0.1:0 --to "127.0.0.1:$port" "$@"
}

test_echo_honours_half_close()
{
	start_echo && returns_bulk
}

test_echo_takes_addresses_as_people_type_them()
{
	start_echo localhost:0 && connect && answers &&
		start_echo '[::1]:0' && connect ::1 && answers &&
		start_echo :0 && connect && answers && connect ::1 && answers
}

test_echo_explains_bad_arguments()
{
	local address

	for address in 7 127.0.0.1 127.0.0.1: 127.0.0.1:65536 :-1 ::1:7 '[::1:7'; do
		fails_with 2 HOST:PORT kgo-echo --listen "$address" || return
	done
	fails_with 2 Usage kgo-echo && fails_with 0 Usage kgo-echo --help &&
		start_echo && fails_with 1 'already in use' kgo-echo --listen "127.0.0.1:$port"
}

test_echo_frees_its_port_when_killed()
{
	start_echo && connect && answers || return
	stop_all
	is_closed && start_echo "127.0.0.1:$port"
}

# It says where it listens before it serves, so only an answer shows that it has begun.
test_echo_survives_a_stop()
{
	start_echo && connect && answers && kill -STOP $pid && connect && answers &&
		kill -CONT $pid && sleep 0.2 && answers
}

test_proxy_passes_half_closes_both_ways()
{
	start_echo && start_proxy && returns_bulk
}

test_proxy_tries_each_address()
{
	start_echo && start proxy kgo-proxy --listen localhost:0 --to ":$port" && connect && answers
}

test_proxy_outlasts_a_missing_target()
{
	local target target_pid proxy

	start_echo || return
	target=$port target_pid=$pid
	# While the target has its port, or the proxy could be given that one and dial itself.
	start_proxy || return
	{ kill -KILL "$target_pid"; wait "$target_pid"; } 2>/dev/null
	connect && is_closed || return
	proxy=$port
	start_echo "127.0.0.1:$target" && port=$proxy && connect && answers
}

test_proxy_drains_on_sigterm()
{
	start_echo && start_proxy && connect && answers && kill $pid || return
	while (connect) 2>/dev/null; do
		sleep 0.05
	done
	answers && kill -0 $pid || return
	exec {fd}>&-
	wait $pid
}

test_proxy_cuts_off_at_the_drain_timeout()
{
	start_echo && start_proxy --drain-timeout 0.1 && connect && answers && kill $pid &&
		wait $pid && is_closed && grep -q 'cut off' "$tmp/proxy.log"
}

test_proxy_needs_no_privilege()
{
	local mode status

	start_echo || return
	mode=$(stat -c %a /dev/kgo)
	chmod 666 /dev/kgo
	install -m 755 "$KGO_BIN/kgo-proxy" "$tmp" && chmod 755 "$tmp"
	start proxy setpriv --reuid 65534 "$tmp/kgo-proxy" --listen 127.0.0.1:0 --to "127.0.0.1:$port"
	status=$?
	chmod "$mode" /dev/kgo
	((status == 0)) && connect && answers
}

test_million_counts_its_goroutines()
{
	[[ $(kgo-million 5000 | awk 'NR > 2 { runs += $3 } END { print (runs >= 5000) }') == 1 ]]
}

test_a_missing_module_is_explained()
{
	local status

	rmmod kgo || return
	fails_with 1 'modprobe kgo' kgo-echo --listen 127.0.0.1:0
	status=$?
	insmod "$KGO_MODULES/kgo.ko" && return $status
}

run_tests
