# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Shared by the scripts that run on the host.

vm=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=${vm%/selftests/vm}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/kgo

# Debian keeps modprobe and depmod off an ordinary user's path.
PATH=$PATH:/usr/sbin:/sbin

say()
{
	echo "kgo: $*" >&2
}

die()
{
	say "$@"
	exit 1
}

# Usage: run_cases LOG FUNCTION...
# Print KTAP. After a failure, show what the case printed, and then the end of LOG if it is set.
run_cases()
{
	local number=0 name output

	echo "KTAP version 1"
	echo "1..$(($# - 1))"
	for name in "${@:2}"; do
		if output=$("$name" 2>&1); then
			echo "ok $((++number)) $name"
		else
			{ echo "$output"; [[ ! $1 ]] || tail -n 150 "$1"; } | sed 's/^\(# \)\?/# /'
			echo "not ok $((++number)) $name"
		fi
	done
}

# Usage: is_arm64 KDIR
is_arm64()
{
	grep -qsx CONFIG_ARM64=y "$1/.config"
}

on_debian()
{
	grep -qx ID=debian /etc/os-release
}
