// SPDX-License-Identifier: GPL-2.0
/* Functions that other modules offer to user programs, and what they may call. */
#include <linux/slab.h>

#include "user/user.h"

/* Runtimes that looked it up keep this after the module has gone. */
struct kgo_export {
	struct kgo_body body;
	struct list_head node;		/* exports_lock */
	spinlock_t lock;		/* guards the next two */
	kgo_export_fn_t fn;		/* NULL once withdrawn */
	struct list_head calls;
	wait_queue_head_t idle;		/* for @calls to empty */
	struct rcu_head rcu;
	char name[KGO_NAME_MAX];
};

/*
 * On the stack of a goroutine that is in the function, and which is not compact.
 * Guarded by the export's lock.
 */
struct kgo_export_call {
	struct list_head node;
	struct kgo_g *g;	/* NULL once it has been cancelled */
};

static DEFINE_MUTEX(exports_lock);
static LIST_HEAD(exports);

static long export_call(struct kgo_body *body, struct kgo_args *args)
{
	struct kgo_export *export = container_of(body, struct kgo_export, body);
	struct kgo_export_call call = { .g = kgo_current_g() };
	kgo_export_fn_t fn;
	long result;

	spin_lock(&export->lock);
	fn = export->fn;
	if (fn)
		list_add_tail(&call.node, &export->calls);
	spin_unlock(&export->lock);
	if (!fn)
		return -ENOENT;

	result = fn(args);

	spin_lock(&export->lock);
	list_del(&call.node);
	if (!export->fn && list_empty(&export->calls))
		wake_up(&export->idle);
	spin_unlock(&export->lock);
	return result;
}

static void export_release(struct kgo_body *body)
{
	struct kgo_export *export = container_of(body, struct kgo_export, body);

	kfree_rcu(export, rcu);
}

static struct kgo_body *find(const char *name)
{
	struct kgo_export *export;

	lockdep_assert_held(&exports_lock);
	list_for_each_entry(export, &exports, node)
		if (!strcmp(export->name, name))
			return &export->body;
	return kgo_builtin_find(name);
}

struct kgo_body *kgo_export_find(const char *name)
{
	struct kgo_body *body;

	mutex_lock(&exports_lock);
	body = find(name);
	if (body)
		refcount_inc(&body->refs);
	mutex_unlock(&exports_lock);
	return body;
}

struct kgo_export *kgo_export(const char *name, kgo_export_fn_t fn)
{
	int err = kgo_func_check_name(name);
	struct kgo_export *export;

	if (err)
		return ERR_PTR(err);
	export = kzalloc(sizeof(*export), GFP_KERNEL);
	if (!export)
		return ERR_PTR(-ENOMEM);

	export->body.call = export_call;
	export->body.release = export_release;
	export->body.exported = true;
	refcount_set(&export->body.refs, 1);
	spin_lock_init(&export->lock);
	export->fn = fn;
	INIT_LIST_HEAD(&export->calls);
	init_waitqueue_head(&export->idle);
	strscpy(export->name, name, sizeof(export->name));

	mutex_lock(&exports_lock);
	if (find(name)) {
		kfree(export);
		export = ERR_PTR(-EEXIST);
	} else {
		list_add_tail(&export->node, &exports);
	}
	mutex_unlock(&exports_lock);
	return export;
}
EXPORT_SYMBOL_GPL(kgo_export);

/* A cancelled call moves to the back, so the lock can be dropped along the way. */
static void cancel_calls(struct kgo_export *export)
{
	struct kgo_export_call *call;

	while ((call = list_first_entry_or_null(&export->calls, typeof(*call), node)) && call->g) {
		kgo_cancel(call->g);
		call->g = NULL;
		list_move_tail(&call->node, &export->calls);
		cond_resched_lock(&export->lock);
	}
}

void kgo_unexport(struct kgo_export *export)
{
	if (IS_ERR_OR_NULL(export))
		return;

	mutex_lock(&exports_lock);
	list_del(&export->node);
	mutex_unlock(&exports_lock);

	spin_lock(&export->lock);
	export->fn = NULL;
	cancel_calls(export);
	wait_event_cmd(export->idle, list_empty(&export->calls),
		       spin_unlock(&export->lock), spin_lock(&export->lock));
	spin_unlock(&export->lock);
	kgo_body_put(&export->body);
}
EXPORT_SYMBOL_GPL(kgo_unexport);

int kgo_post(const struct kgo_args *args, s64 result, s64 value)
{
	struct kgo_user *user = kgo_user_self();
	const struct kgo_cqe cqe = {
		.user_data = args->user_data,
		.result = result,
		.value = value,
		.flags = KGO_CQE_MORE,
	};

	if (!user)
		return -EPERM;
	return kgo_safe_point() ?: kgo_ring_post(&user->ring, &cqe, args->deadline);
}
EXPORT_SYMBOL_GPL(kgo_post);

static void *own_object(u64 handle, const struct kgo_handle_type *type)
{
	struct kgo_user *user = kgo_user_self();

	return user ? kgo_handle_get_object(&user->handles, handle, type) : ERR_PTR(-EPERM);
}

struct kgo_chan *kgo_handle_chan(u64 handle)
{
	return own_object(handle, &kgo_chan_handle);
}
EXPORT_SYMBOL_GPL(kgo_handle_chan);

struct kgo_file *kgo_handle_file(u64 handle)
{
	return own_object(handle, &kgo_file_handle);
}
EXPORT_SYMBOL_GPL(kgo_handle_file);
