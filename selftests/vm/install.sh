#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: install.sh KDIR
# "make test-install": install into a folder, build against nothing but that, and run
# the results in a guest. Prints KTAP.

# shellcheck disable=SC2317,SC2046,SC2016
set -u -o pipefail
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/install-lib.sh"

kdir=$1
release=$(<"${kdir%/build}/release")
root=$top/build/test-install
prefix=$root/usr
where=(PREFIX="$prefix" MODDIR="$root/lib/modules/$release/updates" UDEVDIR="$root/etc")
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
unset MAKEFLAGS MAKELEVEL

# "/" for DESTDIR changes no path, and keeps depmod and ldconfig off this machine.
run_make()
{
	make -sC "$top" KDIR="$kdir" DESTDIR=/ "${where[@]}" "$@"
}

installing_writes_nothing_in_the_build()
{
	touch start && run_make install &&
		! find "$top"/build/{bin,lib,obj,"$release"} -newer start | grep ''
}

a_static_cxx_program_builds()
{
	cat >app.cc <<-EOF
	#include <kgo.h>
	int main()
	{
		struct kgo *kgo;

		return kgo_open(&kgo, nullptr) || kgo_call(kgo, kgo_op_sleep(1000));
	}
	EOF
	g++ -static -o app app.cc $(pkg-config --static --cflags --libs libkgo)
}

the_module_builds()
{
	build_module "$kdir" "$root/lib/modules/$release/updates/kgo.symvers"
}

all_of_them_run()
{
	"$vm/run.sh" --kernel "$KERNEL" --no-kgo -- bash -exc '
		. "$2/install-lib.sh"
		export LD_LIBRARY_PATH=$1/usr/lib
		depmod -b "$1" 2>/dev/null
		modprobe -d "$1" kgo
		./app
		"$1/usr/bin/kgoctl" stat
		the_program_runs
		the_bpf_server_runs
		the_module_runs' - "$root" "$vm"
}

bash_completes_kgoctl()
{
	# shellcheck source=/dev/null
	. "$prefix/share/bash-completion/completions/kgoctl"
	COMP_WORDS=(kgoctl d) COMP_CWORD=1
	_kgoctl "$prefix/bin/kgoctl" d kgoctl && [[ ${COMPREPLY[*]} == dump ]] || return
	COMP_WORDS=(kgoctl trace --o) COMP_CWORD=2
	_kgoctl "$prefix/bin/kgoctl" --o trace && [[ ${COMPREPLY[*]} == --output ]]
}

uninstalling_leaves_no_file()
{
	run_make uninstall &&
		! find "$prefix" "$root/etc" "$root/lib" ! -type d ! -name 'modules.*' | grep ''
}

# The rules fail if a file that is installed is in no package.
the_packages_build()
{
	make -sC "$top" deb build="${root#"$top"/}" &&
		dpkg-deb --contents "$root"/deb/kgo-dkms_*.deb | grep '/usr/src/kgo-[0-9.]*/dkms.conf'
}

cases=(installing_writes_nothing_in_the_build the_program_builds a_static_cxx_program_builds
	the_bpf_server_builds the_module_builds all_of_them_run bash_completes_kgoctl
	uninstalling_leaves_no_file)
! on_debian || cases+=(the_packages_build)

rm -rf "$root"
for name in module ring bpf; do
	"$top/selftests/tutorial/extract.sh" $name "$root/work/$name"
done
cd "$root/work" || exit
run_cases '' "${cases[@]}"
