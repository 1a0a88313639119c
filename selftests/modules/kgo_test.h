/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tests that run in the kernel. Include this header first, in any file
 * SUITE/TOPIC.c below this directory. One case runs at a time.
 */
#ifndef _KGO_TEST_H
#define _KGO_TEST_H

#include <kgo/kgo.h>

#include <linux/compiler.h>
#include <linux/cpumask.h>
#include <linux/err.h>

/* Who runs a body. */
enum kgo_test_caller {
	KGO_TEST_THREAD,
	KGO_TEST_GOROUTINE,
	KGO_TEST_COMPACT,
};

struct kgo_test_case {
	const char *file;
	const char *name;
	void (*run)(void);
};

extern const struct kgo_test_case *const kgo_test_cases[], *const kgo_test_cases_end[];

#define __KGO_TEST(id, label)								\
	static void test_##id(void);							\
	static const struct kgo_test_case case_##id = { __FILE__, label, test_##id };	\
	static const struct kgo_test_case *const entry_##id				\
		__used __section(".kgo_test_cases") = &case_##id;			\
	static void test_##id(void)

#define __KGO_TEST_AS(id, label, caller, body)						\
	static void body(void);								\
	__KGO_TEST(id, label) { kgo_test_run_body(caller, body); }

/* KGO_TEST(name) { ... } is a case that a plain thread runs. */
#define KGO_TEST(name) __KGO_TEST(name, #name)

