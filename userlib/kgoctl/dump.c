// SPDX-License-Identifier: MIT
/* kgoctl dump. */
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "goroutines.h"

#define MEMBERS_SHOWN	4
/* The kernel times waits in ticks. */
#define TICK_MS_MAX	10

/* Goroutines in the same state, with the same stack. */
struct group {
	struct goroutine members[MEMBERS_SHOWN];	/* the first is the key */
	uint64_t count;
	uint64_t min_ms, max_ms;
};

struct groups {
	void *tree;
	struct group **list;
	size_t count;
};

static void print_source(const char *label, const json_object *line)
{
	if (get_string(line, "file"))
		printf("\t\t%s%s:%" PRIu64 ": %s\n", label, get_string(line, "file"),
		       get_number(line, "line"), get_string(line, "source"));
}

static void print_frame(const char *label, const json_object *frame)
{
	printf("\t%s%s\n", label, get_string(frame, "symbol"));
	print_source("", frame);
	print_source("near ", json_object_object_get(frame, "near"));
}

static void print_stack(const struct stack *stack)
{
	json_object *frame;

	for_each_element(frame, i, json_object_object_get(stack->json, "frames"))
		print_frame("", frame);
	printf("\tbody %s\n", get_string(stack->json, "body"));
	print_frame("spawned at ", json_object_object_get(stack->json, "site"));
	putchar('\n');
}

static const char *doing(const struct goroutine *goroutine)
{
	return *goroutine->reason ? goroutine->reason : goroutine->state;
}

static void print_goroutine(const struct goroutine *goroutine)
{
	printf("goroutine %" PRIu64 " [%s", goroutine->id, doing(goroutine));
	if (*goroutine->on)
		printf(" on %s", goroutine->on);
	if (goroutine->inode)
		printf(" (inode %" PRIu64 ")", goroutine->inode);
	if (goroutine->holder)
		printf(strcmp(goroutine->reason, "join") ? " held by goroutine %" PRIu64 :
		       " (goroutine %" PRIu64 ")", goroutine->holder);
	if (goroutine->holder_thread)
		printf(" held by thread %" PRIu64, goroutine->holder_thread);
	if (goroutine->is_timed) {
		printf(", ");
		print_duration(goroutine->for_ms * NS_PER_MS);
	}
	if (goroutine->has_timeout) {
		printf(", ends in ");
		print_duration(goroutine->timeout_ms * NS_PER_MS);
	}
	if (goroutine->locks)
		printf(", holds %" PRIu64 " lock%s", goroutine->locks,
		       goroutine->locks == 1 ? "" : "s");
	printf("%s%s]", goroutine->compact ? ", compact" : "",
	       goroutine->cancelled ? ", cancelled" : "");
}

static void print_alone(const struct goroutine *goroutine)
{
	print_goroutine(goroutine);
	puts(":");
	print_stack(goroutine->stack);
}

static void print_group(const struct group *group)
{
	printf("%" PRIu64 " goroutines [%s", group->count, doing(group->members));
	if (group->max_ms) {
		printf(", up to ");
		print_duration(group->max_ms * NS_PER_MS);
	}
	puts("]:");
	for (uint64_t i = 0; i < group->count && i < MEMBERS_SHOWN; i++) {
		printf("    ");
		print_goroutine(&group->members[i]);
		putchar('\n');
	}
	if (group->count > MEMBERS_SHOWN)
		printf("    and %" PRIu64 " more\n", group->count - MEMBERS_SHOWN);
	print_stack(group->members->stack);
}

static void put_if_set(json_object *object, const char *key, uint64_t number)
{
	if (number)
		put_number(object, key, number);
}

static void put_state(json_object *object, const struct goroutine *goroutine)
{
	put_string(object, "state", goroutine->state);
	if (*goroutine->reason)
		put_string(object, "reason", goroutine->reason);
}

static json_object *put_goroutine(json_object *object, const struct goroutine *goroutine)
{
	char *names = strdupa(goroutine->on), *name;

	put_number(object, "goroutine", goroutine->id);
	put_state(object, goroutine);
	while (*goroutine->on && (name = strsep(&names, ",")))
		json_object_array_add(put_array(object, "on"), must(json_object_new_string(name)));
	if (goroutine->is_timed)
		put_number(object, "for_ms", goroutine->for_ms);
	if (goroutine->has_timeout)
		put_number(object, "timeout_ms", goroutine->timeout_ms);
	put_if_set(object, "holder", goroutine->holder);
	put_if_set(object, "holder_thread", goroutine->holder_thread);
	put_if_set(object, "inode", goroutine->inode);
	put_number(object, "locks", goroutine->locks);
	json_object_object_add(object, "compact", json_object_new_boolean(goroutine->compact));
	json_object_object_add(object, "cancelled", json_object_new_boolean(goroutine->cancelled));
	return object;
}

static void print_json_with_stack(json_object *object, const struct stack *stack)
{
	json_object_object_foreach(stack->json, key, value)
		json_object_object_add(object, key, json_object_get(value));
	print_json(object);
}

