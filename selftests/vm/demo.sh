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
show_echo
show_million
