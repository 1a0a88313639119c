#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: root.sh KDIR
#
# For an arm64 kernel, print the cache directory that is its guest's root and the cross
# compiler's sysroot, making it first if need be. Other guests run the host's programs.

set -eu -o pipefail
. "$(dirname "$0")/lib.sh"
. "$vm/cache.sh"

# No package's scripts can run here, so the few things that matter of them are done by hand.
make_root()
{
	local dir link all

	use_arm64_packages
	mapfile -t all < <(apt-get "${apt[@]}" install -s --no-install-recommends "$@" |
		awk '$1 == "Inst" { print $2 }')
	((${#all[@]})) || die "apt cannot find these for arm64: $*"
	for dir in bin sbin lib; do
		mkdir -p usr/$dir
		ln -s usr/$dir $dir
	done
	download "${all[@]}"
	rm -r apt usr/share/{doc,locale,man}

	# The linker would follow an absolute link out of the sysroot.
	find usr/lib -type l -lname '/*' | while read -r link; do
		ln -sfnr ".$(readlink "$link")" "$link"
	done
	ln -s mawk usr/bin/awk
	cp usr/share/base-passwd/passwd.master etc/passwd
	cp usr/share/base-passwd/group.master etc/group
	echo "127.0.0.1 localhost" >etc/hosts
}

is_arm64 "$1" || exit 0
"$vm/setup.sh" arm64
mapfile -t packages < <(awk '$1 == "arm64-root" { print $2 }' "$vm/packages")
entry "arm64-root-$(sha256sum <<<"${packages[*]}" | cut -c-12)" make_root "${packages[@]}"
