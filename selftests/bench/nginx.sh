#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: nginx.sh --listen HOST:PORT

set -eu

dir=${TMPDIR-/tmp}/kgo-bench-nginx
mkdir -p "$dir"
cat >"$dir/nginx.conf" <<EOF
daemon off;
pid nginx.pid;
worker_processes $(nproc);
events {}
http {
	access_log off;
	keepalive_requests 1000000000;
	server {
		listen $2;
		default_type text/plain;
		return 200 "Hello, World!";
	}
}
EOF
exec /usr/sbin/nginx -p "$dir" -c nginx.conf -e stderr
