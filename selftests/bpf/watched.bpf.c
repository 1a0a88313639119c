// SPDX-License-Identifier: GPL-2.0
/* The goroutines that bpf_watch_test.c looks at. */
#include <kgo/bpf.h>

char LICENSE[] SEC("license") = "GPL";

static __attribute__((noinline)) long doze(long ns)
{
	return kgo_sleep(ns) ?: 1;
}

KGO_FUNC(child, args)
{
	return doze(args->arg) + 1;
}

KGO_FUNC(parent, args)
{
	return kgo_spawn(KGO_GROUP_SELF, child, .arg = 3600 * KGO_SECOND);
}

KGO_FUNC(say, args)
{
	return kgo_log("\033[2J\"%d\"\n\xff", args->arg);
}
