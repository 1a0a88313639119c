/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A disk file's position. Descriptors and other imports may share it, so it
 * changes only under f_pos_lock. That is a mutex, and is never held while parked.
 */
#ifndef _KGO_IO_POS_H
#define _KGO_IO_POS_H

#include "io/file.h"

/*
 * Move the position past @len bytes in advance, for a request that parks, and
 * return where it was. Returns KGO_AT_POS instead, if that would take a wait, or
 * the request might end anywhere else.
 */
loff_t kgo_pos_reserve(struct file *filp, size_t len);

/* Set the position to @to, if it is still @from. Returns whether it was. */
bool kgo_pos_move_back(struct file *filp, loff_t from, loff_t to);

/* For a caller that has a reference and is not a user: where it is, and the same move. */
loff_t kgo_pos_tell(struct kgo_file *file);
bool kgo_pos_rewind(struct kgo_file *file, loff_t from, loff_t to);

#endif /* _KGO_IO_POS_H */
