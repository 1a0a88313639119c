#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The module unloads and loads again.

# shellcheck source=/dev/null
. "$KGO_KTAP"

reload()
{
	for _ in 1 2 3; do
		rmmod kgo && insmod "$KGO_MODULES/kgo.ko" || return
	done
}

ktap_print_header
ktap_set_plan 1
ktap_test_result reload reload
ktap_finished
