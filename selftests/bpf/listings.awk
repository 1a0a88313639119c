# SPDX-License-Identifier: GPL-2.0
#
# Append each named code block of a reStructuredText page to the file of that name in "dir".

/^[^ ]/ { file = "" }
$1 == ":name:" { file = $2; sub(/,$/, "", file); next }
file { print substr($0, 4) >>(dir "/" file) }
