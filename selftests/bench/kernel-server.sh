#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: kernel-server.sh --listen HOST:PORT
# The server in kgo_bench.ko, working for this process until a signal ends it.

echo "$2" >/sys/kernel/debug/kgo_bench/echo
