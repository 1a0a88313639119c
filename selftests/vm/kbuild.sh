#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: kbuild.sh KDIR SOURCE OUTPUT [MAKE ARGUMENT]...
# Build the modules in SOURCE, and leave them and Module.symvers in OUTPUT.
#
# Before Linux 6.13, kbuild writes an external module's objects beside its
# sources. So it gets a tree of links, whose name is kept out of messages
# and debug information.

set -eu -o pipefail

kdir=$1
src=$(realpath "$2")
mkdir -p "$3/obj"
out=$(realpath "$3")
obj=$out/obj
shift 3

find "$obj" -xtype l -delete
(cd "$src" && find . \( -name '.?*' -o -path ./build \) -prune -o ! -name '*.mod.c' \
	\( -name '*.[chS]' -o -name 'Kbuild*' -o -name 'Makefile*' \) -print0) |
	while IFS= read -rd '' file; do
		[[ -L $obj/$file ]] && continue
		mkdir -p "$obj/${file%/*}"
		ln -s "$src/$file" "$obj/$file"
	done

# A source file is shown relative to the caller's directory where it is below it.
shown=$src/
shown=${shown#"$PWD"/}
map="-fdebug-prefix-map=$obj=$src -fmacro-prefix-map=$obj/=$shown"
make -C "$kdir" M="$obj" KCFLAGS="$map ${KCFLAGS-}" KAFLAGS="$map" "$@" modules 2>&1 |
	while IFS= read -r line; do
		echo "${line//"$obj/"/$shown}"
	done

rm -f "$out"/*.ko
sed 's/\.k\?o$/.ko/' "$obj/modules.order" | (cd "$obj" && xargs -rd '\n' cp -t "$out")
cp "$obj/Module.symvers" "$out"
