/* SPDX-License-Identifier: GPL-2.0 */
/* Finding every runtime and every goroutine, for those who only watch. */
#ifndef _KGO_SCHED_CENSUS_H
#define _KGO_SCHED_CENSUS_H

#include "sched/sched.h"

struct kgo_runtime *kgo_runtime_pin_from(u64 id);
struct kgo_runtime *kgo_runtime_pin(u64 id);
void kgo_runtime_unpin(struct kgo_runtime *rt);
void kgo_runtime_wait_unpinned(struct kgo_runtime *rt);

void kgo_census_add(struct kgo_g *g);
void kgo_census_remove(struct kgo_g *g);
void kgo_census_sync(struct kgo_runtime *rt);
void kgo_census_destroy(struct kgo_runtime *rt);

struct kgo_g *kgo_cursor_open(struct kgo_runtime *rt);
struct kgo_g *kgo_cursor_next(struct kgo_g *cursor);
void kgo_cursor_close(struct kgo_g *cursor);

/* wait.c */
bool kgo_wait_hold(struct kgo_g *g);
void kgo_wait_release(struct kgo_g *g);

#endif /* _KGO_SCHED_CENSUS_H */
