// SPDX-License-Identifier: GPL-2.0
/* The bounds on a process's files. */
#include "common.h"

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/resource.h>

#include "io/policy.h"
#include "sched/g.h"

MODULE_IMPORT_NS(KGO_INTERNAL);

struct rules {
	struct kgo_io_policy policy;
	struct rlimit rlimits[RLIM_NLIMITS];
	struct kgo_addr allowed;
};

static bool may_dial(struct kgo_io_policy *policy, const struct sock *sk,
		     const struct kgo_addr *addr)
{
	const struct kgo_addr *allowed = &container_of(policy, struct rules, policy)->allowed;

	return addr->sa.sa_family == AF_UNIX || !memcmp(addr, allowed, sizeof(*addr));
}

static void expect_nothing_charged(void *arg)
{
	struct kgo_io_policy *policy = arg;

	EXPECT_EQ(atomic_read(&policy->files), 0);
	EXPECT_EQ(atomic_long_read(&policy->pinned), 0);
}

/* Call before the case has a runtime, so that the check follows the end of its group. */
static struct rules *make_rules(void)
{
	struct rules *rules = kgo_test_new(struct rules);

	rules->policy = (struct kgo_io_policy){
		.rlimits = rules->rlimits,
		.max_pinned = ULONG_MAX,
		.may_dial = may_dial,
	};
	rules->rlimits[RLIMIT_FSIZE].rlim_cur = RLIM_INFINITY;
	rules->rlimits[RLIMIT_NOFILE].rlim_cur = 100;
	kgo_test_defer(expect_nothing_charged, &rules->policy);
	return rules;
}

static struct kgo_file *confine(struct rules *rules, struct kgo_file *file)
{
	struct file *filp;

	if (!file)
		return NULL;
	filp = kgo_file_export(file);
	file = kgo_file_import_for(&rules->policy, kgo_test_group(), filp);
	fput(filp);
	return file;
}

static struct kgo_file *dial(struct rules *rules, const struct kgo_addr *addr)
{
	return kgo_dial_for(&rules->policy, kgo_test_group(), SOCK_STREAM, addr, GUARD);
}

KGO_TEST(only_allowed_addresses_are_dialled)
{
	struct rules *rules = make_rules();
	struct kgo_file *tcp = io_listen(SOCK_STREAM, IO_TCP4);
	struct kgo_file *udp = io_listen(SOCK_DGRAM, IO_TCP4), *sender;
	struct kgo_addr addr;

	ASSERT_TRUE(tcp && udp);
	ASSERT_EQ(kgo_local_addr(tcp, &addr), 0);
	EXPECT_EQ(dial(rules, &addr), -EPERM);
	EXPECT_EQ(kgo_wait_readable(tcp, KGO_NOW), -ETIMEDOUT);
	rules->allowed = addr;
	EXPECT_PTR(dial(rules, &addr));

	sender = confine(rules, io_listen(SOCK_DGRAM, IO_TCP4));
	ASSERT_PTR(sender);
	ASSERT_EQ(kgo_local_addr(udp, &addr), 0);
	memset(&rules->allowed, 0, sizeof(addr));
	EXPECT_EQ(kgo_connect(sender, &addr, GUARD), -EPERM);
	/* Security modules see a send, so the policy need not. */
	EXPECT_EQ(io_send(sender, "yes", 3, &addr), 3);
	EXPECT_TRUE(io_hear(udp, "yes"));
}

KGO_TEST(unix_paths_are_never_resolved)
{
	struct rules *rules = make_rules();
	struct kgo_file *abstract = io_listen(SOCK_STREAM, IO_UNIX);
	struct kgo_addr addr;

	ASSERT_PTR(abstract);
	ASSERT_EQ(kgo_local_addr(abstract, &addr), 0);
	EXPECT_PTR(dial(rules, &addr));
	ASSERT_EQ(kgo_addr_parse(&addr, IO_DIR "/missing"), 0);
	EXPECT_EQ(dial(rules, &addr), -EPERM);
}

static long echo(struct kgo_file *conn, void *arg)
{
	return kgo_copy(conn, conn, KGO_FOREVER);
}

static u64 accept_errors(struct kgo_server *server)
{
	struct kgo_server_stats stats;

	kgo_server_stats(server, &stats);
	return stats.accept_errors;
}

KGO_TEST(server_survives_accept_errors_at_the_file_limit)
{
	struct rules *rules = make_rules();
	struct kgo_file *listener = io_listen(SOCK_STREAM, IO_TCP4);
	struct kgo_file *confined = confine(rules, listener), *first, *second;
	struct kgo_server *server;

	ASSERT_PTR(confined);
	rules->rlimits[RLIMIT_NOFILE].rlim_cur = 2;
	server = kgo_serve(kgo_test_group(), confined, echo, NULL, NULL);
	ASSERT_PTR(server);
	first = io_dial(listener);
	ASSERT_TRUE(first && io_say(first, "1") && io_hear(first, "1"));
	EXPECT_EQ(confine(rules, listener), -EMFILE);

	second = io_dial(listener);
	ASSERT_TRUE(second && io_say(second, "2"));
	ASSERT_EVENTUALLY(accept_errors(server) >= 2);
	kgo_close(first);
	EXPECT_TRUE(io_hear(second, "2"));
}

