// SPDX-License-Identifier: GPL-2.0
/*
 * One BPF goroutine spawning another. The verifier checks no function pointer that
 * is passed to a module, so a program gives the name that it is registered under.
 */
#include <linux/slab.h>

#include "bpf/memory.h"
#include "sched/spawn.h"

/* A name that has been looked up. The verifier vouches that it never changes. */
struct link {
	struct llist_node node;
	const char *name;
	struct kgo_func *func;
};

/* A new goroutine's argument. It becomes the program's in place, which keeps the stack short. */
struct start {
	u64 arg;
	u64 arg2;
	s64 handle;
	struct kgo_func *func;
	u64 user_data;
};

static_assert(offsetof(struct start, func) == offsetof(struct kgo_bpf_args, conn));
static_assert(sizeof(struct kgo_bpf_args) <= KGO_ARG_MAX);

/* A name that the process has registered stays one of its own, so every later body is BPF. */
static __always_inline bool try_get_body(struct kgo_body *body)
{
	return percpu_ref_tryget_live_rcu(&kgo_bpf_body_of(body)->spawned);
}

static __always_inline struct kgo_bpf_body *get_body(const struct kgo_func *func)
{
	struct kgo_bpf_body *body = kgo_bpf_body_of(rcu_access_pointer(func->body));
	struct kgo_m *m = kgo_this_m();

	if (m->kept_ref != &body->spawned)
		return kgo_bpf_body_of(kgo_func_body(func, try_get_body));
	m->kept_ref = NULL;
	return body;
}

static long run_spawned(void *arg)
{
	const struct start *start = arg;
	struct kgo_bpf_body *body = get_body(start->func);
	u64 user_data = start->user_data;
	struct kgo_bpf_args *args = arg;
	long result;

	args->conn = 0;
	args->deadline = KGO_FOREVER;
	args->value = 0;
	args->result = 0;
	result = kgo_bpf_execute(container_of(arg, struct kgo_g, local), body, user_data, args);
	kgo_m_keep_ref(kgo_this_m(), &body->spawned);
	return result;
}

static noinline struct kgo_func *add_link(struct kgo_bpf_run *run, const char *name)
{
	int err = kgo_bpf_charge(run, KGO_FUNCS_MAX);
	struct kgo_func *func;
	struct link *link;

	if (err)
		return ERR_PTR(err);
	func = kgo_func_find_own(&run->body->user->funcs, name);
	if (!func)
		return ERR_PTR(-ENOENT);

	link = kmalloc(sizeof(*link), GFP_KERNEL_ACCOUNT);
	if (!link)
		return ERR_PTR(-ENOMEM);
	link->name = name;
	link->func = func;
	llist_add(&link->node, &run->body->links);
	return func;
}

static __always_inline int find_func(struct kgo_bpf_run *run, const char *name,
				     struct kgo_func **func)
{
	/* Pairs with the cmpxchg in llist_add(). */
	struct llist_node *first = smp_load_acquire(&run->body->links.first);
	struct link *link;

	llist_for_each_entry(link, first, node) {
		if (link->name == name) {
			*func = link->func;
			return 0;
		}
	}
	*func = add_link(run, name);
	return PTR_ERR_OR_ZERO(*func);
}

void kgo_bpf_links_free(struct kgo_bpf_body *body)
{
	struct link *link, *next;

	llist_for_each_entry_safe(link, next, body->links.first, node)
		kfree(link);
}

/* With no new reference: see kgo_bpf_handle(). */
static __always_inline int find_group(struct kgo_bpf_run *run, u64 id, struct kgo_group **group)
{
	struct kgo_handle *handle = kgo_bpf_cached(run, id, &kgo_group_handle);

	if (handle) {
		*group = handle->object;
	} else if (id == KGO_GROUP_SELF) {
		*group = kgo_this_m()->hot.g->group;
	} else if (!id) {
		*group = run->body->user->root;
	} else {
		handle = kgo_bpf_handle_slow(run, id, &kgo_group_handle);
		if (IS_ERR(handle))
			return PTR_ERR(handle);
		*group = handle->object;
	}
	return 0;
}

/* Fill in the rest of @start, and find the group. */
static __always_inline int prepare(struct kgo_bpf_run *run, struct start *start, const char *name,
				   u64 id, struct kgo_group **group)
{
	if (!run)
		return -EPERM;
	start->user_data = run->user_data;
	return find_func(run, name, &start->func) ?: find_group(run, id, group);
}

__bpf_kfunc_start_defs();

__bpf_kfunc int kgo_bpf_spawn(u64 group, const char *name__str, u64 arg, u64 arg2, s64 handle)
{
	struct start start = { .arg = arg, .arg2 = arg2, .handle = handle };
	struct kgo_group *in;
	struct kgo_spawn new;
	struct kgo_m *m;
	int err;

	err = prepare(kgo_bpf_self(), &start, name__str, group, &in);
	if (unlikely(err))
		return err;
	m = kgo_this_m();
	new.p = READ_ONCE(m->p);
	err = kgo_spawn_admit(in, m->hot.g, false) ?:
	      kgo_spawn_begin(&new, in, run_spawned, true, _RET_IP_);
	if (unlikely(err))
		return err;
	new.g->arg = new.g->local;
	*(struct start *)new.g->local = start;
	kgo_spawn_end(&new);
	return 0;
}

__bpf_kfunc int kgo_bpf_spawn_wait(u64 group, const char *name__str, struct kgo_bpf_args *args,
				   s64 deadline)
{
	const struct kgo_spawn_opts opts = { .compact = true, .arg_size = sizeof(struct start) };
	struct start start = { .arg = args->arg, .arg2 = args->arg2, .handle = args->handle };
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_group *in;
	int err = prepare(run, &start, name__str, group, &in);

	if (err)
		return err;
	return kgo_bpf_may_park(run, kgo_spawn_wait_from(in, run_spawned, &start, &opts, deadline,
							 _RET_IP_));
}

__bpf_kfunc_end_defs();