static void print_group_json(const struct group *group, const json_object *runtime)
{
	json_object *object = runtime_identity(runtime);

	put_number(object, "count", group->count);
	put_state(object, group->members);
	if (group->members->is_timed) {
		put_number(object, "min_ms", group->min_ms);
		put_number(object, "max_ms", group->max_ms);
	}
	for (uint64_t i = 0; i < group->count && i < MEMBERS_SHOWN; i++)
		json_object_array_add(put_array(object, "members"),
				      put_goroutine(must(json_object_new_object()),
						    &group->members[i]));
	print_json_with_stack(object, group->members->stack);
}

static int compare_likeness(const void *a, const void *b)
{
	const struct goroutine *left = a, *right = b;

	return compare_ids(left->stack, right->stack) ?: strcmp(doing(left), doing(right));
}

static void add_to_group(struct groups *groups, const struct goroutine *goroutine)
{
	struct group *group = tree_find(goroutine, &groups->tree, compare_likeness);

	if (!group) {
		group = must(malloc(sizeof(*group)));
		*group = (struct group){ .members = { *goroutine }, .min_ms = UINT64_MAX };
		must(tsearch(group, &groups->tree, compare_likeness));
		groups->list = must(reallocarray(groups->list, groups->count + 1, sizeof(group)));
		groups->list[groups->count++] = group;
	}
	if (group->count < MEMBERS_SHOWN)
		group->members[group->count] = *goroutine;
	group->count++;
	if (goroutine->for_ms < group->min_ms)
		group->min_ms = goroutine->for_ms;
	if (goroutine->for_ms > group->max_ms)
		group->max_ms = goroutine->for_ms;
}

static int compare_largest_first(const void *a, const void *b)
{
	const struct group *left = *(struct group *const *)a, *right = *(struct group *const *)b;

	return compare_ids(&right->count, &left->count) ?: compare_ids(left, right);
}

static void print_groups(struct groups *groups, const json_object *runtime, bool json)
{
	if (groups->count)
		qsort(groups->list, groups->count, sizeof(*groups->list), compare_largest_first);
	for (size_t i = 0; i < groups->count; i++) {
		if (json)
			print_group_json(groups->list[i], runtime);
		else if (groups->list[i]->count == 1)
			print_alone(groups->list[i]->members);
		else
			print_group(groups->list[i]);
	}
	tdestroy(groups->tree, free);
	free(groups->list);
}

static void print_deadlocks(const json_object *runtime, bool json)
{
	json_object *cycles = deadlock_take_cycles(), *cycle, *id, *object;

	for_each_element(cycle, i, cycles) {
		if (json) {
			object = runtime_identity(runtime);
			json_object_object_add(object, "deadlock", json_object_get(cycle));
			print_json(object);
			continue;
		}
		printf("deadlock: goroutine ");
		for_each_element(id, j, cycle)
			printf("%s%s waits for ", json_text(id), j ? ", which" : "");
		printf("%s\n\n", json_text(json_object_array_get_idx(cycle, 0)));
	}
	json_object_put(cycles);
}

/*
 * Goroutines are seen one after another. But those that were waiting before the dump
 * began were all waiting at once, and so a cycle among them is real.
 */
static bool waits_for_ever(const struct goroutine *goroutine, uint64_t began_ns)
{
	return goroutine->holder && !goroutine->has_timeout &&
	       goroutine->for_ms > (now_ns() - began_ns) / NS_PER_MS + TICK_MS_MAX;
}

static void dump_runtime(const json_object *runtime, const struct options *options)
{
	FILE *file = goroutines_open(get_number(runtime, "runtime"));
	uint64_t began_ns = now_ns(), count = 0;
	struct goroutine goroutine;
	struct groups groups = {};

	if (!file)
		return;
	if (!options->json && options->all)
		printf("%s:\n\n", runtime_title(runtime));
	for (; goroutines_next(file, &goroutine) && !ferror(stdout); count++) {
		if (waits_for_ever(&goroutine, began_ns))
			deadlock_note(goroutine.id, goroutine.holder);
		if (!options->all)
			add_to_group(&groups, &goroutine);
		else if (options->json)
			print_json_with_stack(put_goroutine(runtime_identity(runtime), &goroutine),
					      goroutine.stack);
		else
			print_alone(&goroutine);
	}
	fclose(file);

	if (!options->json && !options->all)
		printf("%s: %" PRIu64 " goroutine%s\n\n", runtime_title(runtime), count,
		       count == 1 ? "" : "s");
	print_groups(&groups, runtime, options->json);
	print_deadlocks(runtime, options->json);
}

int cmd_dump(const struct options *options)
{
	json_object *runtimes = choose_runtimes(options), *runtime;

	for_each_element(runtime, i, runtimes)
		dump_runtime(runtime, options);
	json_object_put(runtimes);
	return EXIT_SUCCESS;
}
