#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: deb.sh VERSION DIRECTORY
# "make deb": build the Debian packages in DIRECTORY, from a copy of the source that
# has debian/ at its top, where dpkg wants it.

set -eu -o pipefail
unset MAKEFLAGS MAKELEVEL MFLAGS

version=$1
tree=$2/kgo-$version
name=${DEBFULLNAME:-$(git config user.name 2>/dev/null || echo 'The kgo project')}
email=${DEBEMAIL:-$(git config user.email 2>/dev/null || echo "$(id -un)@localhost")}
# As for dch, DEBEMAIL may hold the name too.
[[ $email == *'<'* ]] && maintainer=$email || maintainer="$name <$email>"
time=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}

rm -rf "$2"
mkdir -p "$tree"
cp -r Makefile Kbuild README.md Documentation kmod uapi userlib selftests "$tree"
cp -r userlib/install/debian "$tree"
cat LICENSE.MIT >>"$tree/debian/copyright"
cd "$tree"

control=$(<debian/control)
echo "${control/@MAINTAINER@/"$maintainer"}" >debian/control
cat >debian/changelog <<EOF
kgo ($version) unstable; urgency=medium

  * Built from the source tree by "make deb".

 -- $maintainer  $(date -Rud "@$time")
EOF

dpkg-buildpackage --build=binary --no-sign --no-pre-clean
