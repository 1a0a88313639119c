#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "make demo": boot a guest, in which this script runs again with --in-guest.

set -eu -o pipefail
. "$(dirname "$0")/lib.sh"

heading()
{
	printf '\n== %s\n' "$*"
}

show_echo()
{
	local address=127.0.0.1:7007 server

	heading "kgo-echo serves socat, from a goroutine in the kernel"
	kgo-echo --listen $address &
	server=$!
	echo "Hello from socat" | socat -t 30 - tcp:$address,retry=100,interval=0.1
	kill $server
	wait $server || true
}

show_httpd()
{
	local address=127.0.0.1:8080 server

	heading "kgo-httpd answers curl and wrk, from goroutines in C that run as BPF"
	kgo-httpd --listen $address &
	server=$!
	until curl -si http://$address/; do
		# It has said why, if this kernel has no BPF goroutines.
		kill -0 $server 2>/dev/null || return 0
		sleep 0.1
	done
	printf '\n\n'
	wrk -t 1 -c 64 -d 3 --timeout 30 http://$address/
	kill $server
	wait $server || true
}

show_million()
{
	heading "A process spawns a million goroutines, and the Ps share them"
	kgo-million
}

if [[ ${1-} != --in-guest ]]; then
	say "booting the guest"
	exec "$vm/run.sh" --kernel "${KERNEL:-6.12}" --cpus "${CPUS:-2}" -- "$vm/demo.sh" --in-guest
fi

PATH=$top/build/bin:$PATH
show_httpd
show_echo
show_million
