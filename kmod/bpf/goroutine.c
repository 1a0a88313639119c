// SPDX-License-Identifier: GPL-2.0
/* A BPF goroutine's loops and safe points, and the ring's operations that it shares. */
#include "bpf/run.h"
#include "user/op.h"

/* The inside of a struct bpf_iter_kgo, which the verifier keeps the program from. */
struct loop {
	u64 round;
	u64 rounds;			/* or 0 once it has ended */
	struct kgo_bpf_run *run;
};

static_assert(sizeof(struct loop) == sizeof(struct bpf_iter_kgo));

/* These take handles and numbers, and no pointer to the process's memory. */
#define SHARED_OPS									\
	(BIT_ULL(KGO_OP_CLOSE) | BIT_ULL(KGO_OP_CHAN_MAKE) | BIT_ULL(KGO_OP_CHAN_CLOSE) |	\
	 BIT_ULL(KGO_OP_CHAN_LEN) | BIT_ULL(KGO_OP_TIMER_MAKE) | BIT_ULL(KGO_OP_TIMER_WAIT) |	\
	 BIT_ULL(KGO_OP_GROUP_MAKE) | BIT_ULL(KGO_OP_GROUP_WAIT) | BIT_ULL(KGO_OP_GROUP_OWN) |	\
	 BIT_ULL(KGO_OP_ACCEPT) | BIT_ULL(KGO_OP_SHUTDOWN) | BIT_ULL(KGO_OP_SET_OPTION) |	\
	 BIT_ULL(KGO_OP_FSYNC) | BIT_ULL(KGO_OP_COPY) | BIT_ULL(KGO_OP_RELAY))

static_assert(KGO_OP_COUNT <= 64);

/* The verifier relies on NULL being final. */
static __always_inline u64 *end_loop(struct loop *loop)
{
	loop->rounds = 0;
	return NULL;
}

/* A loop's end is a safe point too, so that empty loops have one. */
static noinline u64 *rest_between_rounds(struct loop *loop)
{
	if (kgo_bpf_may_park(loop->run, kgo_check()) || loop->round >= loop->rounds)
		return end_loop(loop);
	return &loop->round;
}

static noinline int yield_slow(void)
{
	struct kgo_bpf_run *run = kgo_bpf_self();

	return run ? kgo_bpf_may_park(run, kgo_yield()) : -EPERM;
}

static __always_inline long run_op(struct kgo_bpf_run *run, struct kgo_request *req)
{
	const struct kgo_op *op = kgo_op_of(req->sqe);

	/* Not all of the operations on sockets begin with a safe point. */
	kgo_owner_follow_creds(kgo_this_m());
	if (op->type) {
		req->handle = kgo_bpf_handle(run, req->sqe->handle, op->type);
		if (IS_ERR(req->handle))
			return PTR_ERR(req->handle);
		req->object = req->handle->object;
	}
	return kgo_bpf_may_park(run, op->run(req));
}

__bpf_kfunc_start_defs();

__bpf_kfunc int bpf_iter_kgo_new(struct bpf_iter_kgo *it, u64 rounds)
{
	struct kgo_bpf_run *run = kgo_bpf_self();

	*(struct loop *)it = (struct loop){ .round = -1, .rounds = run ? rounds : 0, .run = run };
	return run ? 0 : -EPERM;
}

/*
 * The only way that admission leaves a program to repeat itself without bound. So
 * this is where it is preempted, and what ends it: once cancelled, which a program
 * cannot undo or hide, no loop starts another round.
 */
__bpf_kfunc u64 *bpf_iter_kgo_next(struct bpf_iter_kgo *it)
{
	struct loop *loop = (struct loop *)it;

	if (unlikely(++loop->round >= loop->rounds))
		return !loop->run || kgo_g_is_quiet() ? end_loop(loop) : rest_between_rounds(loop);
	return likely(kgo_g_is_quiet()) ? &loop->round : rest_between_rounds(loop);
}

__bpf_kfunc void bpf_iter_kgo_destroy(struct bpf_iter_kgo *it)
{
}

__bpf_kfunc int kgo_bpf_check(void)
{
	struct kgo_bpf_run *run = kgo_bpf_self();

	if (!run)
		return -EPERM;
	return kgo_g_is_quiet() ? 0 : kgo_bpf_may_park(run, kgo_check());
}

