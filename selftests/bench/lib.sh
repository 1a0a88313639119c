# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034

bench=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
. "$bench/../vm/lib.sh"

# Usage: table NAME
table()
{
	grep '^[^#]' "$bench/$1"
}

# Usage: selected LIST NAME...
# Is one of the names in the comma-separated list? An empty list has them all.
selected()
{
	local name

	for name in "${@:2}"; do
		[[ -z $1 || ,$1, == *,"$name",* ]] && return
	done
	return 1
}

# Usage: plan UNIT
# Print "LABEL CASE KIND PROCS COUNT..." for what $CASES asks for in that unit.
plan()
{
	local name kind all_procs counts procs label

	while read -r name kind all_procs counts; do
		for procs in ${all_procs//,/ }; do
			label=$name
			((procs == 1)) || label+=-${procs}p
			selected "${CASES-}" "$name" "$label" || continue
			case $1:$kind:$procs in
			bytes:memory:* | ns:cost:* | ns:latency:* | insn:cost:1 | insn:latency:1)
				echo "$label $name $kind $procs $counts"
				;;
			esac
		done
	done < <(table cases)
}
