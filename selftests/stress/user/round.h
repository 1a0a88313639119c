/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A round is one act, played through the ring in a group of its own. It may be
 * cancelled at any point, and an operation that fails cancels it too.
 */
#ifndef KGO_STRESS_ROUND_H
#define KGO_STRESS_ROUND_H

#include "ledger.h"
#include "stress.h"

#define JOBS_MAX	512
#define HANDLES_MAX	16

/* Kinds of job */
#define ENDLESS		0x1	/* it is cancelled when the others are done */
#define PARKED		0x2	/* it needs an unpark */
#define MAY_TIME_OUT	0x4
#define MAY_VANISH	0x8	/* its function's module is unloaded now and then */

/* A runtime, and what its process keeps for it. */
struct player {
	struct kgo *kgo;
	unsigned int number;	/* of its ledger */
	bool faults;		/* they are being injected, so any operation may fail */
};

struct job {
	unsigned int kind;
	int64_t id;
	bool done;
	int64_t result;
	int64_t value;
};

struct round {
	const struct player *player;
	struct kgo *kgo;
	struct ledger *ledger;
	int64_t group;
	bool cancelled;
	bool failed;
	bool reply_lost;	/* an ioctl could not say which handle it had made */
	unsigned int nr_jobs, nr_done, nr_endless_left;
	struct job jobs[JOBS_MAX];
	unsigned int nr_handles;
	int64_t handles[HANDLES_MAX];
};

struct act {
	const char *name;
	void (*play)(struct round *round);
};

extern const struct act acts[];
extern const unsigned int nr_acts;

/* Once, before any process that plays is made. */
void load_acts(void);

/* Give a runtime the BPF goroutines. Returns 0 or a negative errno. */
int prepare(const struct player *player);

/* Also checks that the act leaves no goroutine and no handle behind. */
void play(const struct player *player, const struct act *act);

/* Returns @result, having noted whether it is a failure. */
int64_t outcome(struct round *round, int64_t result);

/* Returns @handle, which may be a failure, and closes it when the round ends. */
int64_t keep(struct round *round, int64_t handle);

/* Queue an operation. Its results are there after finish(). */
const struct job *start(struct round *round, struct kgo_sqe op, unsigned int kind);

/* Take completions until all jobs so far are done, but for the endless ones. */
void await_jobs(struct round *round);

/* The same for all of them. The group is then cancelled and empty. */
void finish(struct round *round);

/* Retry @call for as long as it meets an injected fault. */
#define insist(call)							\
({									\
	int64_t __ret;							\
									\
	while ((__ret = (call)) == -EFAULT || __ret == -ENOMEM)		\
		require(round->player->faults);				\
	__ret;								\
})

#endif /* KGO_STRESS_ROUND_H */
