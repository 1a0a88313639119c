/* SPDX-License-Identifier: GPL-2.0 */
/* The bounds on a process's files, and where its goroutines may dial. */
#ifndef _KGO_USER_POLICY_H
#define _KGO_USER_POLICY_H

#include <linux/mutex.h>
#include <linux/rbtree.h>

#include "io/policy.h"

struct kgo_user_policy {
	struct kgo_io_policy io;
	struct task_struct *task;	/* constant; held for the process's rlimits */
	struct mutex lock;		/* guards @destinations */
	struct rb_root destinations;
};

/* For the calling process. A @max_pinned of 0 selects the default. */
void kgo_policy_init(struct kgo_user_policy *policy, u64 max_pinned);
void kgo_policy_destroy(struct kgo_user_policy *policy);

/* kgo_file_import() for the process. If it connected this socket, it may dial the peer. */
struct kgo_file *kgo_policy_import(struct kgo_user_policy *policy, struct file *filp);

#endif /* _KGO_USER_POLICY_H */
