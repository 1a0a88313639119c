// SPDX-License-Identifier: GPL-2.0
/* Addresses, connections, datagrams and options. */
#include "common.h"

#include <linux/tcp.h>
#include <net/ipv6.h>
#include <net/sock.h>

static const char *const families[] = { IO_TCP4, IO_TCP6, IO_UNIX };

static bool same_addr(const struct kgo_addr *a, const struct kgo_addr *b)
{
	return EXPECT_EQ(a->len, b->len) && EXPECT_EQ(memcmp(&a->storage, &b->storage, a->len), 0);
}

KGO_TEST(addresses_parse)
{
	static const char *const bad[] = {
		"", "80", "1.2.3.4", "1.2.3.4:", "1.2.3:80", "1.2.3.4.5:80", "1.2.3.4:65536",
		"1.2.3.4:-1", "1.2.3.4:80x", "host:80", "::1:80", "[::1]", "[::1:80", "[::1]x:80",
		"[]:80", "1.2.3.4:1:2",
	};
	char *name = kgo_test_alloc(UNIX_PATH_MAX + 1);
	struct kgo_addr addr;

	ASSERT_EQ(kgo_addr_parse(&addr, "192.0.2.1:80"), 0);
	EXPECT_EQ(ntohl(addr.in.sin_addr.s_addr), 0xc0000201);
	EXPECT_EQ(ntohs(addr.in.sin_port), 80);
	ASSERT_EQ(kgo_addr_parse(&addr, ":65535"), 0);
	EXPECT_TRUE(addr.sa.sa_family == AF_INET && !addr.in.sin_addr.s_addr);
	ASSERT_EQ(kgo_addr_parse(&addr, "[::1]:443"), 0);
	EXPECT_TRUE(ipv6_addr_loopback(&addr.in6.sin6_addr));
	EXPECT_EQ(ntohs(addr.in6.sin6_port), 443);
	ASSERT_EQ(kgo_addr_parse(&addr, "@name"), 0);
	EXPECT_EQ(addr.len, sizeof(sa_family_t) + 5);
	EXPECT_EQ(memcmp(addr.un.sun_path, "\0name", 5), 0);

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		if (!EXPECT_EQ(kgo_addr_parse(&addr, bad[i]), -EINVAL))
			kgo_test_note("for \"%s\"", bad[i]);
	}
	EXPECT_EQ(kgo_addr_parse(&addr, memset(name, '/', UNIX_PATH_MAX)), -ENAMETOOLONG);
}

KGO_TEST_EACH(streams_work_both_ways_and_half_close)
{
	struct kgo_addr local, peer;
	struct io_pair pair;

	for (int i = 0; i < ARRAY_SIZE(families); i++) {
		ASSERT_TRUE(io_sockets(&pair, SOCK_STREAM, families[i]));
		EXPECT_EQ(kgo_local_addr(pair.b, &local), 0);
		EXPECT_EQ(kgo_peer_addr(pair.a, &peer), 0);
		EXPECT_TRUE(same_addr(&local, &peer));

		io_once_waiting(io_say_hello, pair.a);
		EXPECT_TRUE(io_hear(pair.b, "hello"));
		EXPECT_EQ(kgo_shutdown(pair.a, SHUT_WR), 0);
		EXPECT_TRUE(io_hear_eof(pair.b));
		EXPECT_EQ(kgo_write(pair.a, "x", 1, GUARD), -EPIPE);
		EXPECT_TRUE(io_say(pair.b, "bye") && io_hear(pair.a, "bye"));
	}
}

static long dial_and_greet(void *listener)
{
	struct kgo_file *conn = io_dial(listener);

	return conn && io_say(conn, "hello");
}

KGO_TEST_EACH(accept_waits_for_a_client)
{
	for (int i = 0; i < ARRAY_SIZE(families); i++) {
		struct kgo_file *conn, *listener = io_listen(SOCK_STREAM, families[i]);

		ASSERT_PTR(listener);
		io_once_waiting(dial_and_greet, listener);
		conn = kgo_accept(kgo_test_group(), listener, GUARD);
		ASSERT_PTR(conn);
		EXPECT_TRUE(io_hear(conn, "hello"));
	}
}

