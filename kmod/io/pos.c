// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>

#include "io/pos.h"

loff_t kgo_pos_reserve(struct file *filp, size_t len)
{
	loff_t pos;

	if (READ_ONCE(filp->f_flags) & O_APPEND || !mutex_trylock(&filp->f_pos_lock))
		return KGO_AT_POS;
	pos = filp->f_pos;
	if (pos <= i_size_read(filp->f_mapping->host) - (loff_t)len)
		WRITE_ONCE(filp->f_pos, pos + len);
	else
		pos = KGO_AT_POS;
	mutex_unlock(&filp->f_pos_lock);
	return pos;
}

bool kgo_pos_move_back(struct file *filp, loff_t from, loff_t to)
{
	bool unmoved;

	mutex_lock(&filp->f_pos_lock);
	unmoved = filp->f_pos == from;
	if (unmoved)
		WRITE_ONCE(filp->f_pos, to);
	mutex_unlock(&filp->f_pos_lock);
	return unmoved;
}

loff_t kgo_pos_tell(struct kgo_file *file)
{
	loff_t pos;

	/* Whatever the caller does next with a closed file fails. */
	if (!kgo_file_enter(file))
		return 0;
	pos = READ_ONCE(file->filp->f_pos);
	kgo_file_leave(file);
	return pos;
}

bool kgo_pos_rewind(struct kgo_file *file, loff_t from, loff_t to)
{
	bool moved;

	if (!kgo_file_enter(file))
		return false;
	moved = kgo_pos_move_back(file->filp, from, to);
	kgo_file_leave(file);
	return moved;
}
