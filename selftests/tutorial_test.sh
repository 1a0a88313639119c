#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The server of Documentation/bpf-tutorial.rst, which the Makefile builds from that page.

. common/servers.sh

require_bpf kgo-httpd --listen 127.0.0.1:0
stop_all
port=7000

start_hello()
{
	"$KGO_BIN/../selftests/tutorial/hello" "$@" &
	until (connect) 2>/dev/null; do
		kill -0 $! || return
		sleep 0.05
	done
}

test_echo_returns_what_it_is_sent()
{
	head -c 100K /dev/urandom >"$tmp/data"
	# shellcheck disable=SC2094 # both only read it
	start_hello && exchange <"$tmp/data" | cmp - "$tmp/data"
}

test_adder_answers_as_the_page_shows()
{
	start_hello adder &&
		same "$(printf 'add 40\nADD 2\nsubtract 1\n' | exchange)" $'40\n42\nwhat is subtract?'
}

run_tests
