#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: tally.sh COMMAND...
# Run a command that prints run.sh's KTAP, and end with the count of cases.

set -u
log=$(mktemp)
trap 'rm -f "$log"' EXIT

"$@" | tee "$log"

# A program's own result counts only where its cases do not account for it.
awk -v status="${PIPESTATUS[0]}" '
	function name(	text)
	{
		text = $0
		sub(/^ *not ok [-0-9]* */, "", text)
		return text
	}

	function count()
	{
		if (/^ *not ok/)
			failures = failures "\n# FAILED: " (/^ / ? program ": " : "") name() where
		total[/^ *not ok/ ? "failed" : /# SKIP/ ? "skipped" : "passed"]++
	}

	/^# Guest: /		{ where = " (" substr($0, 10) ")" }
	/^  # Subtest: /	{ cases = bad = 0; program = $3 }
	/^  (not )?ok /		{ count(); cases++; bad += /^  not/ }
	/^ok / && !cases	{ count() }
	/^not ok / && !bad	{ count() }
	/^(not )?ok /		{ cases = bad = 0 }

	END {
		if (!total["failed"] && (status || !total["passed"])) {
			failures = "\n# FAILED: " (status ? "the run ended early" : "no test ran")
			total["failed"] = 1
		}
		if (failures)
			print substr(failures, 2)
		printf "%d passed, %d failed", total["passed"], total["failed"]
		print total["skipped"] ? ", " total["skipped"] " skipped" : ""
		exit total["failed"] > 0
	}' "$log"
