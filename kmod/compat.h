/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernel versions. Each names the release in which it ends. */
#ifndef _KGO_COMPAT_H
#define _KGO_COMPAT_H

#include <linux/version.h>

#ifdef __ASSEMBLY__

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
#define UNWIND_HINT_END_OF_STACK UNWIND_HINT_EMPTY
#endif

#else /* !__ASSEMBLY__ */

#include <linux/sched.h>
#include <linux/shrinker.h>
#include <linux/slab.h>

/* Before 6.2, modules cannot reach the variable. */
static __always_inline void kgo_set_top_of_stack(unsigned long top)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0)
	raw_cpu_write(pcpu_hot.top_of_stack, top);
#endif
}

#ifndef __no_stack_protector	/* until 6.4 */
#define __no_stack_protector __attribute__((__no_stack_protector__))
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
static inline bool task_is_runnable(struct task_struct *task)
{
	return READ_ONCE(task->on_rq);
}
#endif

typedef unsigned long (*kgo_shrink_fn_t)(struct shrinker *shrinker, struct shrink_control *control);

/* Until 6.7, the caller allocates a shrinker. */
static inline struct shrinker *kgo_shrinker_create(kgo_shrink_fn_t count, kgo_shrink_fn_t scan)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
	struct shrinker *shrinker = shrinker_alloc(0, "kgo");
#else
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);
#endif

	if (!shrinker)
		return NULL;
	shrinker->count_objects = count;
	shrinker->scan_objects = scan;
	/* Nothing in a pool takes I/O to make again. */
	shrinker->seeks = 0;
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
	shrinker_register(shrinker);
#else
	if (register_shrinker(shrinker, "kgo")) {
		kfree(shrinker);
		return NULL;
	}
#endif
	return shrinker;
}

static inline void kgo_shrinker_destroy(struct shrinker *shrinker)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
	shrinker_free(shrinker);
#else
	unregister_shrinker(shrinker);
	kfree(shrinker);
#endif
}

#endif /* !__ASSEMBLY__ */

#endif /* _KGO_COMPAT_H */