static void write_past_the_limit(struct rules *rules)
{
	struct kgo_file *file = confine(rules, io_open(IO_DIR "/file", O_RDWR | O_CREAT | O_TRUNC));
	struct kgo_file *log = confine(rules, io_open(IO_DIR "/file", O_WRONLY | O_APPEND));

	ASSERT_PTR(file);
	ASSERT_PTR(log);
	rules->rlimits[RLIMIT_FSIZE].rlim_cur = 8;
	EXPECT_TRUE(io_say(file, "hello"));
	EXPECT_EQ(kgo_write(log, "hello", 5, GUARD), 3);
	EXPECT_EQ(kgo_write(log, "hello", 5, GUARD), -EFBIG);
	EXPECT_EQ(kgo_write(file, "hello", 5, GUARD), 3);
	EXPECT_EQ(kgo_write(file, "hello", 5, GUARD), -EFBIG);
}

static long append_at_an_offset(void *file)
{
	struct kvec vec = { "hello", 5 };
	struct iov_iter iter;

	iov_iter_kvec(&iter, ITER_SOURCE, &vec, 1, vec.iov_len);
	return kgo_write_iter(file, &iter, 0, GUARD);
}

static long check_size_limit(void *rules)
{
	write_past_the_limit(rules);
	return 0;
}

KGO_TEST(file_size_is_limited)
{
	kgo_test_run_as(KGO_TEST_COMPACT, check_size_limit, make_rules());
}

KGO_TEST(racing_appends_stay_within_the_size_limit)
{
	struct rules *rules = make_rules();
	struct kgo_g *writers[8];
	struct kgo_file *log;
	struct file *filp;
	long total = 0;

	SKIP_UNLESS_DISK();
	log = confine(rules, io_open(IO_DIR "/ext4/file", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND));
	ASSERT_PTR(log);
	rules->rlimits[RLIMIT_FSIZE].rlim_cur = 8;
	filp = kgo_file_export(log);
	/* They all start while the file is empty. */
	inode_lock(file_inode(filp));
	for (int i = 0; i < ARRAY_SIZE(writers); i++) {
		writers[i] = io_start(append_at_an_offset, log, false);
		EXPECT_EVENTUALLY(!writers[i] || kgo_g_state(writers[i]) == KGO_G_SYSCALL);
	}
	inode_unlock(file_inode(filp));
	fput(filp);
	for (int i = 0; i < ARRAY_SIZE(writers); i++)
		total += max(io_finish(writers[i]), 0L);
	EXPECT_EQ(total, 8);
}

KGO_TEST(pinned_memory_is_limited)
{
	struct rules *rules = make_rules();
	void *data = kgo_test_alloc(SZ_8K);
	struct kgo_file *disk;

	SKIP_UNLESS_DISK();
	disk = confine(rules, io_open(IO_DIR "/disk", O_RDONLY | O_DIRECT));
	ASSERT_PTR(disk);
	rules->policy.max_pinned = SZ_4K;
	EXPECT_EQ(kgo_read(disk, data, SZ_8K, GUARD), -ENOBUFS);
	EXPECT_EQ(kgo_read(disk, data, SZ_4K, GUARD), SZ_4K);
}

/* A process can suspend its goroutines. The bit is all that kgo_g_suspend() sets. */
KGO_TEST(suspended_reader_holds_up_no_other)
{
	struct kgo_g *first, *second;
	struct io_pair pair;

	ASSERT_TRUE(io_tcp(&pair));
	first = io_start(io_read_byte, pair.b, true);
	ASSERT_TRUE(first && io_parked(first));
	second = io_start(io_read_byte, pair.b, true);
	ASSERT_TRUE(second && io_parked(second));
	set_bit(KGO_G_SUSPENDED, &first->signals);
	ASSERT_TRUE(io_say(pair.a, "x"));
	EXPECT_EQ(io_finish(second), 'x');
	EXPECT_TRUE(io_parked(first));
}

static long write_twice(void *file)
{
	kgo_write(file, io_pattern(SZ_256K), SZ_256K, GUARD);
	return kgo_write(file, "late", 4, GUARD);
}

KGO_TEST(suspended_writer_holds_up_no_other)
{
	const void *data = io_pattern(SZ_256K);
	struct kgo_g *first, *second;
	struct io_pair pair;

	ASSERT_TRUE(io_pipe(&pair));
	first = io_start(write_twice, pair.a, true);
	ASSERT_TRUE(first && io_parked(first));
	second = io_start(io_say_hello, pair.a, true);
	ASSERT_TRUE(second && io_parked(second));
	set_bit(KGO_G_SUSPENDED, &first->signals);
	EXPECT_TRUE(io_hear_bytes(pair.b, data, SZ_256K) && io_hear(pair.b, "hello"));
	/* Its second write has not begun. */
	EXPECT_TRUE(io_parked(first));
	EXPECT_TRUE(io_say(pair.a, "free") && io_hear(pair.b, "free"));
}
