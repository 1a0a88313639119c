#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: server.sh [CASE IMPL PROCS WARMUP COUNT SIZE]
#
# The driver for the rows in "servers". With UNIT=insn it reports the CPU time
# of the server's cgroup; otherwise, the wall time that the load saw.

set -eu
. "$(dirname "$0")/lib.sh"

port=7878
cgroup=/sys/fs/cgroup/kgo-bench

if (($# == 0)); then
	bpf_rows=$(bench-bpf)
	table servers | while read -r names impl _; do
		for name in ${names//,/ }; do
			[[ $impl == kgo-bpf && ! $bpf_rows ]] || echo "$name $impl"
		done
	done
	exit
fi

read -r _ _ load server < <(table servers | grep -E "^(\\S*,)?$1(,\\S*)?\\s+$2\\s") ||
	die "no row for $1 by $2"
name=$1 procs=$3 warmup=$4 count=$5 size=$6
# Every connection makes enough requests to outweigh its own cost.
[[ $name != echo ]] || ((warmup >= size)) || warmup=$size count=$((9 * size))

# Servers size themselves by their affinity. The load has the next CPU, if any.
server_cpus=0-$((procs - 1))
load_cpu=$((procs % $(nproc)))

# Usage: listening [PORT]
listening()
{
	grep -qE ":$(printf %04X "${1-$port}") 0+:0000 0A" /proc/net/tcp
}

stop_server()
{
	kill "$pid" || true
	wait "$pid" || true
	# The kernel may release an io_uring's files after its owner has gone.
	while listening; do
		sleep 0.1
	done
	rmdir $cgroup
	[[ ! ${target-} ]] || { kill "$target" && wait "$target"; }
}

start_server()
{
	! listening || die "port $port is in use"
	mkdir -p $cgroup
	(
		echo 0 >$cgroup/cgroup.procs
		# shellcheck disable=SC2086 # a command and its arguments
		exec taskset -c $server_cpus $server --listen 127.0.0.1:$port >&2
	) &
	pid=$!
	trap stop_server EXIT

	until listening; do
		kill -0 "$pid" || die "$server did not start"
		sleep 0.1
	done
}

cpu_time()
{
	local usec

	read -r _ usec <$cgroup/cpu.stat
	echo $((usec * 1000))
}

# Usage: run_load COUNT
# Sets wall and cpu, in nanoseconds, and requests.
run_load()
{
	local before reply

	before=$(cpu_time)
	reply=$(taskset -c $load_cpu "$load" 127.0.0.1:$port "$1" "$name" "$size")
	read -r wall requests <<<"$reply"
	sleep 0.1	# for the server to close its connections
	cpu=$(($(cpu_time) - before))
}

# They last until this script ends.
open_idle_connections()
{
	coproc idle { bench-echo-idle 127.0.0.1:$port 50000; }
	read -r _ <&"${idle[0]}" || die "could not open the idle connections"
}

# What a proxy passes requests to, beside the load and outside the measured cgroup.
start_target()
{
	taskset -c $load_cpu nginx.sh --listen 127.0.0.1:$((port + 1)) >&2 &
	target=$!
	until listening $((port + 1)); do
		kill -0 "$target" || die "nginx did not start"
		sleep 0.1
	done
}

# A runtime holds no more files than its owner may.
ulimit -n 65536
start_server
[[ $1 != proxy ]] || start_target
[[ $1 != *-idle ]] || open_idle_connections
run_load "$warmup"
if [[ ${UNIT-} == insn && $name != *-p99 ]]; then
	# Subtracting a short run leaves out the cost of connecting and closing.
	run_load "$warmup"
	short_cpu=$cpu short_requests=$requests
	run_load $((warmup + count))
	# That holds only in a steady state, where the difference is close to the mean.
	((2 * (cpu - short_cpu) / (requests - short_requests) > cpu / requests)) ||
		die "$1 by $2 is not steady: $short_cpu ns for $short_requests, $cpu for $requests"
	echo $((cpu - short_cpu)) $((requests - short_requests))
else
	run_load "$count"
	echo "$wall $requests"
fi
