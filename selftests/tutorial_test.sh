#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The servers of the three tutorials, which the Makefiles build from those pages.

. common/servers.sh

programs=${KGO_KTAP%/*}/tutorial

# Usage: serve PORT PROGRAM [ARGUMENT]...
serve()
{
	port=$1
	"$programs/$2" "${@:3}" >"$tmp/output" &
	until (connect) 2>/dev/null; do
		kill -0 $! || return
		sleep 0.05
	done
}

echoes_100_kib()
{
	head -c 100K /dev/urandom >"$tmp/data"
	# shellcheck disable=SC2094 # both only read it
	exchange <"$tmp/data" | cmp - "$tmp/data"
}

clean_up()
{
	stop_all
	[[ ! -d /sys/module/tickets ]] || rmmod tickets
}

test_module_counts_across_connections()
{
	port=7001
	insmod "$KGO_MODULES/tutorial/tickets.ko" &&
		same "$(printf 'tea\ncake\n' | exchange)" $'1: tea\n2: cake' &&
		same "$(echo soup | exchange)" '3: soup'
}

test_module_unloads_with_a_client_connected()
{
	port=7001
	insmod "$KGO_MODULES/tutorial/tickets.ko" && connect && echo tea >&"$fd" &&
		read -r -t 60 -u "$fd" _ && rmmod tickets && is_closed
}

test_ring_server_reports_what_it_echoed()
{
	serve 7002 ring/meter && echoes_100_kib && grep -qx '102400 bytes: done' "$tmp/output"
}

# Usage: needs_bpf || return
needs_bpf()
{
	[[ ! $no_bpf ]] || skip "$no_bpf"
}

test_bpf_echo_returns_what_it_is_sent()
{
	needs_bpf || return
	serve 7000 bpf/hello && echoes_100_kib
}

test_bpf_adder_answers_as_the_page_shows()
{
	needs_bpf || return
	serve 7000 bpf/hello adder &&
		same "$(printf 'add 40\nADD 2\nsubtract 1\n' | exchange)" \
			$'40\n42\nwhat is subtract?'
}

# The example says so if this kernel has no BPF goroutines.
start probe kgo-httpd --listen 127.0.0.1:0 >/dev/null
no_bpf=$(grep -m 1 -o 'BPF goroutines need.*' "$tmp/probe.log")
stop_all

run_tests clean_up
