/* SPDX-License-Identifier: GPL-2.0 */
/* Test cases that are goroutines. bpf_cases_test.c runs each function called test_*. */
#ifndef KGO_SELFTEST_CASE_H
#define KGO_SELFTEST_CASE_H

#include <linux/types.h>

/* What the runner provides. A case whose name ends in _on_one_p gets a runtime with one. */
struct fixture {
	__s64 listener;		/* TCP, on loopback */
	__s64 datagrams;	/* UDP, on loopback */
	__s64 file;		/* regular */
	__u64 procs;
	__u64 lockdep;		/* so that every safe point is slow */
};

#ifdef __bpf__
#include <kgo/bpf.h>

#define MOMENT		kgo_after(20 * KGO_MILLISECOND)
#define PATIENCE	kgo_after(60 * KGO_SECOND)

char LICENSE[] SEC("license") = "GPL";
struct fixture fixture SEC(".data.fixture");

/* A program that calls a helper runs by other rules, so every case is loaded both ways. */
const volatile bool calls_helper SEC(".rodata.helper");

#define FUNC(name)							\
	__kgo_inline long name##_case(struct kgo_bpf_args *args);	\
	KGO_FUNC(name, args)						\
	{								\
		if (calls_helper)					\
			bpf_get_prandom_u32();				\
		return name##_case(args);				\
	}								\
	__kgo_inline long name##_case(struct kgo_bpf_args *args)

/* A case returns 0, the line at which it failed, or -EOPNOTSUPP to be skipped. */
#define TEST(name) FUNC(test_##name)

#define ASSERT(condition)			\
do {						\
	if (!(condition))			\
		return __LINE__;		\
} while (0)

#define go(fn, ...) ASSERT(!kgo_spawn(KGO_GROUP_SELF, fn, __VA_ARGS__))

#define load(variable)		(*(volatile typeof(variable) *)&(variable))
#define add(variable, n)	__sync_fetch_and_add(&(variable), n)

/* Whether @condition comes to hold, while the caller sleeps. */
#define eventually(condition)						\
({									\
	__s64 give_up = PATIENCE;					\
									\
	kgo_loop {							\
		if ((condition) || kgo_now() > give_up)			\
			break;						\
		kgo_sleep(KGO_MILLISECOND);				\
	}								\
	condition;							\
})
#endif

#endif /* KGO_SELFTEST_CASE_H */
