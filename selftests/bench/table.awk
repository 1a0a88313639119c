# SPDX-License-Identifier: GPL-2.0
#
# Print bench.tsv as a table, with each kgo row's advantage over each peer.

function is_kgo(impl)
{
	return impl ~ /^kgo/
}

function ratios(group, own,	i, text)
{
	for (i = 1; i <= size[group]; i++)
		if (!is_kgo(impls[group, i]) && own > 0)
			text = text sprintf("  %.2fx %s", values[group, i] / own, impls[group, i])
	return text
}

NR > 1 {
	group = sprintf("%-24s %-5s", $1, $3)
	if (!(group in size))
		groups[++nr_groups] = group
	impls[group, ++size[group]] = $2
	values[group, size[group]] = $4
}

END {
	printf "%-24s %-5s %-12s %12s  %s\n", "case", "unit", "impl", "value", "peer / kgo"
	for (g = 1; g <= nr_groups; g++) {
		group = groups[g]
		for (i = 1; i <= size[group]; i++)
			printf "%-30s %-12s %12.1f%s\n", i == 1 ? group : "", impls[group, i],
			       values[group, i],
			       is_kgo(impls[group, i]) ? ratios(group, values[group, i]) : ""
	}
}
