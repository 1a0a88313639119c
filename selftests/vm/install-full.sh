#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: install-full.sh KDIR
# "make test-install FULL=1": gather what a Debian machine would download, and boot a
# guest for each way of installing in $TESTS, where install-guest.sh takes over.

set -eu -o pipefail
. "$(dirname "$0")/lib.sh"
unset MAKEFLAGS MAKELEVEL

kernel=${1%/build}
stage=$top/build/test-install-full
IFS=, read -ra ways <<<"${TESTS:-packages,clone}"

gather()
{
	local name

	"$vm/setup.sh" install-full
	make -sC "$top" deb
	rm -rf "$stage"
	mkdir -p "$stage/debs"
	cd "$stage"

	cp "$top"/build/deb/*.deb debs
	rm -f debs/*-dbgsym_*
	apt-get -q -o APT::Sandbox::User="$(id -un)" download dkms udev
	git clone -q --bare --no-hardlinks "$top" kgo.git
	# The compiler opens each header for every file, which is slow over 9p.
	(cd "$kernel" && tar -cf "$stage/headers.tar" usr/src usr/lib/linux-kbuild-*)
	cp "$vm"/{lib,install-lib,install-guest}.sh .
	for name in module ring bpf; do
		"$top/selftests/tutorial/extract.sh" $name $name
	done
}

for way in "${ways[@]}"; do
	[[ $way == packages || $way == clone ]] || die "TESTS takes packages and clone, not '$way'"
done
[[ -d $kernel/usr/src ]] || die "this needs one of Debian's kernels"
gather >&2

for way in "${ways[@]}"; do
	echo "# Guest: installing from the $way"
	# shellcheck disable=SC2016 # the guest's shell expands these
	"$vm/run.sh" --kernel "${KERNEL:-6.12}" --no-kgo --cpus "${CPUS:-2}" --memory 3G \
		--timeout "${TIMEOUT:-7200}" -- \
		bash -c 'cp -r . /tmp/work && cd /tmp/work && exec ./install-guest.sh "$@"' \
		- "$way" "$top" "$kernel"
done
