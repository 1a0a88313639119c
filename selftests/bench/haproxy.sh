#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: haproxy.sh --to HOST:PORT --listen HOST:PORT

set -eu

config=${TMPDIR-/tmp}/kgo-bench-haproxy.cfg
cat >"$config" <<EOF
global
	maxconn 1000
listen proxy
	mode tcp
	timeout connect 10s
	timeout client 100s
	timeout server 100s
	bind $4
	server target $2
EOF
exec /usr/sbin/haproxy -db -f "$config"
