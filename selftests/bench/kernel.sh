#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: kernel.sh [CASE IMPL PROCS WARMUP COUNT SIZE]
# The driver for the rows in kgo_bench.ko.

set -eu
dir=/sys/kernel/debug/kgo_bench

(($#)) || exec cat $dir/rows

exec 3<>$dir/run
echo "$*" >&3
exec cat <&3
