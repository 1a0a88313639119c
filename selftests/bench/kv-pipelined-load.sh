#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: kv-pipelined-load.sh HOST:PORT COUNT

DEPTH=16 exec kv-load.sh "$@"
