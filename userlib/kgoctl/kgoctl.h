/* SPDX-License-Identifier: MIT */
#ifndef KGOCTL_H
#define KGOCTL_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define RUNTIMES_FILE	"/proc/kgo/runtimes"
#define GOROUTINES_FILE	"/proc/kgo/goroutines"
#define EXIT_USAGE	2

#define NS_PER_MS	1000000ULL
#define NS_PER_S	1000000000ULL

struct options {
	uint64_t pid;		/* 0 for any, as is the next */
	uint64_t runtime;
	bool json;
	bool all;
	const char *output;
	uint64_t duration_ns;	/* 0 for no limit */
	uint64_t buffer_mib;
	char **args;		/* what is left of the command line */
	int nr_args;
};

/* Each returns the exit status. */
int cmd_stat(const struct options *options);
int cmd_maxprocs(const struct options *options);
int cmd_dump(const struct options *options);
int cmd_trace(const struct options *options);
int cmd_log(const struct options *options);

/* util.c. Whatever fails here says why and exits. */
void *must(void *allocated);
uint64_t parse_number(const char *text, uint64_t min, uint64_t max);
uint64_t parse_seconds(const char *text);
uint64_t now_ns(void);
void sleep_ns(uint64_t ns);
void flush_output(void);
void print_duration(uint64_t ns);
char *printable(const char *text);
void *tree_find(const void *key, void **tree, int (*compare)(const void *, const void *));
int compare_ids(const void *a, const void *b);

void put_number(json_object *object, const char *key, int64_t number);
void put_string(json_object *object, const char *key, const char *string);
json_object *put_array(json_object *object, const char *key);
uint64_t get_number(const json_object *object, const char *key);
const char *get_string(const json_object *object, const char *key);
const char *json_text(json_object *object);
void print_json(json_object *object);

/* Declares @i. Afterwards @element is NULL, unless the loop was left early. */
#define for_each_element(element, i, array) \
	for (size_t i = 0; ((element) = json_object_array_get_idx(array, i)); i++)

/* runtimes.c */
int open_kgo_file(const char *path);
json_object *read_runtimes(const struct options *options);
json_object *choose_runtimes(const struct options *options);
json_object *find_runtime(json_object *runtimes, uint64_t id);
json_object *runtime_identity(const json_object *runtime);
char *runtime_title(const json_object *runtime);

/* bpf_lines.c: add "file", "line" and "source" to @frame, if @symbol is in a BPF program. */
void add_source_line(json_object *frame, const char *symbol);

/* deadlock.c: note who waits for whom, then take the cycles as an array of arrays of ids. */
void deadlock_note(uint64_t waiter, uint64_t holder);
json_object *deadlock_take_cycles(void);

#endif /* KGOCTL_H */
