#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: kv-load.sh HOST:PORT COUNT CASE SIZE
# Half of the requests are SET and half GET.

set -eu -o pipefail

each=$(($2 / 2))
[[ $3 == kv-pipelined ]] && depth=16 || depth=1
redis-benchmark -h "${1%:*}" -p "${1##*:}" -c 50 -P "$depth" -n $each -t set,get --csv 2>&1 |
	awk -F'"' -v each=$each '
		$2 == "SET" || $2 == "GET" { ns += each / $4 * 1e9; done += each }
		END { if (done != 2 * each) exit 1; printf "%.0f %d\n", ns, done }'
