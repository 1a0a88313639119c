#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A BPF program holds kgo until the kernel has freed it, a grace period after its
# last use. Unless a module holds it too, wait a while for that.

for _ in $(seq 100); do
	grep -q '^kgo [0-9]* [1-9][0-9]* - ' /proc/modules || break
	sleep 0.1
done
