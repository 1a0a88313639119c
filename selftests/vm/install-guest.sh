#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: install-guest.sh packages | clone CHECKOUT KERNEL
# In the guest, and in a copy of what install-full.sh gathered: install kgo as its user
# would, build and run against it, and remove it. Prints KTAP.

# shellcheck disable=SC2317
set -u -o pipefail
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/install-lib.sh"

[[ -d /run/kgo-vm ]] || die "this changes the whole system, so it runs only in the guest"

way=$1 checkout=$2 kernel=$3
modules=/lib/modules/$(uname -r)
PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# Make this a machine with the kernel's headers and udev, that has never seen kgo.
prepare()
{
	mount -t tmpfs none "$checkout" &&
		# DKMS would also build for the newest of the host's kernels.
		mount -t tmpfs none /boot &&
		tar -C / -xf headers.tar &&
		sed -i "s,$kernel,," "$modules/build/Makefile" &&
		# Indexing the kernel's own modules and the host's man pages would take minutes.
		mount -t tmpfs none "$modules/kernel" &&
		rm -f /var/lib/man-db/auto-update &&
		dpkg-deb --fsys-tarfile udev_*.deb | tar -C / -x --keep-directory-symlink &&
		/lib/systemd/systemd-udevd --daemon >udev.log 2>&1 &&
		! modinfo kgo 2>/dev/null && ! pkg-config libkgo && ! getent group kgo
}

install_packages()
{
	dpkg --install dkms_*.deb debs/*.deb || { cat /var/lib/dkms/kgo/*/build/make.log; false; }
}

install_clone()
{
	git clone -q "file://$PWD/kgo.git" clone && make -C clone install >make.log &&
		mount -t tmpfs none clone
}

it_installs()
{
	"install_$way"
}

only_kgo_ko_was_built()
{
	local log=make.log

	[[ $way == clone ]] || log=$(echo /var/lib/dkms/kgo/kernel-*/log/make.log)
	[[ $(grep -o '[^/]*\.ko$' "$log" | sort -u) == kgo.ko ]]
}

# DKMS signs by itself. The guest has no firmware in which to enrol a key.
the_module_is_signed()
{
	if [[ $way == clone ]]; then
		openssl req -new -x509 -newkey rsa:2048 -nodes -days 36500 \
			-subj '/CN=kgo module signing key' -keyout mok.key -outform DER -out mok.pub &&
			"$modules/build/scripts/sign-file" sha256 mok.key mok.pub "$(modinfo -n kgo)"
	fi
	modinfo -F signer kgo | grep 'module signing key'
}

the_module_builds()
{
	build_module "$modules/build" "$modules/updates/kgo.symvers" &&
		modinfo -F depends module/tickets.ko | grep -x kgo
}

# Usage: says TEXT COMMAND...
says()
{
	{ timeout 60 "${@:2}" 2>&1 || true; } | grep -F "$1"
}

a_program_says_to_load_the_module()
{
	says 'modprobe kgo' ring/meter
}

modprobe_loads_it()
{
	modprobe kgo && udevadm settle && kgoctl stat
}

the_device_is_for_root_alone()
{
	stat -c '%U %a' /dev/kgo | grep -x 'root 600'
}

the_group_opens_it_to_members_only()
{
	local user=(setpriv --reuid=nobody --regid=nogroup --init-groups)

	groupadd --system kgo && udevadm trigger --settle /dev/kgo &&
		says 'group kgo' "${user[@]}" ring/meter &&
		usermod --append --groups kgo nobody &&
		serves 7002 hello hello "${user[@]}" ring/meter
}

unload()
{
	local deadline=$((SECONDS + 60))

	# A BPF program holds kgo for a grace period after its last use.
	until modprobe --remove kgo; do
		((SECONDS < deadline)) || return
		sleep 1
	done
}

removing_leaves_nothing()
{
	unload || return
	if [[ $way == clone ]]; then
		umount clone && make -C clone uninstall
	else
		dpkg --purge kgo-dkms kgo-doc kgoctl libkgo-dev libkgo1
	fi || return

	! grep -w kgo "$modules/modules.dep" && ! ldconfig -p | grep libkgo &&
		! compgen -G "$modules/updates" && ! compgen -G '/var/lib/dkms/kgo' &&
		! find /etc/udev /lib/udev /usr/src /usr/{,local/}{bin,include,lib,share,share/doc} \
			-maxdepth 2 -name '*kgo*' 2>/dev/null | grep ''
}

prepare || die "cannot prepare the guest"
run_cases '' it_installs only_kgo_ko_was_built the_module_is_signed the_program_builds \
	the_bpf_server_builds the_module_builds a_program_says_to_load_the_module modprobe_loads_it \
	the_device_is_for_root_alone the_program_runs the_bpf_server_runs the_module_runs \
	the_group_opens_it_to_members_only removing_leaves_nothing
