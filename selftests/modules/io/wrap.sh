#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: wrap.sh COMMAND...
# Run the I/O suite with the files that it needs.

set -eu
dir=/run/kgo-io

clean_up()
{
	! mountpoint -q $dir/ext4 || umount $dir/ext4
	umount $dir
	rmdir $dir
}

mkdir $dir
mount -t tmpfs kgo-io $dir
trap clean_up EXIT
mkfifo $dir/fifo

# The rest of the disk is for the cases that use it directly.
if [[ ${KGO_DISK-} ]]; then
	mkdir $dir/ext4
	mkfs.ext4 -qF -b 4096 "$KGO_DISK" 48M >/dev/null
	mount -t ext4 "$KGO_DISK" $dir/ext4
	ln -s "$KGO_DISK" $dir/disk
fi

"$KGO_BIN/../selftests/io_fds" "$@"
