# SPDX-License-Identifier: GPL-2.0
#
# Read a kernel log, print what is wrong with it, and fail if anything is.
#
# A line "kgo-test: expect REGEX" excuses one later report whose headline
# matches, and is itself wrong if none does.

function report(headline,	i)
{
	for (i = 1; i <= expects; i++) {
		if (i in expected && headline ~ expected[i]) {
			delete expected[i]
			return
		}
	}
	print "kernel report: " headline
	failed = 1
}

{
	sub(/^(\[[^]]*\])+ /, "")
}

sub(/^kgo-test: expect /, "") {
	expected[++expects] = $0
	next
}

# WARN() prints its message between this line and its headline.
/^-+\[ cut here \]-+$/ {
	cut = NR
	message = ""
	next
}

/^WARNING: CPU: / {
	report($0 message)
	cut = 0
	message = ""
	next
}

cut && NR == cut + 1 {
	message = " " $0
}

# These announce an oops, and make one report with it.
/^BUG: (kernel NULL|unable to handle|.* stack guard page)|^kernel BUG at / {
	report($0)
	announced = 1
	next
}

/: [0-9a-f]+ \[#[0-9]+\]/ {
	if (!announced)
		report($0)
	announced = 0
	next
}

/^(WARNING|UBSAN): |^(watchdog: )?BUG[: ]|^Kernel panic|Watchdog detected hard LOCKUP/ ||
/^(rcu: )?INFO: (task .* blocked|rcu_.*detected|trying to register non-static key)/ ||
/^unreferenced object |^kmemleak: Kernel memory leak detector disabled/ {
	report($0)
}

END {
	for (i in expected) {
		print "expected kernel report never came: " expected[i]
		failed = 1
	}
	exit failed
}
