// SPDX-License-Identifier: GPL-2.0
/* Select, for user programs. Elements pass through kernel memory, since theirs can fault. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "user/op.h"

/* What a case needs besides its struct kgo_case. */
struct user_case {
	const struct kgo_select_case *abi;
	struct kgo_handle *handle;	/* NULL if it is off */
	void *elem;			/* NULL if it moves no bytes */
	u64 word;	/* is @elem, if that is enough */
};

static const struct kgo_handle_type *const case_types[] = {
	[KGO_ON_SEND] = &kgo_chan_handle,
	[KGO_ON_RECV] = &kgo_chan_handle,
	[KGO_ON_TIMER] = &kgo_timer_handle,
	[KGO_ON_CANCELLED] = &kgo_group_handle,
	[KGO_ON_FINISHED] = &kgo_group_handle,
	[KGO_ON_READABLE] = &kgo_file_handle,
	[KGO_ON_WRITABLE] = &kgo_file_handle,
};

const struct kgo_handle_type *kgo_case_type(u32 kind)
{
	if (kind >= ARRAY_SIZE(case_types))
		return NULL;
	return case_types[array_index_nospec(kind, ARRAY_SIZE(case_types))];
}

/* Inline, since copies of a constant size need no checks at run time. */
static __always_inline int copy_elem_in(const struct user_case *c, size_t size)
{
	void __user *addr = u64_to_user_ptr(c->abi->addr);

	if (copy_from_user(c->elem, addr, size))
		return -EFAULT;
	/* Writing back what is there proves that a received element has somewhere to go. */
	return c->abi->kind == KGO_ON_RECV && copy_to_user(addr, c->elem, size) ? -EFAULT : 0;
}

static int fetch_elem(struct user_case *c)
{
	bool receives = c->abi->kind == KGO_ON_RECV;
	int err = kgo_check_elem_size(c->handle->object, c->abi->addr, c->abi->len, receives);

	if (err || !c->abi->len)
		return err;
	c->elem = c->abi->len <= sizeof(c->word) ? &c->word :
						  kvmalloc(c->abi->len, GFP_KERNEL_ACCOUNT);
	if (!c->elem)
		return -ENOMEM;
	if (c->abi->len == sizeof(u64))
		return copy_elem_in(c, sizeof(u64));
	return copy_elem_in(c, c->abi->len);
}

static int fetch_case(struct kgo_user *user, struct user_case *c)
{
	const struct kgo_handle_type *type;
	struct kgo_handle *handle;

	type = kgo_case_type(c->abi->kind);
	if (!type || (type != &kgo_chan_handle && (c->abi->addr || c->abi->len)))
		return -EINVAL;
	if (!c->abi->handle)
		return 0;

	handle = kgo_handle_get(&user->handles, c->abi->handle, type);
	if (IS_ERR(handle))
		return PTR_ERR(handle);
	c->handle = handle;
	return type == &kgo_chan_handle ? fetch_elem(c) : 0;
}

struct kgo_case kgo_case_of(u32 kind, void *object, void *elem)
{
	switch (kind) {
	case KGO_ON_SEND:
		return kgo_case_send_raw(object, elem);
	case KGO_ON_RECV:
		return kgo_case_recv_raw(object, elem);
	case KGO_ON_TIMER:
		return kgo_case_timer(object);
	case KGO_ON_CANCELLED:
		return kgo_case_cancelled(object);
	case KGO_ON_FINISHED:
		return kgo_case_finished(object);
	case KGO_ON_READABLE:
		return kgo_case_readable(object);
	default:
		return kgo_case_writable(object);
	}
}

static long choose(struct kgo_request *req, const struct kgo_case *cases, unsigned int count)
{
	unsigned int flags = req->sqe->op_flags & KGO_SELECT_IN_ORDER ? KGO_SELECT_ORDERED : 0;
	int ret, status = 0;

	if (req->deadline == KGO_NOW)
		flags |= KGO_SELECT_NOWAIT;
	ret = kgo_select_cases(cases, count, flags, &status, req->deadline);
	req->value = status;
	return ret == -EAGAIN ? -ETIMEDOUT : ret;
}

static long select_with(struct kgo_request *req, struct user_case *own, struct kgo_case *cases,
			struct kgo_select_case *abis)
{
	unsigned int count = req->sqe->len;
	const struct user_case *chosen;
	bool any_on = false;
	void *object;
	long ret;

	if (copy_from_user(abis, u64_to_user_ptr(req->sqe->addr), count * sizeof(*abis)))
		return -EFAULT;
	for (unsigned int i = 0; i < count; i++) {
		own[i].abi = &abis[i];
		ret = fetch_case(req->user, &own[i]);
		if (ret)
			return ret;
		object = own[i].handle ? own[i].handle->object : NULL;
		cases[i] = kgo_case_of(abis[i].kind, object, own[i].elem);
		any_on |= !!own[i].handle;
	}

	/* A thread that waited for nothing at all would hold up teardown. */
	if (!any_on) {
		ret = kgo_select(NULL, req->deadline, kgo_case_cancelled(req->user->root));
		return ret ?: -ECANCELED;
	}

	ret = choose(req, cases, count);
	if (ret < 0 || req->value)
		return ret;
	chosen = &own[ret];
	if (chosen->abi->kind == KGO_ON_RECV &&
	    copy_to_user(u64_to_user_ptr(chosen->abi->addr), chosen->elem, chosen->abi->len))
		return -EFAULT;
	return ret;
}

long kgo_op_select(struct kgo_request *req)
{
	unsigned int count = req->sqe->len;
	struct kgo_select_case *abis;
	struct kgo_case *cases;
	struct user_case *own;
	long ret;

	if (count > KGO_SELECT_MAX)
		return -E2BIG;
	own = kvcalloc(count, sizeof(*own) + sizeof(*cases) + sizeof(*abis), GFP_KERNEL_ACCOUNT);
	if (!own)
		return -ENOMEM;

	cases = (struct kgo_case *)(own + count);
	abis = (struct kgo_select_case *)(cases + count);
	ret = select_with(req, own, cases, abis);

	for (unsigned int i = 0; i < count; i++) {
		if (own[i].handle)
			kgo_handle_put(own[i].handle);
		if (own[i].elem != &own[i].word)
			kvfree(own[i].elem);
	}
	kvfree(own);
	return ret;
}
