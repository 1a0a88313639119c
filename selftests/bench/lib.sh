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
# Print "LABEL CASE KIND PROCS SIZE COUNT..." for what $CASES and $SIZES ask for in that unit.
plan()
{
	local name kind all_procs sizes counts procs size sized label

	while read -r name kind all_procs sizes counts; do
		for size in ${sizes//,/ }; do
			sized=$name
			[[ $size == "${sizes%%,*}" ]] || sized+=/$size
			for procs in ${all_procs//,/ }; do
				label=$sized
				((procs == 1)) || label+=-${procs}p
				if [[ $sized == "$name" || ${SIZES-} == all ]]; then
					selected "${CASES-}" "$name" "$sized" "$label" || continue
				else
					selected "${CASES:-none}" "$sized" "$label" || continue
				fi
				case $1:$kind:$procs in
				bytes:memory:*) ;;
				bytes:* | *:memory:* | insn:*:[!1]) continue ;;
				esac
				echo "$label $name $kind $procs $size $counts"
			done
		done
	done < <(table cases)
}
