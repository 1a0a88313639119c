#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: coverage.sh BUILD-DIRECTORY
# Print the line coverage of kmod, over the guests that have run since kgo.ko was built
# there, and list the lines that none reached in BUILD-DIRECTORY/uncovered.

set -eu -o pipefail
. "$(dirname "$0")/lib.sh"

out=$(realpath "$1")
shopt -s nullglob
runs=("$out"/gcov/*.tar)
((${#runs[@]})) || die "no guest has recorded coverage: run 'make test KERNEL=debug COVERAGE=1' first"

for run in "${runs[@]}"; do
	tar -xf "$run" -C "$out/obj"
	tar -tf "$run" | grep gcda | (cd "$out/obj" && xargs gcov --json-format --stdout)
done | jq -r '.files[] | (.file | sub(".*/obj/(\\./)?"; "") | select(startswith("kmod/"))) as $file |
	.lines[] | "\($file) \(.line_number) \(.count)"' |
	awk -v list="sort -t: -k1,1 -k2n >$out/uncovered" '
	{ reached[$1 ":" $2] += $3 > 0 }
	END {
		for (line in reached) {
			split(line, path, "/")
			layer = path[3] ? "kmod/" path[2] : "kmod/*.[ch]"
			lines[layer]++
			hits[layer] += reached[line] > 0
			all_lines++
			all_hits += reached[line] > 0
			if (!reached[line])
				print line | list
		}
		row = "%-14s %5d of %5d lines, %5.1f%%\n"
		for (layer in lines)
			printf row, layer, hits[layer], lines[layer],
			       100 * hits[layer] / lines[layer] | "sort"
		close("sort")
		printf row, "in all", all_hits, all_lines, 100 * all_hits / all_lines
	}'