__bpf_kfunc int kgo_bpf_yield(void)
{
	const struct kgo_g *g = kgo_bpf_quiet_g();

	return likely(g && !g->bpf->guarded) ? kgo_switch_yield(kgo_this_m()) : yield_slow();
}

__bpf_kfunc s64 kgo_bpf_after(u64 ns)
{
	return kgo_after(ns);
}

__bpf_kfunc int kgo_bpf_sleep_until(s64 time)
{
	struct kgo_bpf_run *run = kgo_bpf_self();

	return run ? kgo_bpf_may_park(run, kgo_sleep_until(time)) : -EPERM;
}

__bpf_kfunc int kgo_bpf_timer_start(u64 timer, s64 when, u64 period)
{
	struct kgo_handle *handle = kgo_bpf_handle(kgo_bpf_self(), timer, &kgo_timer_handle);

	return PTR_ERR_OR_ZERO(handle) ?: kgo_timer_start(handle->object, when, period);
}

__bpf_kfunc int kgo_bpf_timer_stop(u64 timer)
{
	struct kgo_handle *handle = kgo_bpf_handle(kgo_bpf_self(), timer, &kgo_timer_handle);

	return PTR_ERR_OR_ZERO(handle) ?: kgo_timer_stop(handle->object);
}

__bpf_kfunc int kgo_bpf_group_cancel(u64 group)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_handle *handle = kgo_bpf_handle(run, group, &kgo_group_handle);

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	return kgo_bpf_may_park(run, (kgo_group_cancel(handle->object), 0));
}

__bpf_kfunc int kgo_bpf_group_cancelled(u64 group)
{
	struct kgo_handle *handle = kgo_bpf_handle(kgo_bpf_self(), group, &kgo_group_handle);

	return PTR_ERR_OR_ZERO(handle) ?: kgo_group_cancelled(handle->object);
}

__bpf_kfunc int kgo_bpf_group_wait(u64 group, s64 deadline)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_handle *handle = kgo_bpf_handle(run, group, &kgo_group_handle);

	return PTR_ERR_OR_ZERO(handle) ?:
	       kgo_bpf_may_park(run, kgo_group_wait(handle->object, deadline));
}

__bpf_kfunc int kgo_bpf_park(s64 deadline)
{
	struct kgo_bpf_run *run = kgo_bpf_self();

	return run ? kgo_bpf_may_park(run, kgo_park(deadline)) : -EPERM;
}

__bpf_kfunc long kgo_bpf_own_id(void)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_extras *extras;
	struct kgo_handle *name;

	if (!run)
		return -EPERM;
	extras = kgo_bpf_extras(run);
	if (!extras)
		return -ENOMEM;
	if (extras->name)
		return extras->name->id;

	name = kgo_handle_reserve(&run->body->user->handles);
	if (IS_ERR(name))
		return PTR_ERR(name);
	extras->name = kgo_handle_hold(name);
	return kgo_handle_install(name, &kgo_goroutine_handle, kgo_current_g());
}

__bpf_kfunc int kgo_bpf_signal(u64 id, u32 cancel)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_handle *name = kgo_bpf_handle(run, id, &kgo_goroutine_handle);

	if (IS_ERR(name))
		return run ? -ESRCH : -EPERM;
	if (cancel)
		kgo_cancel(name->object);
	else
		kgo_unpark(name->object);
	return 0;
}

__bpf_kfunc int kgo_bpf_post(s64 result, s64 value, s64 deadline)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_args args = { .deadline = deadline };

	if (!run)
		return -EPERM;
	args.user_data = run->user_data;
	return kgo_bpf_may_park(run, kgo_post(&args, result, value));
}

__bpf_kfunc long kgo_bpf_op(struct kgo_sqe *sqe, s64 deadline, s64 *value)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_sqe copy = *sqe;
	struct kgo_request req = { .sqe = &copy, .deadline = deadline };
	long ret;

	/* Keeps the compiler from going back to @sqe for a field that has been checked. */
	barrier_data(&copy);
	ret = run ? kgo_op_check(&copy) : -EPERM;
	if (ret)
		return ret;
	if (!(SHARED_OPS & BIT_ULL(copy.op)))
		return -EOPNOTSUPP;

	req.user = run->body->user;
	ret = run_op(run, &req);
	*value = req.value;
	return ret;
}

__bpf_kfunc_end_defs();
