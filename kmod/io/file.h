/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file, and how long its parts last.
 *
 * References keep the struct. Users keep the kernel's file or socket: being
 * open counts as one, and so does each attempt at an operation, but not the
 * wait between attempts. Closing therefore releases a socket at once, however
 * long its waiters take to run.
 */
#ifndef _KGO_IO_FILE_H
#define _KGO_IO_FILE_H

#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/wait.h>

#include "io/policy.h"
#include "sched/g.h"

enum kgo_file_kind {
	KGO_FILE_TCP,
	KGO_FILE_UDP,
	KGO_FILE_UNIX,
	KGO_FILE_PIPE,
	KGO_FILE_EVENTFD,
	KGO_FILE_TIMERFD,
	KGO_FILE_DISK,		/* a regular file or block device */
};

#define KGO_FILE_CLOSED INT_MIN	/* in kgo_file.users */

/* Readiness in one direction. All of it is guarded by the file's lock. */
struct kgo_poll_side {
	unsigned int events;		/* counts wake-ups; read by anyone */
	struct list_head waiters;	/* woken one at a time */
	struct list_head watchers;	/* woken all together */
};

/* The file's lasting place on one of the kernel's wait queues. */
struct kgo_poll_hook {
	struct wait_queue_entry entry;
	struct wait_queue_head *queue;
};

/*
 * What guards each field:
 *
 * I: Constant once the file is attached.
 * U: The same, but what it points at is only for users.
 * L: @lock.
 * M: @leftover_lock.
 * S: The lock of the server that accepted it.
 * A: Atomic operations.
 */
struct kgo_file {
	refcount_t refs;
	atomic_t users;			/* A: a count, and KGO_FILE_CLOSED */
	atomic_t turn;			/* A: enum kgo_turn */
	u8 kind;			/* I: enum kgo_file_kind */
	bool datagrams;			/* I: it keeps the boundaries of messages */
	bool draining;			/* L: read by anyone */
	bool released;			/* A: the last user has let go */
	struct socket *sock;		/* U: NULL unless it is a socket */
	struct file *filp;		/* U: NULL if it is borrowed */
	struct kgo_leftover *leftover;	/* M: anyone may test it */
	spinlock_t lock;
	struct kgo_poll_side sides[2];	/* L: for READ and WRITE */
	struct list_head turn_waiters;	/* L */
	struct kgo_poll_hook hooks[2];	/* I */
	struct kgo_io_policy *policy;	/* I */
	struct kgo_owned owned;
	struct list_head served;	/* S */
	struct mutex leftover_lock;
};

static inline bool kgo_file_closed(const struct kgo_file *file)
{
	return atomic_read(&file->users) < 0;
}

void kgo_file_release(struct kgo_file *file, bool may_sleep);

/* Become a user, unless the file is closed. The caller holds a reference. */
static inline bool kgo_file_enter(struct kgo_file *file)
{
	return atomic_inc_unless_negative(&file->users);
}

static inline void __kgo_file_leave(struct kgo_file *file, bool may_sleep)
{
	if (unlikely(atomic_dec_return(&file->users) == KGO_FILE_CLOSED))
		kgo_file_release(file, may_sleep);
}

/* Undo kgo_file_enter(). May sleep. */
static inline void kgo_file_leave(struct kgo_file *file)
{
	__kgo_file_leave(file, true);
}

/*
 * A file is made in steps, so that whatever can run short is in hand before a
 * connection is accepted. kgo_file_alloc() returns an open file or an ERR_PTR().
 * kgo_file_attach() takes over the reference to @filp, or borrows @sock if that
 * is NULL. Attached or not, the file ends with kgo_close().
 */
struct kgo_file *kgo_file_alloc(struct kgo_io_policy *policy);
int kgo_file_attach(struct kgo_file *file, struct file *filp, struct socket *sock);

/* Give a new file to @group and return it; or, after @err, close it and return the error. */
struct kgo_file *kgo_file_finish(struct kgo_file *file, struct kgo_group *group, int err);

/* Whether @addr suits a socket, and its policy allows it. For users. */
int kgo_addr_check(const struct kgo_file *file, const struct kgo_addr *addr, bool dial);

/* Returns 0, -ENOTSOCK, -EINVAL or -EBADF. */
int kgo_check_listening(struct kgo_file *file);

/* For the module's start-up and exit. */
int kgo_io_init(void);
void kgo_io_exit(void);

#endif /* _KGO_IO_FILE_H */
