#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: redis.sh --listen HOST:PORT

exec redis-server --bind "${2%:*}" --port "${2##*:}" --save '' --logfile /dev/null
