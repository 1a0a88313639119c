// SPDX-License-Identifier: GPL-2.0
/* What a process plays: built-ins, BPF goroutines, and the acts of kgo_torture.ko. */
#include <fcntl.h>

#include "round.h"

#define STREAM_MAX (256 << 10)

static int lookup(struct round *round, const char *name)
{
	return insist(kgo_lookup(round->kgo, name));
}

static const struct job *start_bpf(struct round *round, const char *name, uint64_t arg2,
				   unsigned int kind)
{
	int func = must(lookup(round, name));
	struct kgo_sqe op = kgo_op_func(func, round->player->number, 0, NULL, 0);

	op.arg2 = arg2;
	return start(round, op, kind);
}

static struct kgo_sqe briefly(struct kgo_sqe op)
{
	return kgo_with_deadline(op, kgo_after(roll(4 * MS)));
}

static int64_t make(struct round *round, struct kgo_sqe op)
{
	return keep(round, kgo_call(round->kgo, op));
}

static int64_t import(struct round *round, int fd)
{
	int64_t handle = keep(round, kgo_import(round->kgo, must_sys(fd)));

	close(fd);
	return handle;
}

static void play_burst(struct round *round)
{
	int64_t timer = make(round, kgo_op_timer_make());

	start(round, kgo_op_timer_start(timer, 0, MS), 0);
	for (int left = roll(one_in(4) ? JOBS_MAX - 1 : 32); left; left--) {
		if (one_in(2))
			start(round, kgo_op_nop(), 0);
		else if (one_in(2))
			start(round, kgo_op_sleep(roll(2 * MS)), 0);
		else if (one_in(2))
			start(round, briefly(kgo_op_timer_wait(timer)), MAY_TIME_OUT);
		else
			start(round, kgo_op_park(), one_in(2) ? PARKED : ENDLESS);
	}
	finish(round);
}

static void play_tree(struct round *round)
{
	start_bpf(round, "grow_tree", 0, 0);
	finish(round);
	require(!memcmp(round->ledger->spawned, round->ledger->runs, sizeof(round->ledger->runs)));
}

static void play_kernel_act(struct round *round)
{
	int func = lookup(round, "torture");

	if (func > 0)
		start(round, kgo_op_func(func, random(), 0, NULL, 0), MAY_VANISH);
	finish(round);
}

/* One of the ring's sends or receives. */
struct transfer {
	uint64_t message;
	struct kgo_select_case cases[CHANS];
	const struct job *job;
};

static void start_transfer(struct round *round, struct transfer *t, bool sends)
{
	const __s64 *chans = round->ledger->chans;
	const size_t size = sizeof(t->message);
	int64_t chan = chans[roll(CHANS)];
	struct kgo_sqe op = kgo_op_select(t->cases, CHANS);

	for (int i = 0; i < CHANS; i++)
		if (sends)
			t->cases[i] = kgo_on_send(chans[i], &t->message, size);
		else
			t->cases[i] = kgo_on_recv(chans[i], &t->message, size);
	if (one_in(2))
		op = sends ? kgo_op_chan_send(chan, &t->message, size) :
			     kgo_op_chan_recv(chan, &t->message, size);
	if (one_in(2))
		t->job = start(round, briefly(op), MAY_TIME_OUT);
	else
		t->job = start(round, op, sends ? 0 : ENDLESS);
}

/* Returns how many messages may have gone with a copy that failed. */
static int drain_leftovers(struct round *round, int64_t chan)
{
	uint64_t message;
	int64_t err = 0;
	int lost = 0;

	while (chan > 0 && err != -ETIMEDOUT) {
		err = call_now(round->kgo, kgo_op_chan_recv(chan, &message, sizeof(message)));
		require(!err || err == -ETIMEDOUT || round->player->faults);
		if (!err)
			round->ledger->received[message % MESSAGES]++;
		lost += err == -EFAULT;
	}
	return lost;
}

/* The ring sends the first two shares, and BPF the others. */
static void play_channels(struct round *round)
{
	struct transfer sends[2 * SHARE], receives[2 * SHARE];
	struct ledger *ledger = round->ledger;
	int may_lose = 0;

	for (int i = 0; i < CHANS; i++)
		ledger->chans[i] = make(round, kgo_op_chan_make(sizeof(uint64_t), roll(3) * 4));
	start_bpf(round, "drain", 0, ENDLESS);
	start_bpf(round, "send_share", 2, 0);
	start_bpf(round, "send_share", 3, 0);
	for (size_t i = 0; i < ARRAY_SIZE(sends); i++) {
		sends[i].message = i;
		start_transfer(round, &sends[i], true);
		start_transfer(round, &receives[i], false);
	}
	finish(round);

	for (size_t i = 0; i < ARRAY_SIZE(sends); i++) {
		ledger->sent[i] = sends[i].job->result >= 0;
		if (receives[i].job->result >= 0)
			ledger->received[receives[i].message % MESSAGES]++;
		may_lose += receives[i].job->result == -EFAULT;
	}
	for (int i = 0; i < CHANS; i++)
		may_lose += drain_leftovers(round, ledger->chans[i]);
	for (int i = 0; i < MESSAGES; i++) {
		require(ledger->received[i] <= ledger->sent[i]);
		may_lose -= ledger->sent[i] - ledger->received[i];
	}
	require(may_lose >= 0);
}

