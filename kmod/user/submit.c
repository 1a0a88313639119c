// SPDX-License-Identifier: GPL-2.0
/*
 * From a submission to its result: through the rings, by spawning one
 * goroutine, or by a call that waits.
 */
#include <linux/sched/signal.h>

#include "sched/idle.h"
#include "user/op.h"

/* Submissions that go to the global queue together. */
#define BATCH_MAX	256
/* The same while another CPU can make a start on them. */
#define EARLY_BATCH	16

/* All that a goroutine keeps for its operation, in its local[]. */
union job {
	struct kgo_sqe sqe;
	struct kgo_cqe cqe;		/* once it has finished */
	struct {
		u8 before_group[offsetof(struct kgo_sqe, group)];
		struct kgo_handle *name;	/* the group is known by then */
	};
};

static_assert(sizeof(union job) <= KGO_ARG_MAX);

static __always_inline struct kgo_g *goroutine_of(union job *job)
{
	return container_of((void *)job, struct kgo_g, local);
}

static __always_inline struct kgo_user *user_of(union job *job)
{
	return container_of(goroutine_of(job)->rt->owner.agent, struct kgo_user, agent);
}

static void goroutine_get(void *g)
{
	kgo_g_get(g);
}

static void goroutine_put(void *g)
{
	kgo_g_put(g);
}

static void goroutine_forget(void *g)
{
}

const struct kgo_handle_type kgo_goroutine_handle = {
	goroutine_get, goroutine_put, goroutine_forget
};

static __always_inline long run_op(struct kgo_user *user, const struct kgo_sqe *sqe, s64 *value)
{
	struct kgo_request req = { user, sqe, .deadline = kgo_user_deadline(sqe->deadline) };
	const struct kgo_op *op = kgo_op_of(sqe);
	long result = op->type ? kgo_op_run_on_handle(&req, op->type, op->run) : op->run(&req);

	*value = req.value;
	return result;
}

/* Run the operation, and replace it with its completion. */
static __always_inline long run_job(struct kgo_user *user, union job *job)
{
	const struct kgo_sqe *sqe = &job->sqe;
	s64 value;
	long result = run_op(user, sqe, &value);

	job->cqe = (struct kgo_cqe){ sqe->user_data, result, value };
	return result;
}

/* Whoever reads the completion finds the goroutine's group as its end would leave it. */
static __always_inline long post_result(struct kgo_user *user, union job *job, long result)
{
	struct kgo_g *g = goroutine_of(job);

	if (g->group != user->root)
		kgo_g_conclude(g, result);
	kgo_ring_post(&user->ring, &job->cqe, KGO_FOREVER);
	return result;
}

static long run_queued(void *job)
{
	struct kgo_user *user = user_of(job);

	return post_result(user, job, run_job(user, job));
}

static long run_named(void *arg)
{
	struct kgo_user *user = user_of(arg);
	union job *job = arg;
	struct kgo_handle *name = job->name;
	long result = run_job(user, job);

	/* One that was parked during its last wait is held here. */
	kgo_safe_point();
	kgo_handle_close_and_put(name);
	return post_result(user, job, result);
}

static long run_joined(void *job)
{
	return run_job(user_of(job), job);
}

static __always_inline struct kgo_g *spawn_in(struct kgo_user *user, struct kgo_batch *batch,
					      struct kgo_group *group, const struct kgo_sqe *sqe,
					      kgo_fn_t fn, bool wait_for_room)
{
	int compact = sqe->op == KGO_OP_FUNC ? kgo_func_compact(&user->funcs, sqe->func) : true;
	int err = min(compact, 0);
	struct kgo_g *g;

	if (!err && wait_for_room)
		err = kgo_group_wait_for_room(group, kgo_user_deadline(sqe->deadline));
	if (err)
		return ERR_PTR(err);
	g = kgo_batch_spawn(batch, group, fn, compact, wait_for_room);
	if (!IS_ERR(g))
		memcpy(g->local, sqe, sizeof(*sqe));
	return g;
}

/* The goroutine does not run before the batch is flushed. */
static struct kgo_g *spawn(struct kgo_user *user, struct kgo_batch *batch,
			   const struct kgo_sqe *sqe, kgo_fn_t fn, bool wait_for_room)
{
	struct kgo_group *group = kgo_user_group(user, sqe->group);
	struct kgo_g *g;

	if (IS_ERR(group))
		return ERR_CAST(group);
	g = spawn_in(user, batch, group, sqe, fn, wait_for_room);
	kgo_group_put(group);
	return g;
}

