// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "sched/g.h"
#include "user/func.h"

void kgo_funcs_init(struct kgo_funcs *funcs)
{
	mutex_init(&funcs->lock);
	xa_init_flags(&funcs->table, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
}

void kgo_funcs_destroy(struct kgo_funcs *funcs)
{
	struct kgo_func *func;
	unsigned long id;

	xa_for_each(&funcs->table, id, func) {
		kgo_body_put(rcu_dereference_protected(func->body, true));
		kfree(func);
	}
	xa_destroy(&funcs->table);
}

int kgo_func_check_name(const char *name)
{
	if (strnlen(name, KGO_NAME_MAX) == KGO_NAME_MAX)
		return -ENAMETOOLONG;
	return *name ? 0 : -EINVAL;
}

static struct kgo_func *find(struct kgo_funcs *funcs, const char *name)
{
	struct kgo_func *func;
	unsigned long id;

	xa_for_each(&funcs->table, id, func)
		if (!strcmp(func->name, name))
			return func;
	return NULL;
}

static int add(struct kgo_funcs *funcs, const char *name, struct kgo_body *body)
{
	struct kgo_func *func = kzalloc(sizeof(*func), GFP_KERNEL_ACCOUNT);
	int err;

	if (!func)
		return -ENOMEM;
	strscpy(func->name, name, sizeof(func->name));
	func->compact = body->compact;
	RCU_INIT_POINTER(func->body, body);

	err = xa_alloc(&funcs->table, &func->id, func, XA_LIMIT(1, KGO_FUNCS_MAX),
		       GFP_KERNEL_ACCOUNT);
	if (err) {
		kfree(func);
		return err == -EBUSY ? -ENOSPC : err;
	}
	refcount_inc(&body->refs);
	return func->id;
}

static int bind_name(struct kgo_funcs *funcs, const char *name, struct kgo_body *body)
{
	struct kgo_func *func = find(funcs, name);

	if (!func)
		return add(funcs, name, body);
	if (func->compact != body->compact)
		return -EEXIST;
	refcount_inc(&body->refs);
	kgo_body_put(rcu_replace_pointer(func->body, body, lockdep_is_held(&funcs->lock)));
	return func->id;
}

int kgo_func_register(struct kgo_funcs *funcs, const char *name, struct kgo_body *body)
{
	int ret = kgo_func_check_name(name);

	if (ret)
		return ret;
	mutex_lock(&funcs->lock);
	ret = bind_name(funcs, name, body);
	mutex_unlock(&funcs->lock);
	return ret;
}

static struct kgo_func *find_own(struct kgo_funcs *funcs, const char *name)
{
	struct kgo_func *func = find(funcs, name);

	if (!func || rcu_dereference_protected(func->body, lockdep_is_held(&funcs->lock))->exported)
		return NULL;
	return func;
}

int kgo_func_check(struct kgo_funcs *funcs, const char *name, const struct kgo_body *body)
{
	int ret = kgo_func_check_name(name);
	const struct kgo_func *func;

	if (ret)
		return ret;
	mutex_lock(&funcs->lock);
	func = find(funcs, name);
	if (func)
		ret = func->compact == body->compact ? func->id : -EEXIST;
	else if (xa_load(&funcs->table, KGO_FUNCS_MAX))
		ret = -ENOSPC;
	mutex_unlock(&funcs->lock);
	return ret;
}

struct kgo_func *kgo_func_find_own(struct kgo_funcs *funcs, const char *name)
{
	struct kgo_func *func;

	mutex_lock(&funcs->lock);
	func = find_own(funcs, name);
	mutex_unlock(&funcs->lock);
	return func;
}

int kgo_func_lookup(struct kgo_funcs *funcs, const char *name)
{
	int ret = kgo_func_check_name(name);
	struct kgo_body *body;
	struct kgo_func *func;

	if (ret)
		return ret;

	mutex_lock(&funcs->lock);
	func = find_own(funcs, name);
	if (func) {
		ret = func->id;
	} else {
		/* The export may have been withdrawn or replaced since the last look-up. */
		body = kgo_export_find(name);
		ret = body ? bind_name(funcs, name, body) : -ENOENT;
		if (body)
			kgo_body_put(body);
	}
	mutex_unlock(&funcs->lock);
	return ret;
}

int kgo_func_compact(struct kgo_funcs *funcs, u32 id)
{
	const struct kgo_func *func = xa_load(&funcs->table, id);

	return func ? func->compact : -ENOENT;
}

bool kgo_func_is(struct kgo_funcs *funcs, u32 id, const struct kgo_body *body)
{
	const struct kgo_func *func = xa_load(&funcs->table, id);

	return func && rcu_access_pointer(func->body) == body;
}

static __always_inline bool try_get_body(struct kgo_body *body)
{
	return refcount_inc_not_zero(&body->refs);
}

long kgo_func_call(struct kgo_funcs *funcs, u32 id, struct kgo_args *args)
{
	struct kgo_func *func = xa_load(&funcs->table, id);
	struct kgo_body *body;
	long result;

	/* The second case is a number that meant nothing when the caller was spawned. */
	if (!func || (kgo_current_g()->compact && !func->compact))
		return -ENOENT;

	body = kgo_func_body(func, try_get_body);
	result = body->call(body, args);
	kgo_body_put(body);
	return result;
}
