#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: kernel.sh 6.12 | 6.1 | debug | kcsan | host | source
#
# Print the cache directory of a guest kernel, making it first if need be:
#
#   release		what "uname -r" prints in the guest
#   image		what QEMU boots
#   build/		the tree to build modules against
#   lib/modules/	the kernel's own modules
#
# "source" is the part of the kernel's source that the tests and lint use.

set -eu -o pipefail
. "$(dirname "$0")/lib.sh"

# The kernel's build must not inherit variables from a make that called us.
unset MAKEFLAGS MAKELEVEL MFLAGS

# Usage: download PACKAGE...
download()
{
	local deb

	say "downloading $*"
	apt-get -q -o APT::Sandbox::User="$(id -un)" download "$@"
	for deb in *.deb; do
		say "unpacking $deb"
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink
		rm "$deb"
	done
}

# Usage: depends PATTERN PACKAGE...
depends()
{
	apt-cache depends "${@:2}" | sed -n 's/^ *Depends: //p' | grep -E "$1" | sort -u
}

make_source()
{
	on_debian || die "set KSRC to a kernel source tree"
	download linux-source-6.12
	mv usr/src/linux-source-6.12.tar.xz linux.tar.xz
	rm -r usr
	say "unpacking kselftest and the kernel's scripts"
	tar -xf linux.tar.xz --strip-components=1 --wildcards --no-wildcards-match-slash \
		'*/Makefile' '*/scripts' '*/tools/testing/selftests/'{lib.mk,'kselftest*'}
	sed -nE 's/^(VERSION|PATCHLEVEL|SUBLEVEL) = //p' Makefile | paste -sd. >release
}

# Usage: make_stock SERIES
make_stock()
{
	local release parts

	# The release moves with every update, so ask the meta-packages.
	release=$(depends "^linux-image-${1/./\\.}\\." "linux-image-$1-amd64" linux-image-amd64) ||
		die "apt knows no Linux $1; is 'apt-get update' due?"
	release=${release#linux-image-}
	mapfile -t parts < <(depends '^linux-(kbuild|headers)-' "linux-headers-$release")

	mkdir -p usr/lib
	ln -s usr/lib lib
	download "linux-image-$release" "linux-headers-$release" "${parts[@]}"
	ln -s "usr/src/linux-headers-$release" build
	sed -i "s, /usr/src/, $PWD/usr/src/," build/Makefile
	depmod -b . "$release"
	cp "boot/vmlinuz-$release" image
	echo "$release" >release
}

# Usage: options_of debug | kcsan
# Those of kcsan.config take the place of the checkers in debug.config.
options_of()
{
	if [[ $1 == debug ]]; then
		cat "$vm/debug.config"
	else
		sed '/LOCALVERSION/d; /^# Checkers/,/^$/d' "$vm/debug.config"
		cat "$vm/kcsan.config"
	fi | grep -E '^(# )?CONFIG_'
}

# Usage: make_checked NAME SOURCE
make_checked()
{
	local lost line step=0

	"$vm/setup.sh" build debug
	say "building the $1 kernel, once; it takes about half a CPU hour"
	mkdir build
	tar -xf "$2/linux.tar.xz" -C build --strip-components=1
	make -sC build tinyconfig >/dev/null
	options_of "$1" >options
	(cd build && scripts/kconfig/merge_config.sh -m .config ../options >/dev/null)
	make -sC build olddefconfig
	lost=$(grep -vxFf build/.config options) && die "Kconfig dropped:" $'\n'"$lost"

	# KCSAN is to watch modules only, since the kernel has known races of its own.
	make -C build -j"$(nproc)" KCSAN_SANITIZE=n | while read -r line; do
		((++step % 100)) || say "step $step of about 2400: $line"
	done
	make -sC build KCSAN_SANITIZE=n INSTALL_MOD_PATH="$PWD" modules_install
	cp build/arch/x86/boot/bzImage image
	cp build/include/config/kernel.release release
	find build -name '*.o' ! -path 'build/scripts/*' ! -path 'build/tools/*' -delete
}

make_host()
{
	local release

	release=$(uname -r)
	[[ -e /lib/modules/$release/build ]] || die "please install the headers of Linux $release"
	ln -s "/lib/modules/$release/build" build
	ln -s /lib lib
	cp "/boot/vmlinuz-$release" image || cp "/lib/modules/$release/vmlinuz" image
	echo "$release" >release
}

# Usage: entry NAME FUNCTION [ARGUMENT]
#
# Kernel trees record their own path, so an entry is made in place and
# counts only once it is marked done.
entry()
{
	local dir=$cache/$1

	if [[ ! -e $dir/done ]]; then
		mkdir -p "$cache"
		exec 9>"$dir.lock"
		flock -n 9 || { say "waiting for another process to make $dir"; flock 9; }
	fi
	if [[ ! -e $dir/done ]]; then
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir"
		"${@:2}" >&2
		touch "done"
	fi
	echo "$dir"
}

case ${1-} in
source)
	entry source make_source
	;;
6.12 | 6.1)
	on_debian || exec "$0" host
	entry "$1" make_stock "$1"
	;;
debug | kcsan)
	source=$("$0" source)
	entry "$1-$(<"$source/release")-$(options_of "$1" | sha256sum | cut -c-12)" \
		make_checked "$1" "$source"
	;;
host)
	entry "host-$(uname -r)" make_host
	;;
*)
	die "no kernel '${1-}': choose 6.12, 6.1, debug, kcsan or host"
	;;
esac
