/* SPDX-License-Identifier: GPL-2.0 */
/* One open of /dev/kgo: a runtime, and all that its process can name in it. */
#ifndef _KGO_USER_USER_H
#define _KGO_USER_USER_H

#include <linux/kgo.h>
#include <linux/workqueue.h>

#include "sched/owner.h"
#include "user/func.h"
#include "user/handle.h"
#include "user/policy.h"
#include "user/ring.h"

/* Bits of kgo_user.state, in the order in which they are set. */
enum {
	KGO_USER_CLAIMED,	/* a set-up has begun, and not failed */
	KGO_USER_READY,		/* it has succeeded */
	KGO_USER_STOPPED,
	KGO_USER_ENDED,		/* no goroutine, M, file or pinned page is left */
};

/*
 * I: Constant once it is READY.
 * R: The same, but what it points at is only for goroutines and counted @calls.
 */
struct kgo_user {
	struct kgo_runtime *rt;		/* R */
	struct kgo_group *root;		/* I */
	struct pid *tgid;		/* I: of the owner */
	struct mm_struct *mm;		/* I: of the owner; only the struct is held */
	struct files_struct *files;	/* I: not held; see kgo_user_flush() */
	unsigned long state;		/* atomic */
	struct kgo_handles handles;
	struct kgo_funcs funcs;
	struct kgo_user_policy policy;

	refcount_t calls;		/* ioctls under way, and one from READY to teardown */
	refcount_t refs;		/* the file's, and the runtime's */
	wait_queue_head_t changed;	/* for @calls to reach zero, and for ENDED */
	struct kgo_agent agent;
	struct work_struct teardown;

	struct kgo_ring ring;
};

/* The one that the calling goroutine runs for, or NULL. Not for interrupts. */
static __always_inline struct kgo_user *kgo_user_self(void)
{
	const struct kgo_m *m = kgo_current_m();
	struct kgo_agent *agent = m ? m->rt->owner.agent : NULL;

	return agent ? container_of(agent, struct kgo_user, agent) : NULL;
}

/* A deadline of the ABI, which is not negative, as the kernel's API takes it. */
static inline ktime_t kgo_user_deadline(s64 deadline)
{
	if (deadline == KGO_DEADLINE_NONE)
		return KGO_FOREVER;
	return deadline == KGO_DEADLINE_NOW ? KGO_NOW : deadline;
}

#define KGO_IOCTL_ARGS_MAX 256

/* An ioctl for the owner of a runtime that is set up. Its argument starts with its size. */
struct kgo_ioctl {
	unsigned int cmd;
	u16 size;	/* of the argument; at most KGO_IOCTL_ARGS_MAX */
	bool replies;	/* copy the argument back after success */
	/* @args is a copy. Returns 0 or an error. */
	int (*run)(struct kgo_user *user, void *args);
};

/* What a layer above adds to the device. */
struct kgo_user_extension {
	const struct kgo_ioctl *ioctls;	/* ended by one that is all zeroes */
	u64 features;			/* for kgo_setup_args.features */
};

/* device.c: for the module's start-up and exit. @extension may be NULL, and is kept. */
int kgo_device_init(const struct kgo_user_extension *extension);
void kgo_device_exit(void);

/* ioctl.c */
extern const struct kgo_ioctl kgo_ioctls[];

/* submit.c */
int kgo_ioctl_enter(struct kgo_user *user, void *args);
int kgo_ioctl_spawn(struct kgo_user *user, void *args);
int kgo_ioctl_call(struct kgo_user *user, void *args);

/* user.c */
struct kgo_user *kgo_user_alloc(void);
void kgo_user_put(struct kgo_user *user);
int kgo_user_setup(struct kgo_user *user, struct file *filp, const struct kgo_setup_args *args);
int kgo_user_enter(struct kgo_user *user);
void kgo_user_leave(struct kgo_user *user);
void kgo_user_flush(struct kgo_user *user, struct file *filp, struct files_struct *files);
int kgo_users_init(void);
void kgo_users_exit(void);

#endif /* _KGO_USER_USER_H */
