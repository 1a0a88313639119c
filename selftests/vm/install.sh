#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: install.sh KDIR
# "make test-install": install into a folder, build against nothing but that, and run
# the results in a guest. Prints KTAP.

# shellcheck disable=SC2317,SC2046,SC2016
set -u -o pipefail
. "$(dirname "$0")/lib.sh"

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

installs()
{
	run_make install && readelf -d "$prefix/lib/libkgo.so" | grep 'SONAME.*libkgo\.so\.1'
}

c_and_cxx_programs_build()
{
	cat >app.c <<-EOF
	#include <kgo.h>
	int main(void)
	{
		struct kgo *kgo;

		return kgo_open(&kgo, NULL) || kgo_call(kgo, kgo_op_sleep(1000));
	}
	EOF
	gcc -o shared app.c $(pkg-config --cflags --libs libkgo) -Wl,-rpath,"$prefix/lib" &&
		g++ -static -o static -x c++ app.c $(pkg-config --static --cflags --libs libkgo)
}

a_bpf_server_builds()
{
	awk -v dir=. -f "$top/selftests/bpf/listings.awk" "$top/Documentation/bpf-tutorial.rst" &&
		printf 'KGO_PROGRAMS = hello\ninclude %s\n' \
			"$(pkg-config --variable=makefile libkgo)" >Makefile && make -s
}

a_module_builds()
{
	mkdir module && cp "$top/kmod/samples/kgo_echo.c" module &&
		echo 'obj-m += kgo_echo.o' >module/Kbuild &&
		make -sC "$kdir" M="$PWD/module" \
			KCPPFLAGS="-I$(pkg-config --variable=kernel_includedir libkgo)" \
			KBUILD_EXTRA_SYMBOLS="$root/lib/modules/$release/updates/kgo.symvers"
}

all_of_them_run()
{
	"$vm/run.sh" --kernel "$KERNEL" --no-kgo -- bash -exc '
		depmod -b "$1" 2>/dev/null
		modprobe -d "$1" kgo
		./shared
		./static
		"$1/usr/bin/kgoctl" stat
		insmod module/kgo_echo.ko listen=127.0.0.1:7001
		./hello &
		for port in 7000 7001; do
			echo ping | socat -t 30 - tcp:127.0.0.1:$port,retry=300,interval=0.1 | grep ping
		done' - "$root"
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
	run_make uninstall && ! find "$prefix" "$root/etc" "$root"/lib/modules/*/updates ! -type d | grep ''
}

cases=(installs c_and_cxx_programs_build a_bpf_server_builds a_module_builds all_of_them_run
	bash_completes_kgoctl uninstalling_leaves_no_file)

rm -rf "$root"
mkdir -p "$root/work"
cd "$root/work" || exit
run_cases '' "${cases[@]}"