/* Write to @in, and check that the same comes from @out. */
static void pass_stream(struct round *round, int64_t in, int64_t out)
{
	static char sent[STREAM_MAX], received[STREAM_MAX];
	size_t len = 1 + roll(one_in(4) ? STREAM_MAX : 4096), split = roll(len), done = 0;
	const struct kgo_iovec halves[] = {
		{ (uintptr_t)sent, split }, { (uintptr_t)sent + split, len - split }
	};
	const struct job *write, *read;

	fill(sent, len, roll(256));
	write = start(round, one_in(2) ? kgo_op_write(in, sent, len) : kgo_op_writev(in, halves, 2),
		      ENDLESS);
	while (done < len && !round->cancelled && round->nr_jobs < JOBS_MAX) {
		read = start(round, briefly(kgo_op_read(out, received + done, len - done)),
			     MAY_TIME_OUT);
		await_jobs(round);
		if (read->result > 0)
			done += read->result;
		else if (!read->result)
			outcome(round, -EPIPE);
		if (write->done && write->result >= 0 && (size_t)write->result < len)
			outcome(round, -EPIPE);
	}
	finish(round);
	require(!memcmp(sent, received, done));
	require(done <= (write->result < 0 ? 0 : (size_t)write->result));
}

static void start_server(struct round *round, const char *handler,
			 const struct kgo_sockaddr *target, struct kgo_sockaddr *addr)
{
	static const int families[] = { AF_INET, AF_INET6, AF_UNIX };
	int64_t listener = import(round, bound_socket(families[roll(3)], SOCK_STREAM, addr));

	make(round, kgo_op_serve(listener, must(lookup(round, handler)), 0, target,
				 target ? sizeof(*target) : 0));
}

static void play_servers(struct round *round)
{
	struct kgo_sockaddr echo, proxy, *addr = &echo;
	int64_t conn;

	start_server(round, one_in(2) ? "echo" : "echo_in_bpf", NULL, &echo);
	if (one_in(2)) {
		start_server(round, "proxy", &echo, &proxy);
		addr = &proxy;
	}
	conn = make(round, kgo_op_dial(SOCK_STREAM, addr));
	pass_stream(round, conn, conn);
}

static void play_pipes(struct round *round)
{
	int64_t ends[4];
	int fds[4];

	must_sys(pipe(fds));
	must_sys(one_in(2) ? pipe(fds + 2) : socketpair(AF_UNIX, SOCK_STREAM, 0, fds + 2));
	for (int i = 0; i < 4; i++)
		ends[i] = import(round, fds[i]);
	start(round, kgo_op_copy(ends[3], ends[0], 0, 0), ENDLESS);
	pass_stream(round, ends[1], ends[2]);
}

/* Each player has its own part of the scratch disk. */
static void play_disk(struct round *round)
{
	enum { BLOCK = 4096, BLOCKS = 8 };
	static char blocks[2][BLOCKS][BLOCK] __attribute__((aligned(BLOCK)));
	int64_t file = import(round, one_in(3) ? open("/tmp", O_TMPFILE | O_RDWR, 0600) :
				     open(getenv("KGO_DISK"), O_RDWR | (one_in(2) ? O_DIRECT : 0)));
	uint64_t base = round->player->number << 20;
	const struct job *reads[BLOCKS];

	fill(blocks[0], sizeof(blocks[0]), roll(256));
	for (int i = 0; i < BLOCKS; i++)
		start(round, kgo_op_pwrite(file, blocks[0][i], BLOCK, base + i * BLOCK), 0);
	await_jobs(round);
	start(round, kgo_op_fsync(file), 0);
	for (int i = 0; i < BLOCKS; i++)
		reads[i] = start(round, kgo_op_pread(file, blocks[1][i], BLOCK, base + i * BLOCK),
				 0);
	finish(round);
	for (int i = 0; i < BLOCKS; i++)
		require(reads[i]->result < 0 ||
			(reads[i]->result == BLOCK && !memcmp(blocks[0][i], blocks[1][i], BLOCK)));
}

const struct act acts[] = {
	{ "burst", play_burst },	{ "tree", play_tree },
	{ "channels", play_channels },	{ "servers", play_servers },
	{ "pipes", play_pipes },	{ "disk", play_disk },
	{ "kernel", play_kernel_act },
};

const unsigned int nr_acts = ARRAY_SIZE(acts);
