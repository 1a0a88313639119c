#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: extract.sh module | ring | bpf DIRECTORY
# Make DIRECTORY afresh, with the listings of that tutorial. A listing is a code block
# whose name starts with the tutorial's and then a file's, as in "bpf/hello.c".

set -eu

rm -rf "$2"
mkdir -p "$2"
awk -v dir="$2" '
	/^[^ ]/		{ file = "" }
	$1 == ":name:"	{ split($2, name, /[\/,]/); file = name[2]; next }
	file		{ print substr($0, 4) >>(dir "/" file) }
' "$(dirname "$0")/../../Documentation/$1-tutorial.rst"
