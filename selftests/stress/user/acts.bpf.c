// SPDX-License-Identifier: GPL-2.0
/* The goroutines of acts.c. The first argument of each is the number of its ledger. */
#include <kgo/bpf.h>

#include "ledger.h"

char LICENSE[] SEC("license") = "GPL";

struct ledger ledgers[LEDGERS];

#define roll(limit) (bpf_get_prandom_u32() % (limit))
#define add(variable, n) __sync_fetch_and_add(&(variable), n)

__kgo_inline struct ledger *ledger_of(const struct kgo_bpf_args *args)
{
	return &ledgers[args->arg % LEDGERS];
}

static __s64 soon_or_never(void)
{
	return roll(2) ? KGO_FOREVER : kgo_after(roll(2 * KGO_MILLISECOND));
}

static long dawdle(void)
{
	return roll(4) ? kgo_yield() : kgo_sleep(roll(KGO_MILLISECOND));
}

KGO_FUNC(send_share, args)
{
	struct ledger *ledger = ledger_of(args);
	__u64 id = args->arg2 * SHARE;

	kgo_for(i, SHARE) {
		__u64 message = id + i;
		long ret = roll(2) ?
			kgo_chan_send(ledger->chans[roll(CHANS)], message, soon_or_never()) :
			kgo_select(NULL, soon_or_never(), kgo_case_send(ledger->chans[0], message),
				   kgo_case_send(ledger->chans[1], message));

		if (ret >= 0)
			add(ledger->sent[message % MESSAGES], 1);
		else if (ret != -ETIMEDOUT)
			return ret;
	}
	return kgo_check();
}

KGO_FUNC(drain, args)
{
	struct ledger *ledger = ledger_of(args);

	kgo_loop {
		__u64 first = 0, second = 0;
		long ret = kgo_select(NULL, soon_or_never(),
				      kgo_case_recv(ledger->chans[0], &first),
				      kgo_case_recv(ledger->chans[1], &second));

		if (ret >= 0)
			add(ledger->received[(ret ? second : first) % MESSAGES], 1);
		else if (ret != -ETIMEDOUT)
			return ret;
	}
	return kgo_check();
}

static long hold_lock(struct ledger *ledger, kgo_handle mutex)
{
	long err = kgo_mutex_lock(mutex, soon_or_never());

	if (err)
		return err == -ETIMEDOUT ? 0 : err;
	if (add(ledger->holders, 1))
		add(ledger->violations, 1);
	err = dawdle();
	add(ledger->holders, -1);
	/* Otherwise returning has to release it. */
	return roll(4) ? kgo_mutex_unlock(mutex) ?: err : err;
}

KGO_FUNC(branch, args)
{
	struct ledger *ledger = ledger_of(args);

	add(ledger->runs[args->arg2 % TREE], 1);
	for (__u64 i = 0; i < 2 && args->arg2 < TREE / 2; i++) {
		__u64 child = 2 * args->arg2 + i;
		long err = kgo_spawn(KGO_GROUP_SELF, branch, .arg = args->arg, .arg2 = child,
				     .handle = args->handle);

		if (err)
			return err;
		add(ledger->spawned[child % TREE], 1);
	}
	return roll(4) ? dawdle() : hold_lock(ledger, args->handle);
}

static long grow_in(const struct kgo_bpf_args *args, kgo_handle group, kgo_handle mutex)
{
	long err = kgo_spawn(group, branch, .arg = args->arg, .arg2 = 1, .handle = mutex);

	if (err)
		return err;
	add(ledger_of(args)->spawned[1], 1);
	return kgo_group_wait(group, KGO_FOREVER) ?: kgo_group_error(group);
}

KGO_FUNC(grow_tree, args)
{
	kgo_handle group = kgo_group_create(KGO_GROUP_SELF, .cancel_on_error = true);
	kgo_handle mutex = group < 0 ? group : kgo_mutex_make();
	long err = mutex < 0 ? mutex : grow_in(args, group, mutex);

	kgo_close(group);
	kgo_close(mutex);
	return kgo_check() ?: err;
}

KGO_FUNC(echo_in_bpf, args)
{
	kgo_buf buf = kgo_buf_create(args->conn, 4096);

	if (buf < 0)
		return buf;
	kgo_loop {
		kgo_str data = kgo_buf_peek(buf, 1);
		long err = kgo_buf_write_str(buf, data) ?: kgo_buf_skip(buf, kgo_len(data));

		if (err)
			return err == -ENODATA ? 0 : err;
	}
	return kgo_check();
}
