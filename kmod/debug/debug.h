/* SPDX-License-Identifier: GPL-2.0 */
/* Counters, dumps and the watchdog. Documentation/watching.rst describes the files. */
#ifndef _KGO_DEBUG_DEBUG_H
#define _KGO_DEBUG_DEBUG_H

#include <linux/proc_fs.h>

#include "sched/census.h"

/* For the module's start-up and exit. */
int kgo_debug_init(void);
void kgo_debug_exit(void);

/* files.c: as kgo_runtime_pin_from() and kgo_runtime_pin(), among what @file may show. */
struct kgo_runtime *kgo_visible_from(const struct file *file, u64 id);
struct kgo_runtime *kgo_visible(const struct file *file, u64 id);

/* counters.c, dump.c */
extern const struct proc_ops kgo_counters_proc_ops;
extern const struct file_operations kgo_counters_fops;
extern const struct proc_ops kgo_dump_proc_ops;
void kgo_dump_init(void);

/* latency.c */
int kgo_latency_start(struct kgo_runtime *rt);
void kgo_latency_stop(struct kgo_runtime *rt);
void kgo_latency_show(struct seq_file *seq, const struct kgo_runtime *rt);

/* watchdog.c */
void kgo_watchdog_init(void);
void kgo_watchdog_exit(void);

#endif /* _KGO_DEBUG_DEBUG_H */
