# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2120
#
# For scripts that test servers. Each function called test_* is a case.

# shellcheck source=/dev/null
. "$KGO_KTAP"

PATH=$KGO_BIN:$PATH
tmp=$(mktemp -d)
trap 'stop_all; rm -rf "$tmp"' EXIT

# Usage: start NAME COMMAND...
# Sets pid, and port once the server has said where it listens.
start()
{
	local log=$tmp/$1.log line

	: >"$log"
	"${@:2}" 2>"$log" &
	pid=$!
	until read -r line <"$log" && [[ $line =~ listening\ on\ .*:([0-9]+) ]]; do
		kill -0 $pid 2>/dev/null || { tail -n 20 "$log"; return 1; }
		sleep 0.05
	done
	port=${BASH_REMATCH[1]}
}

stop_all()
{
	local job

	for job in $(jobs -p); do
		kill -KILL "$job"
		wait "$job"
	done 2>/dev/null
}

# Usage: connect [HOST]
# Sets fd.
connect()
{
	exec {fd}<>"/dev/tcp/${1-127.0.0.1}/$port"
}

# Not a timeout, for which read's status is above 128.
is_closed()
{
	read -r -t 60 -u "$fd" _ 2>/dev/null
	(($? == 1))
}

# Usage: fails_with STATUS TEXT COMMAND...
fails_with()
{
	local output

	output=$("${@:3}" 2>&1)
	[[ $? == "$1" && $output == *"$2"* ]] || { echo "# $output"; false; }
}

# Usage: same ACTUAL EXPECTED
same()
{
	[[ $1 == "$2" ]] || { printf '# got %q\n# not %q\n' "${1:0:1000}" "${2:0:1000}"; false; }
}

# Send the standard input to the server, half-close, and print what comes back.
exchange()
{
	socat -t 60 - "tcp:127.0.0.1:$port,nodelay$*"
}

# Copy the standard input a byte at a time, slowly enough for each to be a segment.
dribble()
{
	local LC_ALL=C byte

	while IFS= read -rN 1 byte; do
		printf %s "$byte"
		read -rt 0.002 _ <>"$tmp/never"
	done
}
mkfifo "$tmp/never"

# Usage: require_bpf COMMAND...
# Start the server. Skip the script if it says why this kernel cannot run it, or else fail.
require_bpf()
{
	start probe "$@" >/dev/null && return
	ktap_print_header
	grep -q 'BPF goroutines need' "$tmp/probe.log" ||
		ktap_exit_fail_msg "$1 did not start: $(tail -n 20 "$tmp/probe.log")"
	ktap_skip_all "$(head -n 1 "$tmp/probe.log")"
	exit "$KSFT_SKIP"
}

# Usage: skip REASON; return
skip()
{
	why=$1
	return "$KSFT_SKIP"
}

# Usage: run_tests [CLEAN_UP]
# The servers that a case started are stopped after it, unless another command is given.
run_tests()
{
	local name tests why

	mapfile -t tests < <(compgen -A function test_)
	ktap_print_header
	ktap_set_plan ${#tests[@]}
	for name in "${tests[@]}"; do
		why=''
		if "$name"; then
			ktap_test_pass "${name#test_}"
		elif [[ $why ]]; then
			ktap_test_skip "${name#test_} ($why)"
		else
			ktap_test_fail "${name#test_}"
		fi
		"${1-stop_all}"
	done
	ktap_finished
}
