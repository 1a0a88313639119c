#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

set -eu -o pipefail
. "$(dirname "$0")/lib.sh"

usage()
{
	cat <<-EOF
	Usage: $0 [OPTION]... [--] [COMMAND [ARGUMENT]...]
	Run a command, or a shell, in a QEMU guest with kgo loaded.

	  --kernel NAME    6.12 (default), 6.1, arm64, debug, kcsan, host or /BUILT/TREE
	  --cpus N         virtual CPUs (2)
	  --memory SIZE    memory (2G)
	  --append ARGS    more kernel arguments
	  --icount         one CPU, on which a nanosecond is an instruction
	  --cx16           keep cmpxchg16b, even where QEMU can get it wrong
	  --disk FILE      attach a raw image, named by \$KGO_DISK
	  --output DIR     let the guest write to DIR, as it can to build/
	  --modules DIR    also load DIR/*.ko
	  --no-kgo         do not load kgo.ko
	  --timeout SECS   a longer command has hung (600; 0 for no limit)
	  --silence SECS   a command that is silent for longer has hung
	  --console FILE   keep the kernel's console in FILE
	  --gdb            wait for gdb before booting

	The status is the command's, 124 after a hang, 125 after a kernel report,
	or 123 after a known fault of QEMU's.
	EOF
}

name=6.12 cpus=2 memory=2G append='' timeout=600 silence=0
icount='' cx16='' disk='' gdb='' console='' load_kgo=1 interactive=''
outputs=("$top/build") modules=() arguments=("$@")

while [[ ${1-} == -* ]]; do
	case $1 in
	--kernel)	name=$2; shift ;;
	--cpus)		cpus=$2; shift ;;
	--memory)	memory=$2; shift ;;
	--append)	append+=" $2"; shift ;;
	--icount)	icount=1 ;;
	--cx16)		cx16=1 ;;
	--disk)		disk=$2; shift ;;
	--output)	outputs+=("$(realpath "$2")"); shift ;;
	--modules)	modules+=("$(realpath "$2")"/*.ko); shift ;;
	--no-kgo)	load_kgo='' ;;
	--timeout)	timeout=$2; shift ;;
	--silence)	silence=$2; shift ;;
	--console)	console=$2; shift ;;
	--gdb)		gdb=1 ;;
	--help)		usage; exit ;;
	--)		shift; break ;;
	*)		usage >&2; exit 2 ;;
	esac
	shift
done
(($#)) || { interactive=1; set -- bash -i; }
[[ -z $interactive$gdb ]] || timeout=0 silence=0

"$vm/setup.sh" build vm
kernel=$("$vm/kernel.sh" "$name")
release=$(<"$kernel/release")
arm64_root=$("$vm/root.sh" "$kernel/build")
export KGO_MODULES=$top/build/$release${COVERAGE:+-coverage}
export KGO_BIN=$top/build${arm64_root:+/arm64}/bin KGO_DISK=${disk:+/dev/vda}
if [[ $load_kgo ]]; then
	[[ -e $KGO_MODULES/kgo.ko ]] || die "no kgo.ko for $release: run 'make KERNEL=$name'"
	modules=("$KGO_MODULES/kgo.ko" "${modules[@]}")
fi

tmp=$(mktemp -d --tmpdir kgo-vm.XXXXXX)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$tmp"' EXIT
mkdir -p "${outputs[@]}"

# What the guest needs to mount the host's files, in load order.
copy_boot_modules()
{
	local n=10 file

	modprobe -C /dev/null -d "$kernel" -S "$release" --show-depends -a \
		virtio_pci virtio_console ${disk:+virtio_blk} 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r file; do
		zstd -qdcf "$file" >"modules/$n.ko"
		n=$((n + 1))
	done
}

# Usage: make_initramfs COMMAND...
make_initramfs()
(
	local cwd=$PWD module

	mkdir -p "$tmp"/root/{bin,modules,kgo-vm}
	cd "$tmp/root"
	cp "$(PATH=${arm64_root:+$arm64_root/bin:}$PATH command -v busybox)" bin
	cp "$vm/init" .
	cp "$vm/guest.sh" kgo-vm
	copy_boot_modules

	cd kgo-vm
	echo "kernel=${kernel@Q} release=$release interactive=$interactive" \
		"modules_dir=${KGO_MODULES@Q} root=${arm64_root@Q}" >settings
	printf '%s\n' "$top" "$cwd" "$kernel" "$(realpath "$kernel/build")" "${modules[@]%/*}" >needed
	printf '%s\n' "${outputs[@]}" >outputs
	for module in "${modules[@]}"; do echo "$module"; done >modules
	{
		PATH=$KGO_BIN:$PATH
		[[ $interactive ]] || TERM=dumb
		declare -p PATH HOME TERM "${!KGO_@}" | sed 's/^declare -[-x]/export/'
		echo "cd ${cwd@Q} && exec ${*@Q}"
	} >command.sh

	cd ..
	find . | cpio --quiet -o -H newc -R 0:0 >../initramfs
)

# A stall or an oops ends the run at once, with a backtrace of every CPU.
cmdline="loglevel=5 printk.devkmsg=on log_buf_len=4M nokaslr panic=-1 oops=panic
	panic_print=0x40 sysrq_always_enabled kasan_multi_shot cryptomgr.notests"
# QEMU can reuse a program's translated code only at the same address.
cmdline+=" norandmaps"
[[ $gdb ]] || cmdline+=" softlockup_panic=1 sysctl.kernel.panic_on_rcu_stall=1
	sysctl.kernel.hung_task_panic=1 sysctl.kernel.hung_task_timeout_secs=60"

choose_x86_machine()
{
	# Emulating "rep movsb" a byte at a time is slow, and so are five-level page tables.
	local emulated=max,erms=off,fsrm=off,la57=off

	qemu=(qemu-system-x86_64 -M "q35,sata=off,smbus=off")
	cmdline+=" console=ttyS0 unknown_nmi_panic no_timer_check tsc=reliable"
	if [[ $icount ]]; then
		cpu=(-accel tcg -cpu "$emulated" -icount "shift=0,sleep=off" -smp 1)
	elif grep -qwE 'vmx|svm' /proc/cpuinfo && [[ -w /dev/kvm ]]; then
		cpu=(-accel kvm -cpu host -smp "$cpus")
	else
		# Before version 8, cmpxchg16b can leave stray bits in the flags, such as the trap flag.
		[[ $cx16 || $(qemu-system-x86_64 --version) != *"version "[1-7].* ]] || emulated+=,cx16=off
		cpu=(-accel "tcg,thread=multi" -cpu "$emulated" -smp "$cpus")
		[[ ! -e $KGO_MODULES/kgo_steady.ko ]] || modules=("$KGO_MODULES/kgo_steady.ko" "${modules[@]}")
		# The guest reads the host's TSC. If it measured the rate itself while the
		# host was busy, its clock could run ten times too fast.
		cmdline+=$(awk '/^bogomips/ { printf " tsc_early_khz=%d", $3 * 500; exit }' /proc/cpuinfo)
	fi
}

choose_arm64_machine()
{
	# These are slow to emulate: the standard cipher for pointer authentication, long vectors
	# and five-level page tables.
	local emulated=max,pauth-impdef=on,sve=off,lpa2=off

	qemu=(qemu-system-aarch64 -M "virt,gic-version=3")
	cmdline+=" console=ttyAMA0"
	cpu=(-accel "tcg,thread=multi" -cpu "$emulated" -smp "$cpus")
	[[ -z $icount ]] || cpu=(-accel tcg -cpu "$emulated" -icount "shift=0,sleep=off" -smp 1)
}

if [[ $arm64_root ]]; then
	choose_arm64_machine
else
	choose_x86_machine
fi

qemu+=(-nodefaults -display none -nic none -no-reboot
	"${cpu[@]}" -m "$memory" -kernel "$kernel/image" -initrd "$tmp/initramfs"
	-append "$(tr -s '\n\t' ' ' <<<"$cmdline")$append"
	-chardev "pipe,id=console,path=$tmp/console" -serial chardev:console
	-monitor "pipe:$tmp/monitor" -device "virtio-serial-pci,max_ports=4"
	-virtfs "local,path=/,mount_tag=host,security_model=none,multidevs=remap,readonly=on")

for i in "${!outputs[@]}"; do
	qemu+=(-virtfs "local,path=${outputs[i]},mount_tag=output$((i + 1)),security_model=none")
done
[[ -z $disk ]] || qemu+=(-drive "file=$disk,format=raw,if=virtio,cache=unsafe")

# QEMU drops console output that a pipe has no room for, so it goes through files.
stdout=file,path=$tmp/stdout,append=on
[[ -z $interactive ]] || stdout=stdio,signal=off
qemu+=(-chardev "$stdout,id=stdout" -device "virtconsole,chardev=stdout"
	-chardev "file,path=$tmp/stderr,append=on,id=stderr" -device "virtconsole,chardev=stderr")

if [[ $gdb ]]; then
	qemu+=(-S -gdb "unix:$tmp/gdb,server=on,wait=off")
	say "waiting for: gdb $kernel/build/vmlinux -ex 'target remote $tmp/gdb'"
fi

# Usage: sysrq KEY
sysrq()
{
	echo "chardev-send-break console" 1<>"$tmp/monitor.in"
	sleep 0.5
	printf %s "$1" 1<>"$tmp/console.in"
}

# List the blocked tasks, and panic. An NMI does that even with interrupts off, but arm64 has none.
dump_and_stop()
{
	sysrq w
	sleep 3
	if [[ $arm64_root ]]; then
		sysrq c
	else
		echo nmi 1<>"$tmp/monitor.in"
	fi
	timeout 20 tail -s 0.1 --pid="$pid" -f /dev/null || kill -KILL "$pid"
}

# Succeeds if the guest ends in time.
watch_guest()
{
	local start=$SECONDS heard=$SECONDS

	while kill -0 "$pid" 2>/dev/null; do
		if [[ $tmp/stdout -nt $tmp/heard ]]; then
			: >"$tmp/heard"
			heard=$SECONDS
		fi
		((!timeout || SECONDS - start < timeout)) || return
		((!silence || SECONDS - heard < silence)) || return
		sleep 0.1
	done
}

# Usage: fail STATUS REASON
fail()
{
	say "the guest's console:"
	"$vm/decode.sh" "$kernel/build/vmlinux" "$KGO_MODULES"/*.ko "${modules[@]}" <"$tmp/log" >&2
	say "${2//$'\n'/$'\n'kgo: }"
	exit "$1"
}

make_initramfs "$@"
mkfifo "$tmp"/{console,monitor}.in
touch "$tmp"/{console.out,monitor.out,stdout,stderr}

"${qemu[@]}" <&0 &
pid=$!
tail -s 0.05 --pid=$pid -c +1 -f "$tmp/stdout" &
tail -s 0.05 --pid=$pid -c +1 -f "$tmp/stderr" >&2 &

hung=''
watch_guest || { hung=1; dump_and_stop; }
wait

tr -d '\r' <"$tmp/console.out" >"$tmp/log"
[[ -z $console ]] || cp "$tmp/log" "$console"
[[ -z $hung ]] || fail 124 "the guest hung"
# The emulator's fault, before version 8.1: it ran a breakpoint that memory no longer held.
if [[ ${cpu[1]} == tcg* ]] && grep -A 5 'Oops: int3' "$tmp/log" | grep 'Code: ' | grep -qv 'cc <'
then
	# Until the command starts, nothing is lost by booting again.
	if ((${KGO_VM_BOOTS:-1} < 3)) && ! grep -q 'kgo-vm: running the command' "$tmp/log"; then
		rm -rf "$tmp"
		KGO_VM_BOOTS=$((${KGO_VM_BOOTS:-1} + 1)) exec "$0" "${arguments[@]}"
	fi
	fail 123 "QEMU ran code that another CPU had already patched"
fi
reports=$(awk -f "$top/selftests/check-log.awk" "$tmp/log") || fail 125 "$reports"
status=$(sed -n 's/.*kgo-vm: exit //p' "$tmp/log")
[[ $status ]] || fail 125 "the guest stopped before the command ended"
exit "$status"
