#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Usage: dkms-symvers.sh save | link | unlink RELEASE ARCH [INSTALL_TREE]
#
# Client modules are built against kgo's Module.symvers, which DKMS would throw away.
# Keep it, and offer it where "make install" does. DKMS runs this in "build" or
# "source", in its own directory for this version of kgo.

set -eu

version_dir=$(cd .. && pwd)
link=${4-}/$2/updates/kgo.symvers

case $1 in
save)
	cp Module.symvers "$version_dir/$2/$3/module/kgo.symvers"
	;;
link)
	ln -sf "${version_dir%/*}/kernel-$2-$3/module/kgo.symvers" "$link"
	;;
unlink)
	# It dangles unless another version of kgo is the installed one.
	if [ -L "$link" ] && [ ! -e "$link" ]; then
		rm "$link"
		rmdir --ignore-fail-on-non-empty "${link%/*}"
	fi
	;;
esac
