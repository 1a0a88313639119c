/* SPDX-License-Identifier: GPL-2.0 */
/* A runtime's functions: what its process can spawn by number, having named it. */
#ifndef _KGO_USER_FUNC_H
#define _KGO_USER_FUNC_H

#include <kgo/export.h>

#include <linux/kgo.h>
#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/xarray.h>

#define KGO_FUNCS_MAX 1024

/* The code behind a name. Its owner embeds it; all but @refs is constant. */
struct kgo_body {
	long (*call)(struct kgo_body *body, struct kgo_args *args);
	/* For the last reference. Its memory must last for an RCU grace period more. */
	void (*release)(struct kgo_body *body);
	refcount_t refs;
	bool compact;
	bool exported;	/* one of all runtimes' functions, not this one's own */
};

struct kgo_funcs {
	struct mutex lock;	/* for changes; readers use RCU */
	struct xarray table;	/* of struct kgo_func, which stay until the end */
};

/* Constant, but for @body. */
struct kgo_func {
	struct kgo_body __rcu *body;	/* funcs->lock */
	bool compact;
	u32 id;
	char name[KGO_NAME_MAX];
};

static inline void kgo_body_put(struct kgo_body *body)
{
	if (refcount_dec_and_test(&body->refs))
		body->release(body);
}

/* The code that @func stands for now. @try_get fails only on a body that has been replaced. */
static __always_inline struct kgo_body *kgo_func_body(const struct kgo_func *func,
						      bool (*try_get)(struct kgo_body *body))
{
	struct kgo_body *body;

	rcu_read_lock();
	do {
		body = rcu_dereference(func->body);
	} while (!try_get(body));
	rcu_read_unlock();
	return body;
}

void kgo_funcs_init(struct kgo_funcs *funcs);
void kgo_funcs_destroy(struct kgo_funcs *funcs);

/* Returns 0, -EINVAL or -ENAMETOOLONG, and reads at most KGO_NAME_MAX bytes. */
int kgo_func_check_name(const char *name);

/*
 * Give @name this body, with a new reference, and return the name's number. Calls
 * that have started finish on the old body. Fails with -ENOSPC, -ENOMEM, a bad
 * name's error, or -EEXIST if the two bodies are not equally compact.
 */
int kgo_func_register(struct kgo_funcs *funcs, const char *name, struct kgo_body *body);

/* Refuse what that would refuse. Else the number that @name has already, or 0. */
int kgo_func_check(struct kgo_funcs *funcs, const char *name, const struct kgo_body *body);

/* The number of the runtime's own function @name, else of the export; or -ENOENT. */
int kgo_func_lookup(struct kgo_funcs *funcs, const char *name);

/* The function that was registered as @name, which lasts as long as @funcs; or NULL. */
struct kgo_func *kgo_func_find_own(struct kgo_funcs *funcs, const char *name);

/* Whether to spawn function @id as a compact goroutine, which never changes; or -ENOENT. */
int kgo_func_compact(struct kgo_funcs *funcs, u32 id);

/* Whether function @id stands for @body just now. */
bool kgo_func_is(struct kgo_funcs *funcs, u32 id, const struct kgo_body *body);

/* Run function @id in the calling goroutine, or return -ENOENT. */
long kgo_func_call(struct kgo_funcs *funcs, u32 id, struct kgo_args *args);

/* The body that is exported or built in as @name, with a reference; or NULL. */
struct kgo_body *kgo_export_find(const char *name);

/* The built-in body @name, which needs no reference; or NULL. */
struct kgo_body *kgo_builtin_find(const char *name);

#endif /* _KGO_USER_FUNC_H */