/* The same, run by an ordinary goroutine of kgo_test_runtime(). */
#define KGO_TEST_GO(name)								\
	__KGO_TEST_AS(name, #name, KGO_TEST_GOROUTINE, body_##name)			\
	static void body_##name(void)

/* Three cases with one body: a thread, an ordinary goroutine and a compact one. */
#define KGO_TEST_EACH(name)								\
	__KGO_TEST_AS(name##_t, #name ".thread", KGO_TEST_THREAD, body_##name)		\
	__KGO_TEST_AS(name##_g, #name ".goroutine", KGO_TEST_GOROUTINE, body_##name)	\
	__KGO_TEST_AS(name##_c, #name ".compact", KGO_TEST_COMPACT, body_##name)	\
	static void body_##name(void)

/*
 * EXPECT_*() records a failure and carries on. It works in any context but NMI,
 * and its value says whether it held. Both sides are compared as s64, so they
 * may be integers, pointers or times.
 */
#define __EXPECT_OP(left, op, right, text) ({						\
	s64 __left = (__force s64)(left), __right = (__force s64)(right);		\
											\
	kgo_test_check(__left op __right, __FILE__, __LINE__, text, __left, __right);	\
})

#define EXPECT_EQ(a, b)		__EXPECT_OP(a, ==, b, #a " == " #b)
#define EXPECT_NE(a, b)		__EXPECT_OP(a, !=, b, #a " != " #b)
#define EXPECT_LT(a, b)		__EXPECT_OP(a, <, b, #a " < " #b)
#define EXPECT_LE(a, b)		__EXPECT_OP(a, <=, b, #a " <= " #b)
#define EXPECT_GT(a, b)		__EXPECT_OP(a, >, b, #a " > " #b)
#define EXPECT_GE(a, b)		__EXPECT_OP(a, >=, b, #a " >= " #b)
#define EXPECT_TRUE(cond)	__EXPECT_OP(!!(cond), ==, true, #cond)
#define EXPECT_FALSE(cond)	__EXPECT_OP(!!(cond), ==, false, "!(" #cond ")")
/* Neither NULL nor an ERR_PTR(). */
#define EXPECT_PTR(ptr)		kgo_test_check_ptr(ptr, __FILE__, __LINE__, #ptr)

/* Poll until @cond holds, and fail if the hang guard expires. Sleeps, or parks. */
#define EXPECT_EVENTUALLY(cond) ({							\
	ktime_t __guard = kgo_test_deadline();						\
	bool __held;									\
											\
	while (!(__held = (cond)) && kgo_test_pause(__guard))				\
		;									\
	__EXPECT_OP(__held, ==, true, "eventually " #cond);				\
})

/*
 * ASSERT_*() also returns, from a void function. Goroutines may then outlive the
 * frame, so share data with them through kgo_test_new().
 */
#define __ASSERT(held)		do { if (!(held)) return; } while (0)
#define ASSERT_EQ(a, b)		__ASSERT(__EXPECT_OP(a, ==, b, #a " == " #b))
#define ASSERT_NE(a, b)		__ASSERT(__EXPECT_OP(a, !=, b, #a " != " #b))
#define ASSERT_LT(a, b)		__ASSERT(__EXPECT_OP(a, <, b, #a " < " #b))
#define ASSERT_LE(a, b)		__ASSERT(__EXPECT_OP(a, <=, b, #a " <= " #b))
#define ASSERT_GT(a, b)		__ASSERT(__EXPECT_OP(a, >, b, #a " > " #b))
#define ASSERT_GE(a, b)		__ASSERT(__EXPECT_OP(a, >=, b, #a " >= " #b))
#define ASSERT_TRUE(cond)	__ASSERT(EXPECT_TRUE(cond))
#define ASSERT_FALSE(cond)	__ASSERT(EXPECT_FALSE(cond))
#define ASSERT_PTR(ptr)		__ASSERT(EXPECT_PTR(ptr))
#define ASSERT_EVENTUALLY(cond)	__ASSERT(EXPECT_EVENTUALLY(cond))

/* SKIP_*() returns, from a void function, if the case cannot run here. */
#define SKIP_IF(cond, reason)	__ASSERT(!kgo_test_skip_if(cond, reason))
#define SKIP_UNLESS_CPUS(n)	__ASSERT(!kgo_test_skip_if(num_online_cpus() < (n), "too few CPUs"))
#define SKIP_UNLESS_CONFIG(option) SKIP_IF(!IS_ENABLED(option), "needs " #option)
/* For slow cases that the number of CPUs makes no difference to. */
#define SKIP_UNLESS_TWO_CPUS()	SKIP_IF(num_online_cpus() != 2, "runs on 2 CPUs only")

void kgo_test_fail(const char *file, int line, const char *text, s64 left, s64 right);
bool kgo_test_skip_if(bool cond, const char *reason);

static inline bool kgo_test_check(bool held, const char *file, int line, const char *text,
				  s64 left, s64 right)
{
	if (unlikely(!held))
		kgo_test_fail(file, line, text, left, right);
	return held;
}

static inline bool kgo_test_check_ptr(const void *ptr, const char *file, int line, const char *text)
{
	return kgo_test_check(!IS_ERR_OR_NULL(ptr), file, line, text, PTR_ERR(ptr), 0);
}

/* Add a line to the case's output. Any context but NMI. */
__printf(1, 2) void kgo_test_note(const char *format, ...);

/* Declare one kernel report, by an extended regular expression for its headline. */
void kgo_test_expect_report(const char *regex);

/* A deadline that only a hang reaches. */
ktime_t kgo_test_deadline(void);

/* Whether the body has returned: loops that reach no safe point should end. */
bool kgo_test_is_over(void);

/* Let others run for a moment. False if @deadline has passed. */
bool kgo_test_pause(ktime_t deadline);

/* Call @action after the body returns; newest first. May sleep. */
void kgo_test_defer(void (*action)(void *arg), void *arg);

/* Zeroed memory, never NULL, that is freed after the deferred actions. May sleep. */
void *kgo_test_alloc(size_t size);
#define kgo_test_new(type) ((type *)kgo_test_alloc(sizeof(type)))

/* Make a runtime, whose destruction is deferred. Returns an ERR_PTR() on failure. */
struct kgo_runtime *kgo_test_make_runtime(const struct kgo_runtime_opts *opts);

/*
 * The case's own runtime: the first that it made, or else one with the default
 * options, made now. And a group in it. The first call may sleep.
 */
struct kgo_runtime *kgo_test_runtime(void);
struct kgo_group *kgo_test_group(void);

/*
 * Have @caller run a function, and wait for it to return. A goroutine runs in
 * kgo_test_runtime() but outside kgo_test_group(), which it can thus wait for.
 */
long kgo_test_run_as(enum kgo_test_caller caller, kgo_fn_t fn, void *arg);
void kgo_test_run_body(enum kgo_test_caller caller, void (*body)(void));

/* Who runs the case's body. */
enum kgo_test_caller kgo_test_caller(void);

#endif /* _KGO_TEST_H */
