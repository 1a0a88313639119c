// SPDX-License-Identifier: GPL-2.0
/* A goroutine's memory, and strings. */
#include "case.h"

struct line {
	char data[128];
};

static char global[8] = "global";

/* A string with a copy of @text. */
#define str(text)								\
({										\
	struct line *line = kgo_local(struct line);				\
										\
	line ? kgo_str_of(line->data, kgo_str_copy(line->data, text)) : -ENOMEM;	\
})

#define formats_as(expected, ...)						\
({										\
	struct line *line = kgo_local(struct line);				\
										\
	line && kgo_equal(kgo_str_of(line->data, kgo_format(line->data, __VA_ARGS__)), expected); \
})

struct large {
	long words[100000];
};

TEST(a_local_is_zeroed_and_the_same_each_time)
{
	kgo_for(i, 100) {
		struct large *large = kgo_local(struct large);
		long *word = large ? kgo_element(large->words, i * 1000) : NULL;

		ASSERT(word && !*word && large->words[1] == i);
		*word = 1;
		large->words[1]++;
		ASSERT(!kgo_element(large->words, 100000 + i));
	}
	return 0;
}

TEST(memory_has_limits)
{
	ASSERT(!kgo_bpf_local(1, KGO_BPF_MEMORY_MAX + 1) && !kgo_bpf_local(1, 0));
	ASSERT(kgo_bpf_local(1, 8) && !kgo_bpf_local(1, 9));
	kgo_for(i, KGO_BPF_BLOCKS_MAX - 1)
		ASSERT(kgo_bpf_local(i + 2, 8));
	ASSERT(!kgo_local(long) && kgo_buf_create(fixture.file, 8) == -ENOBUFS);
	return 0;
}

TEST(strings_are_searched_and_sliced)
{
	kgo_str text = str("GET  /a b\t ");

	ASSERT(kgo_len(text) == 11 && kgo_at(text, 2) == 'T' && kgo_at(text, 11) == -ENOENT);
	ASSERT(kgo_index_byte(text, '/') == 5 && kgo_index_byte(text, 'z') == -ENOENT);
	ASSERT(kgo_span(text, "A-Z") == 3);
	ASSERT(kgo_span("a-b", "-a") == 2 && kgo_span("a-b", "a-") == 2);
	ASSERT(kgo_has_prefix(text, "GET") && !kgo_has_prefix(kgo_prefix(text, 2), "GET"));
	ASSERT(kgo_prefix(text, 99) == text && !kgo_len(kgo_skip(text, 99)));
	ASSERT(kgo_equal(kgo_cut(&text, ' '), "GET") && kgo_equal(kgo_trim(text), "/a b"));
	ASSERT(kgo_equal(kgo_cut(&text, 'z'), " /a b\t ") && kgo_equal(text, ""));
	ASSERT(kgo_equal(kgo_trim(str(" \t ")), ""));
	return 0;
}

TEST(a_set_has_the_ends_of_its_ranges_and_nothing_beyond)
{
	ASSERT(kgo_span("?@A>", "?-A") == 3 && kgo_span("AB", "?-A") == 1);
	ASSERT(kgo_span("\x7f\x80\xbf\xc0\xff~", "\x7f-\xff") == 5);
	ASSERT(kgo_span("\0\x01", "\0") == 1 && kgo_span("a", "") == 0);
	ASSERT(kgo_span("m", "z-a") == 0 && kgo_span("ac-ed", "a-c-e") == 4);
	return 0;
}

TEST(short_literals_compare_whole_wherever_the_string_is)
{
	struct line *line = kgo_local(struct line);
	kgo_str all, last;

	ASSERT(line);
	all = kgo_str_of(line->data, sizeof(line->data));
	ASSERT(kgo_equal(kgo_prefix(all, 2), "\0\0") && !kgo_equal(kgo_prefix(all, 2), "a\0"));
	__builtin_memcpy(line->data + sizeof(line->data) - 9, "12345678z", 9);
	last = kgo_skip(all, sizeof(line->data) - 9);

	ASSERT(kgo_equal(last, "12345678z") && !kgo_equal(last, "12345678y"));
	ASSERT(kgo_equal(kgo_prefix(last, 8), "12345678"));
	ASSERT(kgo_equal(kgo_skip(last, 1), "2345678z"));
	ASSERT(!kgo_equal(kgo_prefix(last, 8), "12345679") && kgo_equal(kgo_prefix(last, 1), "1"));
	ASSERT(kgo_equal_fold(kgo_skip(last, 6), "78Z") && !kgo_equal(kgo_skip(last, 6), "78Z"));
	/* One that runs past its block, and an errno whose low bits look like a length. */
	ASSERT(!kgo_equal(kgo_skip(last, 8) + 1, "z\0") && !kgo_equal(-KGO_STR_LEN_MASK, "1"));
	return 0;
}

