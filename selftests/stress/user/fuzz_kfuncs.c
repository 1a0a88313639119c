// SPDX-License-Identifier: GPL-2.0
/* Making up calls of kfuncs. */
#include <bpf/bpf.h>
#include <linux/kgo_bpf.h>

#include "fuzz_values.h"
#include "script.h"
#include "script.skel.h"

/*
 * The kinds of a kfunc's result and arguments. Beside those of fuzz_values.h, there are
 * the results of earlier calls: B a buffer, L a lock, T a text. After a text, N is its length.
 */
static const char *const shapes[KFUNCS] = {
	[K_SPAWN] = "-Gn",		[K_SPAWN_WAIT] = "-Gnd",	[K_CHECK] = "-",
	[K_YIELD] = "-",		[K_SLEEP] = "-u",		[K_PARK] = "-d",
	[K_OWN_ID] = "i",		[K_SIGNAL] = "-iy",		[K_POST] = "-nnd",
	[K_OP] = "-d",			[K_SEND] = "-ced",		[K_RECV] = "-ced",
	[K_TRY] = "-cey",		[K_SELECT_ADD] = "-yce",	[K_SELECT] = "-yyd",
	[K_SELECT_TAKE] = "-e",		[K_LOCK_MAKE] = "Lmm",		[K_LOCK] = "-Lmyyd",
	[K_UNLOCK] = "-Lmy",		[K_READ] = "-fnd",		[K_WRITE] = "-fnd",
	[K_WRITE_STR] = "-fTNd",	[K_TRANSFER] = "-fndNy",	[K_DIAL] = "fpTNd",
	[K_ADDRESS] = "-fy",		[K_WAIT_READABLE] = "-fd",	[K_DRAINING] = "-f",
	[K_BUF_CREATE] = "Bfn",		[K_BUF_DESTROY] = "-B",		[K_BUF_DEADLINE] = "-Bd",
	[K_BUF_LINE] = "TB",		[K_BUF_PEEK] = "TBny",		[K_BUF_SKIP] = "-Bn",
	[K_BUF_READ] = "-Bny",		[K_BUF_WRITE] = "-Bn",		[K_BUF_WRITE_STR] = "-BTN",
	[K_BUF_PRINTF] = "-BTnn",	[K_BUF_WAIT] = "-B",		[K_BUF_FLUSH] = "-B",
	[K_HAND_OVER] = "-BTNd",	[K_LOCAL] = "Tmn",		[K_GLOBAL] = "T",
	[K_MEMCPY] = "-n",		[K_STR_COPY] = "-TN",		[K_AT] = "-TNn",
	[K_INDEX] = "-TNn",		[K_SPAN] = "-TNy",		[K_EQUAL] = "-TNTNy",
	[K_PARSE] = "-TNe",		[K_FORMAT] = "-Tnnn",		[K_LOG] = "-TT",
	[K_CONN] = "f",			[K_TIMER_START] = "-tdn",	[K_TIMER_STOP] = "-t",
	[K_GROUP_CANCEL] = "-g",	[K_GROUP_WAIT] = "-gd",		[K_WORD] = "-T",
	[K_GROUP_CANCELLED] = "-g",
};

static struct script_bpf *bpf;

void load_script(void)
{
	bpf = script_bpf__open_and_load();
	require(bpf);
}

int script_program(void)
{
	return bpf_program__fd(bpf->progs.follow_script);
}

/* The latest call before @index that returns @kind, counting from 1; or 0. */
static unsigned int source_of(char kind, unsigned int index)
{
	while (index && (shapes[bpf->bss->script[index - 1].kfunc][0] != kind || rarely(3)))
		index--;
	return index;
}

static struct argument make_argument(char kind, unsigned int index)
{
	unsigned int from = kind == '-' ? 0 : source_of(kind, index);

	if (kind == 'N')
		return (struct argument){ rarely(2) ? KGO_TEXT_TO_NUL : make_value('n'), 0 };
	if (!from)
		return (struct argument){ make_value(kind), 0 };
	if (!rarely(4))
		return (struct argument){ 0, from };
	/* This moves a string's end, its start, or the block that it is in. */
	return (struct argument){ make_value('n') << KGO_STR_START_SHIFT * choose(3), from };
}

static void write_call(unsigned int index, enum kfunc kfunc)
{
	struct call *call = &bpf->bss->script[index];
	const char *kinds = shapes[kfunc] + 1;

	call->kfunc = kfunc;
	for (int i = 0; kinds[i]; i++)
		call->args[i] = make_argument(kinds[i], index);
	if (kfunc == K_OP) {
		call->sqe = make_sqe();
		call->sqe.deadline = make_value('-');
		call->sqe.group = make_value('-');
	}
}

void write_script(void)
{
	static const enum kfunc openers[] = { K_GLOBAL, K_LOCAL, K_BUF_CREATE, K_LOCK_MAKE };
	static const char *const texts[] = {
		"127.0.0.1:9", "[::1]:9", "@kgo", "-9223372036854775808", "9223372036854775808",
		"a-z0-9-", "z-a", "One line\r\nand another\n", "",
	};

	strncpy(bpf->bss->text, pick(texts), sizeof(bpf->bss->text) - 1);
	if (rarely(8))
		memset(bpf->bss->text, '1', sizeof(bpf->bss->text));
	for (unsigned int i = 0; i < SCRIPT_CALLS; i++)
		write_call(i, i < ARRAY_SIZE(openers) ? openers[i] : choose(KFUNCS));
}

void run_script_outside_goroutine(void)
{
	struct kgo_bpf_args args = { .arg = choose(SCRIPT_CALLS) };

	LIBBPF_OPTS(bpf_test_run_opts, opts, .ctx_in = &args, .ctx_size_in = sizeof(args));

	must(bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.make_one_call), &opts));
}