KGO_TEST_EACH(dial_by_name_connects_or_is_refused)
{
	struct kgo_file *listener = io_listen(SOCK_STREAM, IO_TCP4);
	struct kgo_addr addr;
	char name[32];

	ASSERT_PTR(listener);
	ASSERT_EQ(kgo_local_addr(listener, &addr), 0);
	snprintf(name, sizeof(name), "%pISpc", &addr.sa);
	EXPECT_PTR(kgo_dial(kgo_test_group(), SOCK_STREAM, name, GUARD));
	EXPECT_EQ(kgo_listen(kgo_test_group(), SOCK_STREAM, name), -EADDRINUSE);
	kgo_close(listener);
	EXPECT_EQ(kgo_dial(kgo_test_group(), SOCK_STREAM, name, GUARD), -ECONNREFUSED);
	EXPECT_PTR(kgo_listen(kgo_test_group(), SOCK_STREAM, name));
}

KGO_TEST_GO(unix_paths_work)
{
	struct kgo_file *listener = io_listen(SOCK_SEQPACKET, IO_DIR "/socket");
	struct kgo_file *conn;
	char text[8];

	ASSERT_PTR(listener);
	conn = kgo_dial(kgo_test_group(), SOCK_SEQPACKET, IO_DIR "/socket", GUARD);
	ASSERT_PTR(conn);
	ASSERT_TRUE(io_say(conn, "one") && io_say(conn, "two"));
	conn = kgo_accept(kgo_test_group(), listener, GUARD);
	ASSERT_PTR(conn);
	EXPECT_EQ(kgo_read(conn, text, sizeof(text), GUARD), 3);
	EXPECT_TRUE(io_hear(conn, "two"));
}

KGO_TEST_EACH(datagrams_keep_boundaries_and_addresses)
{
	for (int i = 0; i < ARRAY_SIZE(families); i++) {
		struct kgo_file *a = io_listen(SOCK_DGRAM, families[i]);
		struct kgo_file *b = io_listen(SOCK_DGRAM, families[i]);
		struct kgo_addr addr, from;
		char text[8];

		ASSERT_TRUE(a && b);
		ASSERT_EQ(kgo_local_addr(b, &addr), 0);
		EXPECT_EQ(io_send(a, "first", 5, &addr), 5);
		ASSERT_TRUE(io_queued(b, 1));
		EXPECT_EQ(io_send(a, "", 0, &addr), 0);
		ASSERT_TRUE(io_queued(b, 2));
		EXPECT_EQ(io_send(a, "far too long", 12, &addr), 12);

		EXPECT_EQ(io_recv(b, text, sizeof(text), MSG_PEEK, NULL), 5);
		EXPECT_EQ(io_recv(b, text, sizeof(text), 0, &from), 5);
		EXPECT_EQ(memcmp(text, "first", 5), 0);
		EXPECT_EQ(io_recv(b, text, sizeof(text), 0, NULL), 0);
		EXPECT_EQ(io_recv(b, text, sizeof(text), MSG_TRUNC, NULL), 12);
		ASSERT_EQ(kgo_local_addr(a, &addr), 0);
		EXPECT_TRUE(same_addr(&from, &addr));
		EXPECT_EQ(io_send(b, "reply", 5, &from), 5);
		EXPECT_TRUE(io_hear(a, "reply"));
	}
}

/* The kernel announces room only to senders that are connected. */
KGO_TEST_EACH(send_to_a_full_unix_socket_waits_for_room)
{
	struct kgo_file *a = io_listen(SOCK_DGRAM, IO_UNIX), *b = io_listen(SOCK_DGRAM, IO_UNIX);
	struct kvec vec = { "x", 1 };
	struct kgo_addr addr;
	struct iov_iter iter;
	ssize_t ret;

	ASSERT_TRUE(a && b);
	ASSERT_EQ(kgo_local_addr(b, &addr), 0);
	io_socket_of(b)->sk->sk_max_ack_backlog = 4;
	do {
		iov_iter_kvec(&iter, ITER_SOURCE, &vec, 1, 1);
		ret = kgo_send(a, &iter, 0, &addr, KGO_NOW);
	} while (ret == 1);
	ASSERT_EQ(ret, -ETIMEDOUT);
	io_once_waiting(io_read_byte, b);
	EXPECT_EQ(io_send(a, "x", 1, &addr), 1);
}

