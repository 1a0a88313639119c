/* SPDX-License-Identifier: GPL-2.0 */
/* The beginning and end of a goroutine. */
#ifndef _KGO_SCHED_SPAWN_H
#define _KGO_SCHED_SPAWN_H

#include "sched/group.h"

void kgo_g_main(void);
void kgo_g_finish(struct kgo_m *m, struct kgo_g *g);
unsigned long kgo_gs_free(struct kgo_runtime *rt, unsigned long count);
int kgo_gs_init(void);
void kgo_gs_exit(void);

/* g.c */
struct kgo_g *kgo_g_alloc(struct kgo_runtime *rt);

#endif /* _KGO_SCHED_SPAWN_H */
