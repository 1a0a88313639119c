/* SPDX-License-Identifier: MIT */
/* Reading /proc/kgo/goroutines, one goroutine at a time. */
#ifndef KGOCTL_GOROUTINES_H
#define KGOCTL_GOROUTINES_H

#include "kgoctl.h"

struct stack {
	uint64_t name;
	/* "body" is a symbol. "site", and each of "frames", has "symbol" and maybe a line. */
	json_object *json;
};

/* Strings are empty, and numbers zero, where the kernel gave none. */
struct goroutine {
	uint64_t id;
	const struct stack *stack;
	char state[16];
	char reason[16];
	char on[128];		/* names of objects, with commas between */
	uint64_t for_ms;
	uint64_t timeout_ms;
	uint64_t holder;
	uint64_t holder_thread;
	uint64_t inode;
	uint64_t locks;
	bool is_timed;		/* @for_ms is set */
	bool has_timeout;
	bool compact;
	bool cancelled;
};

/* Returns NULL if the runtime has ended. */
FILE *goroutines_open(uint64_t runtime);
bool goroutines_next(FILE *file, struct goroutine *goroutine);

#endif /* KGOCTL_GOROUTINES_H */
