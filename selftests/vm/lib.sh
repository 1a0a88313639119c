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

on_debian()
{
	grep -qx ID=debian /etc/os-release
}
