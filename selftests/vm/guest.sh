# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154 source=/dev/null
#
# Process 1 on the guest's real root: run the command, then report its
# status on the console. Busybox serves this script, because it starts far
# faster than the host's programs do over 9p.

PATH=/run/bin
. /run/kgo-vm/settings

log()
{
	echo "<2>kgo-vm: $*" >/dev/kmsg
}

# The module list is in the reverse order of loading, so users come first.
unload_modules()
{
	grep '(.*O.*)$' /proc/modules | grep -v '^kgo_steady ' | while read -r module _; do
		log "$module text at $(cat "/sys/module/$module/sections/.text" 2>/dev/null)"
		# A BPF program holds kgo for a grace period after its last use.
		rmmod "$module" 2>/dev/null || { sleep 5 && rmmod "$module"; } || exit
	done
}

find_leaks()
{
	kill -KILL -1 2>/dev/null
	sleep 1
	unload_modules || return

	# A leak is reported once it is five seconds old and unchanged between scans.
	echo scan >$kmemleak || return
	sleep 5
	echo scan >$kmemleak
	head -n 200 $kmemleak | while IFS= read -r line; do
		echo "$line" >/dev/kmsg
	done
}

# For "make coverage". The files have no size, so tar cannot read them in place.
save_coverage()
(
	cd "/sys/kernel/debug/gcov$modules_dir/obj" 2>/dev/null || exit 0
	find kmod -name '*.gcda' | while read -r file; do
		mkdir -p "/run/gcov/${file%/*}"
		cat "$file" >"/run/gcov/$file"
	done
	mkdir -p "$modules_dir/gcov"
	tar -C /run/gcov -cf "$modules_dir/gcov/$(cat /proc/sys/kernel/random/boot_id).tar" kmod
)

run()
{
	while read -r module; do
		insmod "$module" || return
	done </run/kgo-vm/modules

	log running the command
	if [ -n "$interactive" ]; then
		setsid -c /bin/bash /run/kgo-vm/command.sh <>/dev/hvc0 >&0 2>&0
	else
		/bin/bash /run/kgo-vm/command.sh </dev/null
	fi
}

exec >/dev/hvc0 2>/dev/hvc1
[ -n "$interactive" ] || stty -opost <&1
stty -opost <&2
echo 8 >/proc/sys/kernel/printk
log started

run
status=$?

kmemleak=/sys/kernel/debug/kmemleak
if [ -e $kmemleak ] && ! find_leaks; then
	log "could not check for leaks"
	status=1
fi

save_coverage
sync
log "exit $status"
reboot -f
