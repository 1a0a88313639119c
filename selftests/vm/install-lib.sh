# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the install tests do with an installed kgo: build the three tutorials as
# Documentation/installing.rst says, and run them. Each is in a folder of its name.

the_program_builds()
{
	make -sC ring && readelf -d ring/meter | grep 'NEEDED.*libkgo\.so\.1'
}

the_bpf_server_builds()
{
	make -sC bpf
}

# Usage: build_module KDIR SYMVERS
build_module()
{
	make -sC "$1" M="$PWD/module" KBUILD_EXTRA_SYMBOLS="$2" \
		KCPPFLAGS="-I$(pkg-config --variable=kernel_includedir libkgo)"
}

# Usage: answers PORT REQUEST REPLY
answers()
{
	echo "$2" | socat -t 60 - "tcp:127.0.0.1:$1,retry=600,interval=0.1" | grep -x "$3"
}

# Usage: serves PORT REQUEST REPLY COMMAND...
serves()
{
	local status=0

	"${@:4}" &
	answers "${@:1:3}" || status=1
	kill $!
	wait $! || true
	return $status
}

the_program_runs()
{
	serves 7002 hello hello ring/meter
}

the_bpf_server_runs()
{
	serves 7000 'add 42' 42 bpf/hello adder
}

the_module_runs()
{
	insmod module/tickets.ko && answers 7001 tea '1: tea' && rmmod tickets
}
