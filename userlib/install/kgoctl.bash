# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Completion for kgoctl, whose help lists the commands and options.

_kgoctl()
{
	local word=$2 previous=$3 commands choices given

	commands=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
	choices=$commands
	for given in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ $given != -- ]] || return
		! grep -qxFe "$given" <<<"$commands" || choices=''
	done

	case $previous in
	-p | --pid)	choices=$(awk '$1 == "pid:" && $2 { print $2 }' /proc/kgo/runtimes) ;;
	-r | --runtime)	choices=$(awk '$1 == "runtime:" { print $2 }' /proc/kgo/runtimes) ;;
	*)		[[ $word != -* ]] || choices=$("$1" --help | grep -oe '--[a-z]\+') ;;
	esac 2>/dev/null
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _kgoctl kgoctl
