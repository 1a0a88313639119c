// SPDX-License-Identifier: MIT
/* Reading /proc/kgo/goroutines. Only the different stacks are kept. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "goroutines.h"

static void *stacks;

FILE *goroutines_open(uint64_t runtime)
{
	int fd = open_kgo_file(GOROUTINES_FILE);

	if (dprintf(fd, "%" PRIu64, runtime) >= 0)
		return must(fdopen(fd, "r"));
	if (errno != ESRCH)
		err(EXIT_FAILURE, GOROUTINES_FILE);
	close(fd);
	return NULL;
}

/* Returns NULL if the kernel is repeating one that is known. */
static struct stack *add_stack(uint64_t name)
{
	struct stack *stack;

	if (tree_find(&name, &stacks, compare_ids))
		return NULL;
	stack = must(malloc(sizeof(*stack)));
	stack->name = name;
	stack->json = must(json_object_new_object());
	put_array(stack->json, "frames");
	must(tsearch(stack, &stacks, compare_ids));
	return stack;
}

static json_object *new_frame(const char *symbol)
{
	json_object *frame = must(json_object_new_object());

	put_string(frame, "symbol", symbol);
	add_source_line(frame, symbol);
	return frame;
}

static void parse_stack_line(struct stack *stack, const char *kind, const char *text)
{
	char *symbol = printable(text);

	if (!strcmp(kind, "\tbody"))
		put_string(stack->json, "body", symbol);
	else if (!strcmp(kind, "\tsite"))
		json_object_object_add(stack->json, "site", new_frame(symbol));
	else if (!strcmp(kind, "\tat"))
		json_object_array_add(put_array(stack->json, "frames"), new_frame(symbol));
	free(symbol);
}

static void parse_field(struct goroutine *goroutine, const char *key, const char *value)
{
	uint64_t name;

	if (!strcmp(key, "stack")) {
		name = strtoull(value, NULL, 16);
		goroutine->stack = tree_find(&name, &stacks, compare_ids);
	} else if (!strcmp(key, "state")) {
		strncat(goroutine->state, value, sizeof(goroutine->state) - 1);
	} else if (!strcmp(key, "for_ms")) {
		goroutine->for_ms = atoll(value);
		goroutine->is_timed = true;
	} else if (!strcmp(key, "reason")) {
		strncat(goroutine->reason, value, sizeof(goroutine->reason) - 1);
	} else if (!strcmp(key, "on")) {
		strncat(goroutine->on, value, sizeof(goroutine->on) - 1);
	} else if (!strcmp(key, "compact")) {
		goroutine->compact = true;
	} else if (!strcmp(key, "timeout_ms")) {
		goroutine->timeout_ms = atoll(value);
		goroutine->has_timeout = true;
	} else if (!strcmp(key, "holder")) {
		goroutine->holder = atoll(value);
	} else if (!strcmp(key, "holder_thread")) {
		goroutine->holder_thread = atoll(value);
	} else if (!strcmp(key, "inode")) {
		goroutine->inode = atoll(value);
	} else if (!strcmp(key, "locks")) {
		goroutine->locks = atoll(value);
	} else if (!strcmp(key, "cancelled")) {
		goroutine->cancelled = true;
	}
}

static void parse_goroutine(struct goroutine *goroutine, char *line)
{
	const char *key, *value;

	*goroutine = (struct goroutine){ .id = atoll(strsep(&line, " ")) };
	while ((key = strsep(&line, "=")) && (value = strsep(&line, " ")))
		parse_field(goroutine, key, value);
	if (!goroutine->stack)
		errx(EXIT_FAILURE, "%s: goroutine %" PRIu64 " has no stack", GOROUTINES_FILE,
		     goroutine->id);
}

bool goroutines_next(FILE *file, struct goroutine *goroutine)
{
	static char *buffer;
	static size_t room;
	struct stack *stack = NULL;

	while (getline(&buffer, &room, file) > 0) {
		char *rest = buffer;
		const char *kind;

		buffer[strcspn(buffer, "\n")] = '\0';
		kind = strsep(&rest, " ");
		if (!rest)
			continue;
		if (!strcmp(kind, "goroutine")) {
			parse_goroutine(goroutine, rest);
			return true;
		}
		if (!strcmp(kind, "stack"))
			stack = add_stack(strtoull(rest, NULL, 16));
		else if (stack)
			parse_stack_line(stack, kind, rest);
	}
	if (ferror(file))
		err(EXIT_FAILURE, GOROUTINES_FILE);
	return false;
}
