# SPDX-License-Identifier: GPL-2.0
#
# Turn measure.sh's samples into bench.tsv: each row's median per operation.

BEGIN {
	OFS = "\t"
	print "case", "impl", "unit", "value"
}

$1 == "sample" {
	row = $2 OFS $3 OFS $4
	if (!(row in count))
		rows[++nr_rows] = row

	value = $5 / $6
	for (i = ++count[row]; i > 1 && sorted[row, i - 1] > value; i--)
		sorted[row, i] = sorted[row, i - 1]
	sorted[row, i] = value
}

END {
	for (r = 1; r <= nr_rows; r++) {
		row = rows[r]
		low = sorted[row, int((count[row] + 1) / 2)]
		high = sorted[row, int(count[row] / 2) + 1]
		print row, sprintf("%.1f", (low + high) / 2)
	}
}
