// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "fuzz_values.h"

#define POOL_MAX	32
#define LIST_MAX	6	/* cases of a select, or parts of a vector */
#define SLOTS		256

/* The kinds of an operation's handle, addr, arg, len and aux; its flags; and its result. */
static const struct shape {
	const char *fields;
	uint32_t op_flags;
	char result;
} shapes[KGO_OP_COUNT] = {
	[KGO_OP_NOP]		 = { "-----", 0, 0 },
	[KGO_OP_SLEEP]		 = { "--u--", KGO_SLEEP_UNTIL, 0 },
	[KGO_OP_PARK]		 = { "-----", 0, 0 },
	[KGO_OP_FUNC]		 = { "hbmnF", 0, 0 },
	[KGO_OP_CLOSE]		 = { "h----", 0, 0 },
	[KGO_OP_CHAN_MAKE]	 = { "--me-", 0, 'c' },
	[KGO_OP_CHAN_SEND]	 = { "cb-e-", 0, 0 },
	[KGO_OP_CHAN_RECV]	 = { "cb-e-", 0, 0 },
	[KGO_OP_CHAN_CLOSE]	 = { "c----", 0, 0 },
	[KGO_OP_CHAN_LEN]	 = { "c----", 0, 0 },
	[KGO_OP_SELECT]		 = { "-s-m-", KGO_SELECT_IN_ORDER, 0 },
	[KGO_OP_TIMER_MAKE]	 = { "-----", 0, 't' },
	[KGO_OP_TIMER_START]	 = { "tud--", 0, 0 },
	[KGO_OP_TIMER_STOP]	 = { "t----", 0, 0 },
	[KGO_OP_TIMER_WAIT]	 = { "t----", 0, 0 },
	[KGO_OP_GROUP_MAKE]	 = { "G-d-m", KGO_GROUP_FAIL_FAST, 'g' },
	[KGO_OP_GROUP_CANCEL]	 = { "g----", 0, 0 },
	[KGO_OP_GROUP_CANCELLED] = { "g----", 0, 0 },
	[KGO_OP_GROUP_WAIT]	 = { "g----", 0, 0 },
	[KGO_OP_GROUP_OWN]	 = { "g-h--", 0, 0 },
	[KGO_OP_ACCEPT]		 = { "f----", 0, 'f' },
	[KGO_OP_DIAL]		 = { "-a--p", 0, 'f' },
	[KGO_OP_READ]		 = { "fbon-", KGO_IO_VECTOR | KGO_IO_OFFSET, 0 },
	[KGO_OP_WRITE]		 = { "fbon-", KGO_IO_VECTOR | KGO_IO_OFFSET, 0 },
	[KGO_OP_RECV]		 = { "fbbn-", KGO_IO_VECTOR | KGO_RECV_PEEK | KGO_RECV_WAITALL |
					      KGO_RECV_TRUNC, 0 },
	[KGO_OP_SEND]		 = { "fban-", KGO_IO_VECTOR | KGO_SEND_MORE | KGO_SEND_EOR, 0 },
	[KGO_OP_SHUTDOWN]	 = { "f---m", 0, 0 },
	[KGO_OP_SET_OPTION]	 = { "f-n--", 0, 0 },
	[KGO_OP_LOCAL_ADDR]	 = { "fb---", 0, 0 },
	[KGO_OP_PEER_ADDR]	 = { "fb---", 0, 0 },
	[KGO_OP_FSYNC]		 = { "f----", KGO_FSYNC_DATA_ONLY, 0 },
	[KGO_OP_COPY]		 = { "fnf-m", KGO_COPY_SHUTDOWN, 0 },
	[KGO_OP_RELAY]		 = { "f-f--", 0, 0 },
	[KGO_OP_SERVE]		 = { "fam-F", 3, 'v' },
	[KGO_OP_SERVER_WAIT]	 = { "v----", 0, 0 },
	[KGO_OP_SERVER_DRAIN]	 = { "v----", 0, 0 },
	[KGO_OP_SERVER_STATS]	 = { "vb---", 0, 0 },
};

static struct pool {
	unsigned int count;
	int64_t values[POOL_MAX];
} pools[128];

/* Not in the arena, where the fuzzer itself would fault. They are reused in turn. */
static union slot {
	struct kgo_sockaddr addr;
	struct kgo_select_case cases[LIST_MAX];
	struct kgo_iovec vec[LIST_MAX];
} slots[SLOTS];

static struct kgo_sockaddr addresses[POOL_MAX];
static unsigned int nr_addresses, slots_used;
char *arena;

void forget_values(void)
{
	memset(pools, 0, sizeof(pools));
	nr_addresses = 0;
}

void offer_value(char kind, int64_t value)
{
	struct pool *pool = &pools[(int)kind];

	if (kind && value > 0 && pool->count < POOL_MAX)
		pool->values[pool->count++] = value;
}

void offer_address(const struct kgo_sockaddr *addr)
{
	if (nr_addresses < POOL_MAX)
		addresses[nr_addresses++] = *addr;
}

