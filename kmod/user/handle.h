/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers by which a process names its runtime's files, channels and so on. */
#ifndef _KGO_USER_HANDLE_H
#define _KGO_USER_HANDLE_H

#include <kgo/group.h>

#include <linux/refcount.h>
#include <linux/xarray.h>

/* The low bits of a handle are an index. The rest is a generation. */
#define KGO_HANDLE_INDEX_BITS	24
#define KGO_HANDLES_MAX		((1U << KGO_HANDLE_INDEX_BITS) - 1)

struct kgo_handle_type {
	void (*get)(void *object);
	void (*put)(void *object);
	/* End the object and wake its waiters. May sleep, but waits for no goroutine. */
	void (*close)(void *object);
};

extern const struct kgo_handle_type kgo_chan_handle;
extern const struct kgo_handle_type kgo_file_handle;
extern const struct kgo_handle_type kgo_goroutine_handle;
extern const struct kgo_handle_type kgo_group_handle;
extern const struct kgo_handle_type kgo_timer_handle;

#define KGO_HANDLES_RECENT	256

struct kgo_handles {
	struct xarray table;
	unsigned int limit;	/* constant */
	unsigned int count;	/* the table's lock; read by anyone */
	u64 generation;		/* the table's lock */
	bool closing;		/* the table's lock */
	/* The table's lock: the newest of those whose index ends alike, to spare a walk. */
	struct kgo_handle __rcu *recent[KGO_HANDLES_RECENT] ____cacheline_aligned;
};

/* Constant once installed, but for @open_as and the fields after it. Keeps @object usable. */
struct kgo_handle {
	u64 id;
	const struct kgo_handle_type *type;
	void *object;
	struct kgo_handles *handles;
	/* The table's lock, and read by anyone: @type while it is open, else NULL. */
	const struct kgo_handle_type *open_as;
	refcount_t refs;
	atomic_t has_owner;	/* whoever sets it passes @owned to a group */
	struct kgo_owned owned;
	struct rcu_head rcu;
};

void kgo_handles_init(struct kgo_handles *handles, unsigned int limit);

/* Any that is installed from now on is closed at once. */
void kgo_handles_close_all(struct kgo_handles *handles);

/*
 * Making a handle takes two steps, so that an object such as a connection is
 * not made only to be lost for want of one. Reserving fails with -EMFILE or
 * -ENOMEM. Installing takes over the duty to close @object and returns the
 * handle's number; given an ERR_PTR(), it drops the handle and returns that error.
 */
struct kgo_handle *kgo_handle_reserve(struct kgo_handles *handles);
long kgo_handle_install(struct kgo_handle *handle, const struct kgo_handle_type *type,
			void *object);

/*
 * Returns a reference, or an ERR_PTR() of -EBADF, or of -EBADFD if the handle is
 * not of @type. NULL matches any type. Takes no lock, and never sleeps.
 */
struct kgo_handle *kgo_handle_get(struct kgo_handles *handles, u64 id,
				  const struct kgo_handle_type *type);
void kgo_handle_put(struct kgo_handle *handle);

/* Whether kgo_handle_get() would return @handle, for a caller that has a reference. */
static __always_inline bool kgo_handle_is(const struct kgo_handle *handle, u64 id,
					  const struct kgo_handle_type *type)
{
	/* A close that races with this may as well come just after. */
	return handle->id == id && data_race(handle->open_as) == type;
}

/* Another reference, for a caller that has one, or that is sure to install @handle. */
static inline struct kgo_handle *kgo_handle_hold(struct kgo_handle *handle)
{
	refcount_inc(&handle->refs);
	return handle;
}

/* As kgo_handle_get(), but returns the object, with a reference for @type's put(). */
void *kgo_handle_get_object(struct kgo_handles *handles, u64 id,
			    const struct kgo_handle_type *type);

/* Returns 0, or -EBADF if someone else closed it first. The caller keeps its reference. */
int kgo_handle_close(struct kgo_handle *handle);

static inline void kgo_handle_close_and_put(struct kgo_handle *handle)
{
	kgo_handle_close(handle);
	kgo_handle_put(handle);
}

/* Close it when @group ends. Returns 0, -EBUSY if it has an owner, or -ECANCELED. */
int kgo_handle_own(struct kgo_handle *handle, struct kgo_group *group);

#endif /* _KGO_USER_HANDLE_H */
