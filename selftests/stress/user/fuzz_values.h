/* SPDX-License-Identifier: GPL-2.0 */
/* Making up the fields of a request: mostly ones that make sense, and now and then not. */
#ifndef KGO_STRESS_FUZZ_VALUES_H
#define KGO_STRESS_FUZZ_VALUES_H

#include "fuzzer.h"

/* Buffers are here. Another thread unmaps its pages and maps them again. */
#define ARENA_PAGE	4096
#define ARENA_PAGES	32

extern char *arena;

/*
 * A letter for each kind of value.
 *
 * Handles:	c channel, t timer, g group, f file, v server, i goroutine, k ticket,
 *		h any of those, G a group or none
 * Pointers:	b buffer, a socket address, s select cases
 * Numbers:	n size, e size of an element, o offset, m small, y 0 or 1, d deadline,
 *		u duration, p type of socket, F function, - zero
 */
uint64_t make_value(char kind);

/* Forget all values, for a new runtime. */
void forget_values(void);

/* Offer a handle or function to later calls of make_value(). A failure is ignored. */
void offer_value(char kind, int64_t value);
void offer_address(const struct kgo_sockaddr *addr);

/* The kind of handle that an operation returns, or 0. */
char result_kind(unsigned int op);

struct kgo_sqe make_sqe(void);

/* fuzz_files.c */
void offer_files(struct kgo *kgo);

/* fuzz_kfuncs.c */
void load_script(void);
int script_program(void);
void write_script(void);
void run_script_outside_goroutine(void);

#endif /* KGO_STRESS_FUZZ_VALUES_H */
