// SPDX-License-Identifier: GPL-2.0
/* Playing a round, and checking that every submission completes once. */
#include <libkgo_bpf.h>

#include "round.h"

/* After the types of its variables. */
#include "acts.skel.h"

/* A round that takes longer has a goroutine that nothing will run. */
#define STUCK (2 * PATIENCE)

static struct acts_bpf *bpf;

void load_acts(void)
{
	bpf = acts_bpf__open_and_load();
	require(bpf);
	start_clock();
}

int prepare(const struct player *player)
{
	struct bpf_program *program;
	int ret;

	bpf_object__for_each_program(program, bpf->obj) {
		ret = kgo_register(player->kgo, bpf_program__name(program),
				   bpf_program__fd(program), NULL);
		if (ret < 0)
			return ret;
	}
	return 0;
}

static void cancel(struct round *round)
{
	round->cancelled = true;
	must(insist(kgo_call(round->kgo, kgo_op_group_cancel(round->group))));
}

int64_t outcome(struct round *round, int64_t result)
{
	count(operations, 1);
	if (result >= 0 || round->failed)
		return result;
	/* Once it is cancelled, the first to notice may break a connection for the rest. */
	if (round->cancelled && (result == -ECANCELED || result == -EPIPE || result == -ENOTCONN ||
				 result == -ECONNRESET || result == -ECONNREFUSED))
		return result;
	if (!round->player->faults)
		must(result);
	round->failed = true;
	cancel(round);
	return result;
}

int64_t keep(struct round *round, int64_t handle)
{
	require(round->nr_handles < HANDLES_MAX);
	round->reply_lost |= handle == -EFAULT;
	if (outcome(round, handle) > 0)
		round->handles[round->nr_handles++] = handle;
	return handle;
}

/* Holding a goroutine, and letting it go again, must make no difference to it. */
static void meddle(struct round *round, const struct job *job)
{
	int err = 0;

	if (one_in(2))
		err = insist(kgo_park(round->kgo, job->id)) ?:
		      insist(kgo_unpark(round->kgo, job->id));
	if (!err && job->kind & PARKED)
		err = insist(kgo_unpark(round->kgo, job->id));
	require(!err || err == -ESRCH);
}

static bool is_excused(const struct job *job)
{
	return (job->kind & MAY_TIME_OUT && job->result == -ETIMEDOUT) ||
	       (job->kind & MAY_VANISH && (job->result == -ENOENT || job->result == -ECANCELED));
}

static void complete(struct round *round, const struct kgo_cqe *cqe)
{
	struct job *job = &round->jobs[cqe->user_data];

	require(cqe->user_data < round->nr_jobs && !job->done);
	if (cqe->flags) {
		require(cqe->flags == (KGO_CQE_MORE | KGO_CQE_STARTED) && !job->id);
		job->id = cqe->result;
		meddle(round, job);
		return;
	}
	job->done = true;
	job->result = cqe->result;
	job->value = cqe->value;
	round->nr_done++;
	round->nr_endless_left -= job->kind & ENDLESS;
	outcome(round, is_excused(job) ? 0 : job->result);
}

static void take_completions(struct round *round)
{
	struct kgo_cqe cqes[16];
	int taken = insist(kgo_wait(round->kgo, cqes, 1, ARRAY_SIZE(cqes), kgo_after(STUCK)));

	if (taken == -ETIMEDOUT)
		require(!system("kgoctl stat; kgoctl dump"));
	for (int i = 0; i < must(taken); i++)
		complete(round, &cqes[i]);
}

const struct job *start(struct round *round, struct kgo_sqe op, unsigned int kind)
{
	unsigned int index = round->nr_jobs;
	int err;

	require(index < JOBS_MAX);
	op.user_data = index;
	/* One that has neither a group nor a name may be done inside the ioctl. */
	op.group = kind & MAY_TIME_OUT && op.deadline && one_in(2) ? 0 : round->group;
	if (kind & PARKED || one_in(4))
		op.flags |= KGO_SQE_NAMED;
	while ((err = insist(kgo_queue(round->kgo, op))) == -EBUSY)
		take_completions(round);
	must(err);
	round->jobs[index].kind = kind;
	round->nr_jobs++;
	round->nr_endless_left += kind & ENDLESS;
	return &round->jobs[index];
}

void await_jobs(struct round *round)
{
	while (round->nr_done + round->nr_endless_left < round->nr_jobs) {
		take_completions(round);
		if (one_in(32))
			cancel(round);
	}
}

void finish(struct round *round)
{
	await_jobs(round);
	cancel(round);
	while (round->nr_done < round->nr_jobs)
		take_completions(round);
	must(insist(kgo_call(round->kgo, kgo_with_deadline(kgo_op_group_wait(round->group),
							   kgo_after(STUCK)))));
}

static unsigned int open_handles(struct round *round)
{
	struct kgo_stats_args stats;

	must(insist(kgo_stats(round->kgo, &stats)));
	return stats.handles;
}

static long long live_goroutines(const struct round *round)
{
	char fd[16];

	snprintf(fd, sizeof(fd), "%d", kgo_fd(round->kgo));
	return read_number("/proc/self/fdinfo", fd, "\ngoroutines:");
}

static void close_handles(struct round *round)
{
	while (round->nr_handles) {
		struct kgo_sqe op = kgo_op_close(round->handles[--round->nr_handles]);
		int64_t err = insist(kgo_call(round->kgo, op));

		/* The first try may have failed only to reply. */
		require(!err || (err == -EBADF && round->player->faults));
	}
}

void play(const struct player *player, const struct act *act)
{
	static struct round storage;
	struct round *round = &storage;
	unsigned int handles;
	struct kgo_cqe cqe;

	*round = (struct round){ .player = player, .kgo = player->kgo };
	round->ledger = &bpf->bss->ledgers[player->number];
	*round->ledger = (struct ledger){};
	handles = open_handles(round);
	round->group = kgo_call(round->kgo, kgo_op_group_make(0, 0, 0));
	if (round->group < 0 && player->faults)
		return;
	keep(round, must(round->group));

	act->play(round);

	require(round->nr_done == round->nr_jobs && !round->ledger->violations);
	close_handles(round);
	require(eventually(!live_goroutines(round)));
	require(round->reply_lost || eventually(open_handles(round) == handles));
	require(!insist(kgo_peek(round->kgo, &cqe, 1)));
}