char result_kind(unsigned int op)
{
	return op < KGO_OP_COUNT ? shapes[op].result : 0;
}

static uint64_t offered(char kind)
{
	const struct pool *pool = &pools[(int)kind];

	return pool->values[choose(pool->count ?: 1)];
}

static uint64_t make_address(void)
{
	struct kgo_sockaddr *addr = &slots[slots_used++ % SLOTS].addr;

	*addr = addresses[choose(nr_addresses ?: 1)];
	if (rarely(8))
		addr->len = choose(sizeof(*addr));
	if (rarely(16))
		addr->addr.ss_family = choose(AF_INET6 + 2);
	return (uintptr_t)addr;
}

static uint64_t make_cases(void)
{
	struct kgo_select_case *cases = slots[slots_used++ % SLOTS].cases;

	for (int i = 0; i < LIST_MAX; i++) {
		unsigned int kind = choose(KGO_ON_WRITABLE + 1);

		cases[i] = (struct kgo_select_case){ kind, 0, make_value("cctggff"[kind]), 0 };
		if (kind <= KGO_ON_RECV) {
			cases[i].addr = make_value('b');
			cases[i].len = make_value('e');
		}
	}
	return (uintptr_t)cases;
}

static uint64_t make_vector(void)
{
	struct kgo_iovec *vec = slots[slots_used++ % SLOTS].vec;

	for (int i = 0; i < LIST_MAX; i++)
		vec[i] = (struct kgo_iovec){ make_value('b'), make_value('n') };
	return (uintptr_t)vec;
}

/* None is a size that would be granted, and take much of the guest's memory. */
static uint64_t make_nonsense(void)
{
	static const uint64_t edges[] = {
		0, 1, 2, 7, 1024, 1025, 4097, INT_MAX, 1ULL << 31, UINT_MAX, 1ULL << 32,
		1ULL << 47, LLONG_MAX, 1ULL << 63, -4096ULL, -ECANCELED, -1ULL,
	};

	return rarely(4) ? offered("ctgfvik"[choose(7)]) : pick(edges);
}

uint64_t make_value(char kind)
{
	static const uint64_t sizes[] = { 0, 1, 8, 100, 512, 4096, 8192, 70000 };
	static const uint64_t elem_sizes[] = { 8, 8, 8, 8, 8, 8, 0, 200 };
	static const uint64_t types[] = { SOCK_STREAM, SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET };

	if (rarely(kind == '-' ? 200 : 32))
		return make_nonsense();
	switch (kind) {
	case '-':
		return 0;
	case 'h':
		return offered("ctgfvik"[choose(7)]);
	case 'G':
		return rarely(4) ? offered('g') : 0;
	case 'b':
		return (uintptr_t)arena + choose(ARENA_PAGES) * ARENA_PAGE - choose(4) / 3 * 50;
	case 'a':
		return make_address();
	case 's':
		return make_cases();
	case 'n':
		return pick(sizes);
	case 'o':
		return rarely(2) ? 0 : pick(sizes);
	case 'e':
		return pick(elem_sizes);
	case 'm':
		return choose(LIST_MAX + 1);
	case 'y':
		return choose(2);
	case 'd':
		return rarely(3) ? choose(2) : (uint64_t)kgo_after(choose(10 * MS));
	case 'u':
		return choose(5 * MS);
	case 'p':
		return pick(types);
	default:
		return offered(kind);
	}
}

/* What one field means depends on another. */
static void reconcile(struct kgo_sqe *sqe)
{
	static const int levels[] = { SOL_SOCKET, IPPROTO_TCP, IPPROTO_IP, IPPROTO_IPV6 };

	switch (sqe->op) {
	case KGO_OP_SET_OPTION:
		sqe->aux = pick(levels);
		sqe->arg2 = choose(32);
		break;
	case KGO_OP_SERVE:
		sqe->len = sizeof(struct kgo_sockaddr);
		break;
	case KGO_OP_READ ... KGO_OP_SEND:
		if (sqe->op <= KGO_OP_WRITE ? !(sqe->op_flags & KGO_IO_OFFSET) : !rarely(3))
			sqe->arg = make_value('-');
		if (sqe->op_flags & KGO_IO_VECTOR) {
			sqe->addr = make_vector();
			sqe->len = make_value('m');
		}
	}
}

struct kgo_sqe make_sqe(void)
{
	/* Moving data has the most to go wrong. */
	unsigned int op = rarely(3) ? KGO_OP_READ + choose(4) : choose(KGO_OP_COUNT);
	const struct shape *shape = &shapes[op];
	struct kgo_sqe sqe = { .op = op + make_value('-') };

	sqe.handle = make_value(shape->fields[0]);
	sqe.op_flags = (choose(128) & choose(128) & shape->op_flags) | make_value('-');
	sqe.deadline = make_value('d');
	sqe.group = make_value('G');
	sqe.arg = make_value(shape->fields[2]);
	sqe.len = make_value(shape->fields[3]);
	sqe.aux = make_value(shape->fields[4]);
	sqe.addr = make_value(shape->fields[1]);
	reconcile(&sqe);
	return sqe;
}