/* Returns the id of the goroutine, which is a handle that it closes when it ends. */
static long spawn_named(struct kgo_user *user, struct kgo_batch *batch, const struct kgo_sqe *sqe,
			bool wait_for_room)
{
	struct kgo_handle *name = kgo_handle_reserve(&user->handles);
	struct kgo_g *g;

	if (IS_ERR(name))
		return PTR_ERR(name);
	g = spawn(user, batch, sqe, run_named, wait_for_room);
	if (!IS_ERR(g))
		((union job *)g->local)->name = kgo_handle_hold(name);
	return kgo_handle_install(name, &kgo_goroutine_handle, g);
}

/* One batch of submissions. */
struct submission {
	struct kgo_batch batch;
	struct kgo_handle *handle;	/* NULL, or a reference to the last one used */
};

/* Entries in a row mostly name the same handle. */
static __always_inline int find_handle(struct submission *submission, struct kgo_request *req,
				       const struct kgo_handle_type *type)
{
	struct kgo_handle *handle = submission->handle;

	if (!handle || !kgo_handle_is(handle, req->sqe->handle, type)) {
		handle = kgo_handle_get(&req->user->handles, req->sqe->handle, type);
		if (IS_ERR(handle))
			return PTR_ERR(handle);
		if (submission->handle)
			kgo_handle_put(submission->handle);
		submission->handle = handle;
	}
	req->handle = handle;
	req->object = handle->object;
	return 0;
}

/* Returns false, having done nothing, if the operation needs a goroutine. */
static __always_inline bool finish_at_once(struct kgo_user *user, struct submission *submission,
					   const struct kgo_sqe *sqe, struct kgo_cqe *cqe)
{
	const struct kgo_op *op = kgo_op_of(sqe);
	struct kgo_request req;

	if (!op->attempt && op->runner != KGO_BY_SUBMITTER)
		return false;
	req = (struct kgo_request){ .user = user, .sqe = sqe, .deadline = KGO_NOW };
	cqe->result = op->type ? find_handle(submission, &req, op->type) : 0;
	if (!cqe->result)
		cqe->result = (op->attempt ?: op->run)(&req);
	cqe->value = req.value;
	return !op->attempt || (cqe->result != -ETIMEDOUT && cqe->result != -EINTR);
}

static __always_inline void submit_one(struct kgo_user *user, struct submission *submission,
				       struct kgo_sqe *sqe)
{
	struct kgo_batch *batch = &submission->batch;
	struct kgo_cqe cqe = { .user_data = sqe->user_data, .result = kgo_op_check(sqe) };

	if (unlikely(cqe.result)) {
		/* Only the completion is left to do. */
	} else if (sqe->flags & KGO_SQE_NAMED) {
		cqe.result = spawn_named(user, batch, sqe, false);
		if (cqe.result > 0)
			cqe.flags = KGO_CQE_STARTED | KGO_CQE_MORE;
	} else if (sqe->group) {
		cqe.result = PTR_ERR_OR_ZERO(spawn(user, batch, sqe, run_queued, false));
		if (!cqe.result)
			return;
	} else if (!finish_at_once(user, submission, sqe, &cqe)) {
		cqe.result = PTR_ERR_OR_ZERO(spawn_in(user, batch, user->root, sqe, run_queued,
						      false));
		if (!cqe.result)
			return;
	}
	kgo_ring_post_own(&user->ring, &cqe);
}

/* Returns how many of @count it took, which is fewer once completions back up. */
static u32 submit_batch(struct kgo_user *user, u32 count)
{
	struct kgo_ring *ring = &user->ring;
	struct submission submission;
	struct kgo_sqe sqe;
	u32 taken;

	submission.handle = NULL;
	kgo_batch_begin(&submission.batch, user->rt);
	for (taken = 0; taken < count && !kgo_ring_has_backlog(ring); taken++) {
		kgo_ring_take(ring, &sqe);
		submit_one(user, &submission, &sqe);
		if (submission.batch.spawned.count == EARLY_BATCH && kgo_may_linger()) {
			kgo_ring_release_taken(ring);
			kgo_batch_flush(&submission.batch);
		}
	}
	kgo_ring_release_taken(ring);
	kgo_batch_end(&submission.batch);
	if (submission.handle)
		kgo_handle_put(submission.handle);
	return taken;
}

