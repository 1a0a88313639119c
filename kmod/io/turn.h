/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file's turn is a first-come, first-served lock. It is held for the whole of
 * a write, and while a disk file's position is in use. Like any kgo lock it
 * puts off its holder's suspension, so taking it starts with a safe point.
 */
#ifndef _KGO_IO_TURN_H
#define _KGO_IO_TURN_H

#include "io/file.h"

enum kgo_turn {
	KGO_TURN_FREE,
	KGO_TURN_HELD,
	KGO_TURN_WANTED,	/* held, and others may be waiting */
};

int kgo_turn_wait(struct kgo_file *file, ktime_t deadline);
void kgo_turn_pass(struct kgo_file *file);

/* @g is kgo_current_g(). */
static __always_inline bool __kgo_turn_try(struct kgo_file *file, struct kgo_g *g)
{
	if (atomic_cmpxchg_acquire(&file->turn, KGO_TURN_FREE, KGO_TURN_HELD) != KGO_TURN_FREE)
		return false;
	kgo_locker_count(g, 1);
	return true;
}

static inline bool kgo_turn_try(struct kgo_file *file)
{
	return __kgo_turn_try(file, kgo_current_g());
}

static inline int kgo_turn_take(struct kgo_file *file, ktime_t deadline)
{
	return kgo_safe_point() ?: likely(kgo_turn_try(file)) ? 0 : kgo_turn_wait(file, deadline);
}

static __always_inline void __kgo_turn_end(struct kgo_file *file, struct kgo_g *g)
{
	kgo_locker_count(g, -1);
	if (atomic_cmpxchg_release(&file->turn, KGO_TURN_HELD, KGO_TURN_FREE) != KGO_TURN_HELD)
		kgo_turn_pass(file);
}

static inline void kgo_turn_end(struct kgo_file *file)
{
	__kgo_turn_end(file, kgo_current_g());
}

#endif /* _KGO_IO_TURN_H */
