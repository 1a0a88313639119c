#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Watching the runtime of a process: who may, and what its name can do.

# shellcheck disable=SC2016,SC2317
. common/watch.sh

alice=(setpriv --reuid=1000 --regid=1000 --clear-groups)
bob=(setpriv --reuid=1001 --regid=1001 --clear-groups)
name=$'é"\\\e[2J\n\xff\xe2\x80\xae'
shown='é"\x5c\x1b[2J\x0a\xff\xe2\x80\xae'

# The build directory may be where other users cannot go.
cp "$KGO_BIN/kgoctl" "$tmp" && cp "$KGO_BIN/kgo-echo" "$tmp/$name" || exit
PATH=$tmp:$PATH

mode=$(stat -c %a /dev/kgo)
chmod 666 /dev/kgo
"${alice[@]}" "$tmp/$name" --listen 127.0.0.1:0 2>"$tmp/log" &
pid=$!
trap 'kill -KILL $pid; wait $pid 2>/dev/null; chmod $mode /dev/kgo; rm -rf "$tmp"' EXIT
# It says where it listens before it has closed that descriptor, or spawned its acceptor.
eventually has "$tmp/log" 'listening on' &&
	eventually has /proc/kgo/goroutines ' reason=io-read ' || exit
id=$(awk '$1 == "runtime:" { print $2 }' "/proc/$pid"/fdinfo/*)

fdinfo_has_the_counters()
{
	"${alice[@]}" cat "/proc/$pid"/fdinfo/* >"$tmp/out" &&
		has "$tmp/out" $'^runtime:\t[0-9]+$' $'^goroutines:\t[1-9]' $'^runs:\t[0-9]' $'^p:\tindex=0 '
}

an_owner_sees_only_its_own()
{
	"${alice[@]}" kgoctl stat --json >"$tmp/out" &&
		holds "$tmp/out" "map([.runtime, .pid]) == [[$id, $pid]]" &&
		"${alice[@]}" cat /proc/kgo/goroutines >"$tmp/out" &&
		[[ $(grep ^runtime "$tmp/out") == "runtime $id" ]] &&
		[[ $("${alice[@]}" kgoctl maxprocs --pid $pid 1) == *procs=1 ]] &&
		! "${alice[@]}" sh -c "echo maxprocs $(runtime_of shared) 1 >/proc/kgo/runtimes" 2>/dev/null
}

waits_on_its_socket()
{
	"${alice[@]}" kgoctl dump --all --pid $pid >"$tmp/out" &&
		has "$tmp/out" '^goroutine [0-9]+ \[io-read on [0-9a-f]+ \(inode [0-9]+\)'
}

an_owner_dumps_with_symbols_and_no_addresses()
{
	eventually waits_on_its_socket && has "$tmp/out" '^	kgo_accept\+0x' &&
		! grep -E 'ffff[0-9a-f]{12}' "$tmp/out" &&
		grep -qw "$(sed -n 's/.*(inode \([0-9]*\)).*/\1/p' "$tmp/out" | head -n 1)" /proc/net/tcp
}

another_user_sees_and_changes_nothing()
{
	local command

	[[ -z $("${bob[@]}" cat /proc/kgo/runtimes /proc/kgo/goroutines) ]] || return
	for command in "kgoctl stat --pid $pid" "kgoctl dump -r $id" "kgoctl maxprocs --pid $pid 0" \
		"echo maxprocs $id 0 >/proc/kgo/runtimes" "echo measure $id >/proc/kgo/runtimes" \
		"echo $id >/proc/kgo/goroutines" "kgoctl log -d 0.1"; do
		! "${bob[@]}" sh -c "$command" 2>/dev/null || return
	done
	(($(counter "$id" procs) == 1))
}

it_is_the_opener_that_counts()
{
	[[ $("${bob[@]}" cat </proc/kgo/runtimes) == *shared* ]]
}

a_pid_namespace_hides_what_is_outside()
{
	unshare --pid --fork "${alice[@]}" cat /proc/kgo/runtimes >"$tmp/out" && [[ ! -s $tmp/out ]]
}

a_name_stays_text()
{
	{ kgoctl stat -p $pid && kgoctl dump -p $pid && kgoctl maxprocs -p $pid; } >"$tmp/out" &&
		(($(grep -cF "($shown, pid $pid)" "$tmp/out") == 3)) &&
		! LC_ALL=C grep -q $'[^[:print:]\t]' /proc/kgo/runtimes &&
		kgoctl stat --json -p $pid >"$tmp/out" &&
		holds "$tmp/out" '.[0].name == $shown' --arg shown "$shown"
}

run_cases fdinfo_has_the_counters an_owner_sees_only_its_own \
	an_owner_dumps_with_symbols_and_no_addresses another_user_sees_and_changes_nothing \
	it_is_the_opener_that_counts a_pid_namespace_hides_what_is_outside a_name_stays_text