KGO_TEST_EACH(vectors_are_gathered_and_scattered)
{
	char head[4], tail[6];
	struct kvec out[] = { { "ab", 2 }, { NULL, 0 }, { "cde", 3 } };
	struct kvec in[] = { { head, sizeof(head) }, { tail, sizeof(tail) } };
	struct iov_iter iter;
	struct io_pair pair;

	ASSERT_TRUE(io_tcp(&pair));
	iov_iter_kvec(&iter, ITER_SOURCE, out, ARRAY_SIZE(out), 5);
	EXPECT_EQ(kgo_send(pair.a, &iter, 0, NULL, GUARD), 5);
	EXPECT_EQ(iov_iter_count(&iter), 0);

	io_once_waiting(io_say_hello, pair.a);
	iov_iter_kvec(&iter, ITER_DEST, in, ARRAY_SIZE(in), 10);
	EXPECT_EQ(kgo_recv(pair.b, &iter, MSG_WAITALL, NULL, GUARD), 10);
	EXPECT_EQ(memcmp(head, "abcd", 4) ?: memcmp(tail, "ehello", 6), 0);

	io_start_writing(pair.a, "end", 3);
	EXPECT_EQ(io_recv(pair.b, tail, sizeof(tail), MSG_WAITALL, NULL), 3);
}

KGO_TEST_GO(options_reach_the_socket)
{
	struct io_pair pair;
	struct sock *sk;

	ASSERT_TRUE(io_tcp(&pair));
	sk = io_socket_of(pair.b)->sk;
	EXPECT_TRUE(tcp_sk(sk)->nonagle & 1);
	EXPECT_EQ(kgo_set_option(pair.b, SOL_TCP, TCP_NODELAY, 0), 0);
	EXPECT_FALSE(tcp_sk(sk)->nonagle & 1);
	EXPECT_EQ(kgo_set_option(pair.b, SOL_SOCKET, SO_KEEPALIVE, 1), 0);
	EXPECT_TRUE(sock_flag(sk, SOCK_KEEPOPEN));
	EXPECT_EQ(kgo_set_option(pair.b, SOL_IP, IP_TTL, 1000), -EINVAL);
	EXPECT_EQ(kgo_set_option(pair.b, SOL_SOCKET, SO_MARK, 1), -ENOPROTOOPT);
	EXPECT_EQ(kgo_set_option(pair.b, SOL_SOCKET, SO_LINGER, 5), -EINVAL);
}

KGO_TEST_EACH(reset_wakes_the_reader_and_keeps_the_address)
{
	struct kgo_addr before, after;
	struct io_pair pair;

	ASSERT_TRUE(io_tcp(&pair));
	ASSERT_EQ(kgo_local_addr(pair.a, &before), 0);
	ASSERT_EQ(kgo_set_option(pair.a, SOL_SOCKET, SO_LINGER, 0), 0);
	io_once_waiting(io_close, pair.a);
	EXPECT_EQ(io_read_byte(pair.b), -ECONNRESET);
	EXPECT_EQ(kgo_peer_addr(pair.b, &after), 0);
	EXPECT_TRUE(same_addr(&before, &after));
}

/* The peer takes nothing, so a close that lingered would outlast the hang guard. */
KGO_TEST_GO(close_does_not_linger)
{
	const void *data = kgo_test_alloc(SZ_1M);
	struct linger linger = { 1, 3600 };
	struct io_pair pair;

	ASSERT_TRUE(io_tcp(&pair));
	io_shrink(pair.a);
	io_shrink(pair.b);
	ASSERT_EQ(sock_setsockopt(io_socket_of(pair.a), SOL_SOCKET, SO_LINGER,
				  KERNEL_SOCKPTR(&linger), sizeof(linger)), 0);
	ASSERT_LT(kgo_write(pair.a, data, SZ_1M, kgo_after(50 * NSEC_PER_MSEC)), SZ_1M);
	EXPECT_EQ(io_finish(io_start(io_close, pair.a, false)), 0);
	kgo_close(pair.b);
}

static void release_socket(void *sock)
{
	sock_release(sock);
}

