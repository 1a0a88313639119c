#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: decode.sh OBJECT... <LOG
# Copy a kernel log, adding file and line to the frames that lie in those
# objects (vmlinux or modules) that have debug information.

set -eu
. "$(dirname "$0")/lib.sh"

declare -A objects	# module name or "vmlinux" -> file
declare -A symbols	# "module symbol" -> lines of "size section address"
declare -A texts	# module name -> address of its .text
declare -A queries	# "module section" -> addresses
declare -A places	# "module section address" -> source lines
wanted=()		# log line -> key in places

mapfile -t log

for file; do
	readelf -S "$file" 2>/dev/null | grep -qF .debug_line || continue
	module=$(basename "$file" .ko | tr - _)
	objects[$module]=$file
	while read -r address section size symbol; do
		symbols[$module $symbol]+="0x$size $section 0x$address"$'\n'
	done < <(objdump -t "$file" | awk '/ F / { print $1, $(NF - 2), $(NF - 1), $NF }' |
		grep -wFf <(printf '%s\n' "${log[@]}" | grep -oP '[\w.]+(?=\+0x)'))
done

# Usage: want LINE MODULE SECTION ADDRESS
want()
{
	local address=$4

	# A return address may belong to the line after the call.
	[[ ${log[$1]} == *RIP:* || ${log[$1]} == *WARNING:* ]] || address=$((address - 1))
	printf -v address '0x%016x' "$address"
	wanted[$1]="$2 $3 $address"
	queries[$2 $3]+=" $address"
}

# Usage: want_frame LINE MODULE SYMBOL OFFSET SIZE
# Static functions may share a name. The kernel's size includes padding, so
# take the largest one that fits.
want_frame()
{
	local size section address best=0

	while read -r size section address; do
		((size > best && size <= $5)) || continue
		best=$size
		want "$1" "$2" "$section" $((address + $4))
	done <<<"${symbols[$2 $3]-}"
}

# Usage: want_unloaded LINE ADDRESS
# Leaks are reported after their module has gone, and its symbols with it.
want_unloaded()
{
	local module nearest='' offset least

	for module in "${!texts[@]}"; do
		offset=$(($2 - ${texts[$module]}))
		((offset > 0 && offset < ${least-offset + 1})) && nearest=$module least=$offset
	done
	[[ -z $nearest || -z ${objects[$nearest]-} ]] || want "$1" "$nearest" .text "$least"
}

frame='([[:alnum:]_.]+)\+(0x[0-9a-f]+)/(0x[0-9a-f]+)( \[([[:alnum:]_]+))?'
for i in "${!log[@]}"; do
	if [[ ${log[i]} =~ $frame ]]; then
		want_frame "$i" "${BASH_REMATCH[5]:-vmlinux}" "${BASH_REMATCH[@]:1:3}"
	elif [[ ${log[i]} =~ kgo-vm:\ (.*)\ text\ at\ (0x.*) ]]; then
		texts[${BASH_REMATCH[1]}]=$((BASH_REMATCH[2]))
	elif [[ ${log[i]} =~ \ (0xffffffff[0-9a-f]{8})$ ]]; then
		want_unloaded "$i" $((BASH_REMATCH[1]))
	fi
done

for query in "${!queries[@]}"; do
	read -r module section <<<"$query"
	options=(-e "${objects[$module]}")
	[[ $module == vmlinux ]] || options+=(-j "$section")
	while read -r line _; do
		if [[ $line == 0x* ]]; then
			key="$query $line"
			places[$key]=''
		elif [[ $line != \?* ]]; then
			line=${line#"$cache"/*/build/}
			line=${line#"$cache"/*/usr/src/*/}
			places[$key]+=" ${line#"$top"/}"
		fi
	done < <(addr2line -ai "${options[@]}" <<<"${queries[$query]// /$'\n'}")
done

for i in "${!log[@]}"; do
	echo "${log[i]}${places[${wanted[i]-none}]-}"
done
