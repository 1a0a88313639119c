#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: http-load.sh HOST:PORT COUNT CASE SIZE

set -eu -o pipefail
. "$(dirname "$0")/lib.sh"

report=$(wrk -t 1 -c 64 -d 100 --timeout 100 -s "$bench/http/count.lua" "http://$1/" -- "$2")
[[ $report == *'result '* ]] || die "wrk failed: $report"
echo "${report##*result }"
