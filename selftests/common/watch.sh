# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the tests that watch the scheduler. The workloads are in modules/kgo_scenes.c.

# shellcheck source=/dev/null
. "$KGO_KTAP"

PATH=$KGO_BIN:$PATH
scenes=$KGO_MODULES/kgo_scenes.ko
tmp=$(mktemp -d)
chmod 755 "$tmp"
trap 'end_scenes; rm -rf "$tmp"' EXIT

end_scenes()
{
	[[ ! -d /sys/module/kgo_scenes ]] || rmmod kgo_scenes
}

# Usage: play SCENE[,SCENE]... [PARAMETER=VALUE]...
play()
{
	end_scenes && insmod "$scenes" scene="$1" "${@:2}"
}

# Usage: runtime_of NAME
runtime_of()
{
	awk -v name="$1" '$1 == "runtime:" { id = $2 } $1 == "name:" && $2 == name { print id }' \
		/proc/kgo/runtimes
}

# Usage: counter RUNTIME KEY
counter()
{
	awk -v id="$1" -v key="$2:" '$1 == "runtime:" { on = $2 == id } on && $1 == key { print $2 }' \
		/proc/kgo/runtimes
}

# Usage: fails_with FILE
fails_with()
{
	head -n 60 "$1" | cut -c -400 | sed 's/^/# /'
	return 1
}

# Usage: has FILE EXTENDED-REGEX...
has()
{
	local pattern

	for pattern in "${@:2}"; do
		grep -Eq -- "$pattern" "$1" && continue
		ktap_print_msg "no line matches $pattern"
		fails_with "$1"
		return
	done
}

# Usage: holds FILE JQ-FILTER [JQ-OPTION]...
# The filter gets an array of the file's JSON values.
holds()
{
	jq --slurp --exit-status "${@:3}" "$2" "$1" >/dev/null || fails_with "$1"
}

# Usage: eventually COMMAND...
eventually()
{
	local limit=$((SECONDS + 60))

	until "$@" >/dev/null; do
		((SECONDS < limit)) || { "$@"; return; }
		sleep 0.1
	done
}

# Usage: run_cases FUNCTION...
# A function that returns KSFT_SKIP has set "why".
run_cases()
{
	local name why

	ktap_print_header
	ktap_set_plan $#
	for name; do
		$name
		case $? in
		0) ktap_test_pass "$name" ;;
		"$KSFT_SKIP") ktap_test_skip "$name ($why)" ;;
		*) ktap_test_fail "$name" ;;
		esac
	done
	ktap_finished
}

# Usage: skip REASON; return
skip()
{
	why=$1
	return "$KSFT_SKIP"
}

# Usage: needs_cpus N || return
needs_cpus()
{
	(($(nproc) >= $1)) || skip "too few CPUs"
}

# For slow cases that the number of CPUs makes no difference to.
needs_two_cpus()
{
	(($(nproc --all) == 2)) || skip "runs on 2 CPUs only"
}