static int submit_all(struct kgo_user *user)
{
	struct kgo_ring *ring = &user->ring;
	int left;

	if (mutex_lock_killable(&ring->sq_lock))
		return -EINTR;
	left = kgo_ring_submitted(ring);
	while (left > 0) {
		left -= submit_batch(user, min(left, BATCH_MAX));
		if (!left)
			break;
		if (kgo_ring_has_backlog(ring))
			left = -EBUSY;
		else if (fatal_signal_pending(current))
			left = -EINTR;
		cond_resched();
	}
	mutex_unlock(&ring->sq_lock);
	return left;
}

/* With absolute deadlines, a wait can go on after a signal that ran no handler. */
static long restartable(long result)
{
	return result == -EINTR ? -ERESTARTNOHAND : result;
}

int kgo_ioctl_enter(struct kgo_user *user, void *data)
{
	const struct kgo_enter_args *args = data;
	ktime_t deadline = kgo_user_deadline(args->deadline);
	bool claimed, must_wait;
	int err;

	if (args->flags & ~KGO_ENTER_SUBMIT || args->reserved || args->deadline < 0 ||
	    args->min_complete > user->ring.cq_entries)
		return -EINVAL;
	claimed = args->min_complete && kgo_claim_cpu(user->rt);
	err = kgo_ring_refill(&user->ring);
	if (!err && args->flags & KGO_ENTER_SUBMIT)
		err = submit_all(user);
	must_wait = !err && args->min_complete &&
		    !kgo_ring_linger(&user->ring, args->min_complete, deadline);
	if (claimed)
		kgo_release_cpu(user->rt);
	if (must_wait)
		err = kgo_ring_wait(&user->ring, args->min_complete, deadline);
	return restartable(err);
}

static int check_run_args(struct kgo_run_args *args)
{
	if (args->flags & ~KGO_RUN_WAIT_FOR_ROOM || args->sqe.flags)
		return -EINVAL;
	return kgo_op_check(&args->sqe);
}

int kgo_ioctl_spawn(struct kgo_user *user, void *data)
{
	struct kgo_run_args *args = data;
	struct kgo_batch batch;
	int err = check_run_args(args) ?: kgo_ring_refill(&user->ring);

	if (err)
		return err;
	if (kgo_ring_has_backlog(&user->ring))
		return -EBUSY;
	kgo_batch_begin(&batch, user->rt);
	args->result = spawn_named(user, &batch, &args->sqe, args->flags & KGO_RUN_WAIT_FOR_ROOM);
	args->value = 0;
	kgo_batch_end(&batch);
	return restartable(min_t(s64, args->result, 0));
}

/* After a signal. The goroutine may still use the caller's buffers, so only death is quicker. */
static int cancel_and_join(struct kgo_g *g)
{
	int err;

	kgo_cancel(g);
	/* A join does not sleep with a signal pending. This is too rare for its own wait. */
	while ((err = kgo_join(g, NULL, KGO_NOW)) && !fatal_signal_pending(current))
		schedule_timeout_killable(1);
	return err ? -EINTR : 0;
}

static bool has_returned(const void *g)
{
	return !kgo_g_is_live(g);
}

static int call_in_goroutine(struct kgo_user *user, struct kgo_run_args *args)
{
	const union job *job;
	struct kgo_batch batch;
	bool interrupted;
	struct kgo_g *g;
	int err;

	kgo_batch_begin(&batch, user->rt);
	g = spawn(user, &batch, &args->sqe, run_joined, args->flags & KGO_RUN_WAIT_FOR_ROOM);
	if (!IS_ERR(g))
		kgo_g_get(g);
	kgo_batch_end(&batch);
	if (IS_ERR(g))
		return restartable(PTR_ERR(g));

	if (kgo_may_linger())
		kgo_linger(&user->ring.linger, has_returned, g, KGO_FOREVER);
	interrupted = kgo_join(g, NULL, KGO_FOREVER);
	err = interrupted ? cancel_and_join(g) : 0;
	if (!err) {
		job = (const union job *)g->local;
		args->result = job->cqe.result;
		args->value = job->cqe.value;
		if (interrupted && args->result == -ECANCELED)
			args->result = -EINTR;
	}
	kgo_g_put(g);
	return err;
}

int kgo_ioctl_call(struct kgo_user *user, void *data)
{
	struct kgo_run_args *args = data;
	const struct kgo_sqe *sqe = &args->sqe;
	int err = check_run_args(args);
	const struct kgo_op *op;

	if (err)
		return err;
	op = kgo_op_of(sqe);
	if (op->runner == KGO_BY_GOROUTINE || sqe->group)
		err = call_in_goroutine(user, args);
	else
		args->result = run_op(user, sqe, &args->value);
	if (!err && args->result == -EINTR && !op->irreversible)
		return -ERESTARTNOHAND;
	return err;
}
