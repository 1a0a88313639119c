#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: go.sh ARGUMENT...
#
# Run the newest Go at hand, fetching one if need be: $GO, else conda-forge's
# where micromamba is installed, else the one on the path, else Debian's.

set -eu
. "$(dirname "$0")/lib.sh"

conda=$cache/go

if [[ -z ${GO-} && ! -x $conda/bin/go ]] && command -v micromamba >/dev/null; then
	say "installing Go from conda-forge"
	micromamba create -q -y -p "$conda" -c conda-forge go-nocgo >&2 ||
		say "that failed; falling back on the system's Go"
fi

if [[ -z ${GO-} && -x $conda/bin/go ]]; then
	GO=$conda/bin/go
elif [[ -z ${GO-} ]]; then
	"$vm/setup.sh" go
	GO=go
fi

CGO_ENABLED=0 exec "$GO" "$@"
