// SPDX-License-Identifier: MIT
/* Numbers, time, text and JSON. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

#include "kgoctl.h"

#define SECONDS_MIN	0.001
#define SECONDS_MAX	1e9

void *must(void *allocated)
{
	if (!allocated)
		errx(EXIT_FAILURE, "out of memory");
	return allocated;
}

uint64_t parse_number(const char *text, uint64_t min, uint64_t max)
{
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || number < min || number > max)
		errx(EXIT_USAGE, "'%s' is not a number from %" PRIu64 " to %" PRIu64,
		     text, min, max);
	return number;
}

/* Returns nanoseconds. */
uint64_t parse_seconds(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= SECONDS_MIN && seconds <= SECONDS_MAX))
		errx(EXIT_USAGE, "'%s' is not a number of seconds, from %g", text, SECONDS_MIN);
	return seconds * NS_PER_S;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void sleep_ns(uint64_t ns)
{
	nanosleep(&(struct timespec){ ns / NS_PER_S, ns % NS_PER_S }, NULL);
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "standard output");
}

void print_duration(uint64_t ns)
{
	uint64_t seconds = ns / NS_PER_S;

	if (!ns)
		printf("0s");
	else if (ns < 1000)
		printf("%" PRIu64 "ns", ns);
	else if (ns < NS_PER_MS)
		printf("%" PRIu64 "us", ns / 1000);
	else if (!seconds)
		printf("%llums", ns / NS_PER_MS);
	else if (seconds < 60)
		printf("%.1fs", (double)ns / NS_PER_S);
	else if (seconds < 3600)
		printf("%" PRIu64 "m%" PRIu64 "s", seconds / 60, seconds % 60);
	else
		printf("%" PRIu64 "h%" PRIu64 "m", seconds / 3600, seconds / 60 % 60);
}

/* Those that count as printable, but turn the text around them. */
static bool changes_direction(wchar_t c)
{
	return c == 0x061c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

/*
 * Text that somebody else chose, as valid UTF-8 that a terminal will only show. Other
 * bytes, and the backslash, become \xNN. The caller frees it.
 */
char *printable(const char *text)
{
	static locale_t utf8;
	char *safe = must(malloc(4 * strlen(text) + 1)), *to = safe;
	locale_t before;

	/* Without that locale, only ASCII counts as printable. */
	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	while (*text) {
		wchar_t c;
		size_t size = mbrtowc(&c, text, strnlen(text, MB_CUR_MAX), &(mbstate_t){});

		if (size <= MB_CUR_MAX && iswprint(c) && c != '\\' && !changes_direction(c)) {
			to = mempcpy(to, text, size);
			text += size;
		} else {
			to += sprintf(to, "\\x%02x", (unsigned char)*text++);
		}
	}
	uselocale(before);
	*to = '\0';
	return safe;
}

/* What tsearch() put in @tree under @key, or NULL. */
void *tree_find(const void *key, void **tree, int (*compare)(const void *, const void *))
{
	void **node = tfind(key, tree, compare);

	return node ? *node : NULL;
}

/* Of things that begin with a uint64_t. */
int compare_ids(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

void put_number(json_object *object, const char *key, int64_t number)
{
	json_object_object_add(object, key, must(json_object_new_int64(number)));
}

void put_string(json_object *object, const char *key, const char *string)
{
	json_object_object_add(object, key, must(json_object_new_string(string)));
}

/* Returns the array at @key, made if there was none. */
json_object *put_array(json_object *object, const char *key)
{
	json_object *array = json_object_object_get(object, key);

	if (!array) {
		array = must(json_object_new_array());
		json_object_object_add(object, key, array);
	}
	return array;
}

/* 0 if there is none. */
uint64_t get_number(const json_object *object, const char *key)
{
	return json_object_get_int64(json_object_object_get(object, key));
}

/* NULL if there is none. */
const char *get_string(const json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

/* On one line. It lasts as long as @object. */
const char *json_text(json_object *object)
{
	return json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
}

/* Drops the caller's reference. */
void print_json(json_object *object)
{
	puts(json_text(object));
	json_object_put(object);
}
