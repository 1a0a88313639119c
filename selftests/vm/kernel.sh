#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: kernel.sh 6.12 | 6.1 | arm64 | debug | kcsan | host | /BUILT/TREE | source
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
. "$vm/cache.sh"

# The kernel's build must not inherit variables from a make that called us.
unset MAKEFLAGS MAKELEVEL MFLAGS

# Usage: depends PATTERN PACKAGE...
depends()
{
	apt-cache "${apt[@]}" depends "${@:2}" | sed -n 's/^ *Depends: //p' | grep -E "$1" | sort -u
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

# Usage: make_stock SERIES ARCHITECTURE
make_stock()
{
	local release common kbuild host_apt=("${apt[@]}")

	[[ $2 == amd64 ]] || use_arm64_packages
	# The release moves with every update, so ask the meta-packages.
	release=$(depends "^linux-image-${1/./\\.}\\." "linux-image-$1-$2" "linux-image-$2") ||
		die "apt knows no Linux $1; is 'apt-get update' due?"
	release=${release#linux-image-}
	common=$(depends '^linux-headers-' "linux-headers-$release")
	kbuild=$(depends '^linux-kbuild-' "linux-headers-$release")

	mkdir -p usr/lib
	ln -s usr/lib lib
	download "linux-image-$release" "linux-headers-$release" "$common"
	# These are programs for the host to run.
	apt=("${host_apt[@]}")
	download "$kbuild"
	rm -rf apt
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

# Usage: make_tree TREE IMAGE
# Only links, so that the tree is left as it is and nothing large is copied.
make_tree()
{
	local release modules lacking

	lacking=$(grep -o '^CONFIG_[^=]*' "$vm/guest.config" |
		grep -vxFf <(sed -n 's/=[ym]$//p' "$1/.config")) &&
		die "to boot as a guest, $1 needs these of $vm/guest.config:" $'\n'"$lacking"

	release=$(<"$1/include/config/kernel.release")
	modules=$PWD/lib/modules/$release
	mkdir -p "$modules/kernel"
	sed "s,^,$1/,; s/\.k\?o$/.ko/" "$1/modules.order" | xargs -rd '\n' ln -st "$modules/kernel"
	cp "$1"/modules.{order,builtin,builtin.modinfo} "$modules"
	depmod -b . "$release"
	ln -s "$1" build
	ln -s "$2" image
	echo "$release" >release
}

case ${1-} in
source)
	entry source make_source
	;;
6.12 | 6.1)
	on_debian || exec "$0" host
	entry "$1" make_stock "$1" amd64
	;;
arm64)
	entry arm64 make_stock 6.12 arm64
	;;
debug | kcsan)
	source=$("$0" source)
	entry "$1-$(<"$source/release")-$(options_of "$1" | sha256sum | cut -c-12)" \
		make_checked "$1" "$source"
	;;
host)
	entry "host-$(uname -r)" make_host
	;;
/*)
	image=$1/arch/x86/boot/bzImage
	! is_arm64 "$1" || image=$1/arch/arm64/boot/Image
	[[ -e $image && -e $1/modules.order && -e $1/Module.symvers ]] ||
		die "$1 has no kernel image and modules to boot: run 'make' there"
	# Each build of the tree is another entry, which "make clean" removes.
	cache=$top/build/trees
	entry "$(stat -c '%n %y' "$image" "$1/modules.order" | sha256sum | cut -c-12)" \
		make_tree "$1" "$image"
	;;
*)
	die "no kernel '${1-}': choose 6.12, 6.1, arm64, debug, kcsan or host"
	;;
esac