TEST(only_ascii_letters_compare_without_case)
{
	kgo_str host = str("hOsT"), accented = str("\xc4@");

	ASSERT(kgo_equal_fold(host, "Host") && !kgo_equal(host, "Host"));
	ASSERT(!kgo_equal_fold(host, "hos") && !kgo_equal_fold(host, "hosts"));
	ASSERT(!kgo_equal_fold(accented, "\xe4@") && !kgo_equal_fold(accented, "\xc4`"));
	ASSERT(kgo_equal(host, str("hOsT")) && kgo_equal(str("global"), global));
	return 0;
}

TEST(numbers_are_parsed_strictly)
{
	long n = 0;

	ASSERT(!kgo_parse_int("9223372036854775807", 10, &n) && n == __LONG_MAX__);
	ASSERT(!kgo_parse_int("-9223372036854775808", 10, &n) && n == -__LONG_MAX__ - 1);
	ASSERT(!kgo_parse_int(str("fF"), 16, &n) && n == 255);
	ASSERT(kgo_parse_int("9223372036854775808", 10, &n) == -ERANGE);
	ASSERT(kgo_parse_int("18446744073709551617", 10, &n) == -ERANGE);
	ASSERT(kgo_parse_int("", 10, &n) == -EINVAL && kgo_parse_int("-", 10, &n) == -EINVAL);
	ASSERT(kgo_parse_int("+1", 10, &n) == -EINVAL && kgo_parse_int("1\n", 10, &n) == -EINVAL);
	ASSERT(kgo_parse_int("a", 10, &n) == -EINVAL && kgo_parse_int("1", 17, &n) == -EINVAL);
	ASSERT(n == 255);
	return 0;
}

TEST(numbers_and_strings_are_formatted)
{
	kgo_str word = str("str");
	char small[4];

	ASSERT(formats_as("plain", "plain") && formats_as("100% x", "%d%% %c", 100, 'x'));
	ASSERT(formats_as("-9223372036854775808 ff", "%lld %x", -__LONG_MAX__ - 1, 255));
	ASSERT(formats_as("18446744073709551615 0", "%lu %zu", ~0UL, 0));
	ASSERT(formats_as("str literal global", "%s %s %s", word, "literal", global));
	ASSERT(kgo_format(small, "%d", 1234) == 4 && kgo_format(small, "%d", 12345) == -E2BIG);
	ASSERT(kgo_format(small, "%d") == -EINVAL && kgo_format(small, "%p", 1) == -EINVAL);
	ASSERT(kgo_format(small, "%", 1) == -EINVAL);
	return 0;
}

TEST(copies_are_bounded)
{
	char small[4] = "abc", large[16] = "0123456789";

	ASSERT(kgo_str_copy(small, "12345") == -E2BIG && small[0] == 'a');
	ASSERT(kgo_str_copy(small, "1234") == 4 && small[3] == '4');
	ASSERT(kgo_memcpy(small, large, fixture.procs + 4) == -E2BIG);
	ASSERT(kgo_memcpy(large, small, -fixture.procs) == -E2BIG);
	ASSERT(kgo_memcpy(small, large, 2) == 2 && small[1] == '1' && small[2] == '3');
	return 0;
}

TEST(a_string_reaches_only_the_goroutines_own_memory)
{
	char on_stack[8] = "stack";
	kgo_str text;

	ASSERT(kgo_at(1, 0) == -EFAULT);
	text = str("own");
	ASSERT(kgo_at(text + sizeof(struct line), 0) == -EFAULT);
	ASSERT(kgo_at(text + (127L << KGO_STR_START_SHIFT), 0) == -EFAULT);
	ASSERT(kgo_at(text + (1L << KGO_STR_BLOCK_SHIFT), 0) == -EFAULT);
	ASSERT(kgo_at(text + (1L << 60), 0) == -EFAULT);
	ASSERT(kgo_at(0xffffffff81000000, 0) == -EFAULT && kgo_at(on_stack, 0) == -EFAULT);
	ASSERT(kgo_bpf_at((__u64)global, 1 << 20, 0) == -EFAULT);
	ASSERT(kgo_str_of(on_stack, 1) == -EFAULT);
	return 0;
}

TEST(an_errno_passes_through)
{
	kgo_str failed = kgo_buf_read_line(1);
	long n;

	ASSERT(failed == -EBADF && !kgo_len(failed) && !kgo_equal(failed, ""));
	ASSERT(kgo_prefix(failed, 1) == failed && kgo_trim(kgo_skip(failed, 1)) == failed);
	ASSERT(kgo_cut(&failed, ' ') == -EBADF && kgo_parse_int(failed, 10, &n) == -EBADF);
	return 0;
}

/* With no loop of kgo's, only the bytes that it goes through are there to stop it. */
TEST(work_on_long_strings_ends_once_cancelled)
{
	struct large *large = kgo_local(struct large);
	kgo_str text = kgo_str_of(large, sizeof(*large));

	ASSERT(kgo_index_byte(text, 1) == -ENOENT && !kgo_cancel(kgo_self()));
	ASSERT(kgo_index_byte(text, 1) == -ECANCELED && kgo_at("short", 0) == -ECANCELED);
	return 0;
}