KGO_TEST_EACH(borrowed_socket_needs_no_file_and_stays_open)
{
	static const int types[] = { SOCK_STREAM, SOCK_DGRAM };

	for (int i = 0; i < ARRAY_SIZE(types); i++) {
		struct kgo_file *file, *peer = io_listen(types[i], IO_TCP4);
		struct kvec vec = { "still", 5 };
		struct kgo_addr addr;
		struct socket *sock;

		ASSERT_PTR(peer);
		ASSERT_EQ(kgo_local_addr(peer, &addr), 0);
		ASSERT_EQ(sock_create_kern(&init_net, AF_INET, types[i], 0, &sock), 0);
		file = kgo_file_borrow(NULL, sock);
		kgo_test_defer(release_socket, sock);
		ASSERT_PTR(file);

		EXPECT_EQ(kgo_file_export(file), -EOPNOTSUPP);
		EXPECT_EQ(kgo_connect(file, &addr, GUARD), 0);
		if (types[i] == SOCK_STREAM)
			peer = kgo_accept(kgo_test_group(), peer, GUARD);
		else if (EXPECT_EQ(kgo_local_addr(file, &addr), 0))
			EXPECT_EQ(kgo_connect(peer, &addr, GUARD), 0);
		if (EXPECT_PTR(peer)) {
			io_once_waiting(io_say_hello, peer);
			EXPECT_EQ(kgo_wait_readable(file, GUARD), 0);
			EXPECT_TRUE(io_hear(file, "hello"));
		}
		kgo_close(file);
		ASSERT_PTR(peer);
		EXPECT_EQ(kernel_sendmsg(sock, &(struct msghdr){}, &vec, 1, 5), 5);
		EXPECT_TRUE(io_hear(peer, "still"));
	}
}

KGO_TEST_GO(misuse_gets_its_own_errno)
{
	struct kgo_file *udp = io_listen(SOCK_DGRAM, IO_TCP4);
	struct kgo_group *group = kgo_test_group();
	char byte;
	struct kvec vec = { &byte, 1 };
	struct io_pair tcp, pipe;
	struct kgo_addr addr;
	struct iov_iter iter;

	ASSERT_TRUE(udp && io_tcp(&tcp) && io_pipe(&pipe));
	EXPECT_EQ(kgo_socket(group, AF_PACKET, SOCK_DGRAM), -EAFNOSUPPORT);
	EXPECT_EQ(kgo_socket(group, AF_INET, SOCK_RAW), -ESOCKTNOSUPPORT);
	EXPECT_EQ(kgo_accept(group, tcp.a, GUARD), -EINVAL);
	EXPECT_EQ(kgo_accept(group, pipe.b, GUARD), -ENOTSOCK);
	EXPECT_EQ(kgo_shutdown(tcp.a, 3), -EINVAL);
	EXPECT_EQ(kgo_shutdown(pipe.a, SHUT_WR), -ENOTSOCK);
	EXPECT_EQ(kgo_fsync(tcp.a, false), -EINVAL);
	EXPECT_EQ(io_recv(pipe.b, &byte, 1, 0, NULL), -ENOTSOCK);
	EXPECT_EQ(io_recv(tcp.a, &byte, 1, MSG_OOB, NULL), -EINVAL);
	EXPECT_EQ(io_recv(tcp.a, &byte, 1, MSG_PEEK | MSG_WAITALL, NULL), -EINVAL);
	EXPECT_EQ(io_send(udp, "x", 1, NULL), -EDESTADDRREQ);

	ASSERT_EQ(kgo_local_addr(udp, &addr), 0);
	EXPECT_EQ(io_send(tcp.a, "x", 1, &addr), -EISCONN);
	addr.len = sizeof(addr.storage) + 1;
	EXPECT_EQ(io_send(udp, "x", 1, &addr), -EINVAL);
	addr.sa.sa_family = AF_UNSPEC;
	EXPECT_EQ(kgo_connect(udp, &addr, GUARD), -EAFNOSUPPORT);

	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, 1);
	EXPECT_EQ(kgo_read_iter(tcp.a, &iter, 0, GUARD), -ESPIPE);
	EXPECT_EQ(kgo_write_iter(tcp.a, &iter, KGO_AT_POS, GUARD), -EINVAL);
	EXPECT_EQ(kgo_read(tcp.a, &byte, 0, GUARD), 0);
}
