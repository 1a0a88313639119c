#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: setup.sh PURPOSE...
# Install whatever is missing of the tools that "packages" lists for them.

set -eu
. "$(dirname "$0")/lib.sh"

missing=()
while read -r purpose package proof; do
	[[ -n $purpose && " $* " == *" $purpose "* ]] || continue
	[[ $proof == /* && -e $proof ]] || command -v "$proof" >/dev/null ||
		missing+=("$package")
done <"$vm/packages"
((${#missing[@]})) || exit 0

on_debian || die "please install (these are Debian's names): ${missing[*]}"

say "installing ${missing[*]}"
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600)
((EUID == 0)) || apt=(sudo "${apt[@]}")

# An unrelated repository may be down. If ours is, the install says so.
"${apt[@]}" update >&2 || true
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
