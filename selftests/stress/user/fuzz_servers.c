// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzzing the parsers of kgo-httpd and kgo-kv. Two copies of a server get the same
 * bytes, one at once and the other in pieces, and must reply alike. KCOV does not
 * see into BPF, so an input is new if its replies are.
 */
#include <ctype.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/wait.h>

#include "fuzzer.h"

struct bytes {
	size_t len;
	char data[1 << 18];
};

static struct bytes request, replies[2];
static struct kgo_sockaddr servers[2];
static void (*add_request)(void);

__attribute__((format(printf, 1, 2))) static void add(const char *format, ...)
{
	size_t room = sizeof(request.data) / 2 - request.len, len;
	va_list args;

	va_start(args, format);
	len = vsnprintf(request.data + request.len, room, format, args);
	va_end(args);
	request.len += len < room ? len : 0;
}

static const char *line_end(void)
{
	return rarely(100) ? "\r" : rarely(8) ? "\n" : "\r\n";
}

/* Around the limits of both servers. */
static int odd_length(void)
{
	static const int lengths[] = { 0, 1, 64, 1024, 8150, 8192, 16384 };

	return pick(lengths) + choose(3);
}

static const char *odd_number(void)
{
	static const char *const numbers[] = {
		"0", "-1", "1", "+1", "01", "", " 2", "2x", "1048577", "4294967297",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808",
	};

	return pick(numbers);
}

static void add_http(void)
{
	static const char *const methods[] = { "GET", "GET", "GET", "HEAD", "POST", "get" };
	static const char *const targets[] = {
		"/", "/", "/?a=b", "http://host/", "/settings", "/settings?x", "/missing", "/%73ettings",
		"/../Makefile", "/%", "/%00", "//", "*",
	};
	static const char *const versions[] = { "HTTP/1.0", "HTTP/2.0", "HTTP/1.", "" };
	static const char *const headers[] = {
		"Host: a", "Host: a", "connection: Keep-Alive", "Connection: a, keep-alive ,,",
		"Accept:*/*", "X-Empty:",
	};
	static const char *const fatal[] = {
		"Connection: close", "Transfer-Encoding: chunked", "Expect: 100-continue",
		" folded", "Bad : space", ": nameless",
	};
	int body = rarely(4) ? odd_length() : -1;

	add("%s %s %s%s", pick(methods), pick(targets), rarely(32) ? pick(versions) : "HTTP/1.1",
	    line_end());
	for (int left = choose(4); left; left--)
		add("%s%s", rarely(32) ? pick(fatal) : pick(headers), line_end());
	if (rarely(32))
		add("X-Long: %*s%s", odd_length(), "x", line_end());
	if (rarely(32))
		add("Content-Length: %s%s", odd_number(), line_end());
	if (body >= 0)
		add("Content-Length: %d%s", body, line_end());
	add("%s%*s", line_end(), body < 0 ? 0 : body, "");
}

static void add_command(void)
{
	static const char *const verbs[] = {
		"GET", "SET", "set", "INCR", "DEL", "EXISTS", "PING", "ECHO", "NOSUCH",
	};
	static const char *const words[] = {
		"a", "a", "b", "c", "\"a\"", "'b'", "\"\\x61\\n\\\"\"", "'\\''", "\"\"",
	};
	int count = 1 + choose(rarely(4) ? 8 : 3);
	bool bulk = rarely(2);

	if (bulk && rarely(32))
		add("*%s\r\n", odd_number());
	else if (bulk)
		add("*%d\r\n", count);
	for (int i = 0; i < count; i++) {
		const char *word = !i ? pick(verbs) : rarely(4) ? odd_number() : pick(words);
		int width = i && rarely(16) ? 20 + odd_length() : (int)strlen(word);

		if (!bulk)
			add("%s%.*d ", word, width > 20 ? width : 0, 0);
		else if (rarely(64))
			add("$%s\r\n%s\r\n", odd_number(), word);
		else
			add("$%d\r\n%*s\r\n", width, width, word);
	}
	if (!bulk)
		add("%s", line_end());
}

/* Send the request in pieces of up to @piece bytes, and read the reply to its end. */
static bool exchange(const struct kgo_sockaddr *server, size_t piece, struct bytes *reply)
{
	struct pollfd conn = { connected_socket(SOCK_STREAM, server), POLLIN | POLLOUT, 0 };
	size_t sent = 0;
	bool reset = false;
	ssize_t got = 1;

	must_sys(setsockopt(conn.fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
	for (reply->len = 0; got > 0;) {
		size_t len = piece < request.len ? 1 + roll(piece) : request.len;

		require(poll(&conn, 1, PATIENCE / MS) == 1);
		if (conn.revents != POLLOUT) {
			got = read(conn.fd, reply->data + reply->len,
				   sizeof(reply->data) - reply->len);
			reply->len += got > 0 ? got : 0;
			continue;
		}
		got = send(conn.fd, request.data + sent,
			   len < request.len - sent ? len : request.len - sent, MSG_DONTWAIT);
		sent += got > 0 ? got : 0;
		/* Only one call is told, so the reads will seem to reach the end. */
		reset |= got < 0 && errno == ECONNRESET;
		if (got < 0 || sent == request.len) {
			shutdown(conn.fd, SHUT_WR);
			conn.events = POLLIN;
		}
		got = 1;
	}
	close(conn.fd);
	return !got && !reset;
}

/* Each line and the one before it, without what would make every reply new. */
static void note_replies(const struct bytes *reply)
{
	uint64_t previous = 0, hash = 0;

	for (size_t i = 0, column = 0; i < reply->len; i++, column++) {
		if (reply->data[i] == '\n') {
			reach(previous * 131 + hash);
			previous = hash;
			hash = 0;
			column = 0;
		} else if (column < 24 && isalpha(reply->data[i])) {
			hash = hash * 31 + reply->data[i];
		}
	}
}

static void run_input(void)
{
	size_t common;
	bool whole;

	for (request.len = 0; next_step();) {
		size_t start = request.len;

		add_request();
		if (request.len > start && rarely(16))
			request.data[start + choose(request.len - start)] = choose(256);
	}
	whole = exchange(&servers[0], request.len, &replies[0]);
	whole &= exchange(&servers[1], 1 + request.len / (1 + roll(100)), &replies[1]);

	/* A server that hangs up with input unread resets the connection, and its reply with it. */
	common = replies[0].len < replies[1].len ? replies[0].len : replies[1].len;
	require(!memcmp(replies[0].data, replies[1].data, common));
	require(!whole || replies[0].len == replies[1].len);
	note_replies(&replies[0]);
}

/* While the socket is open, the port goes only to a server that asks for it by number. */
static int reserve_port(struct kgo_sockaddr *addr)
{
	struct sockaddr_in in = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = must_sys(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));

	must_sys(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	must_sys(bind(fd, (struct sockaddr *)&in, sizeof(in)));
	*addr = (struct kgo_sockaddr){ .len = sizeof(addr->addr) };
	must_sys(getsockname(fd, (struct sockaddr *)&addr->addr, &addr->len));
	return fd;
}

static void start_server(struct kgo_sockaddr *server, const char *name, const char *option)
{
	int reservation = reserve_port(server);
	char address[32];
	pid_t pid;

	snprintf(address, sizeof(address), "127.0.0.1:%u", port_of(server));
	pid = fork_child();
	if (!pid) {
		require(freopen("/dev/null", "w", stderr));
		must_sys(execlp(name, name, "--listen", address, option, NULL));
	}
	/* The verifier can take minutes on a slow guest, whose own time limit catches a hang. */
	while (is_refused(server)) {
		require(!waitpid(pid, NULL, WNOHANG));
		usleep(100000);
	}
	close(reservation);
}

/* In a process of its own, which takes the servers with it. */
static pid_t fuzz_server(const char *name, const char *option, void (*add_one)(void))
{
	pid_t child = fork_child();

	if (child)
		return child;
	add_request = add_one;
	for (int i = 0; i < 2; i++)
		start_server(&servers[i], name, option);
	fuzz(name, run_input);
	exit(0);
}

void fuzz_servers(void)
{
	pid_t httpd = fuzz_server("kgo-httpd", "--root=selftests", add_http);
	pid_t kv = fuzz_server("kgo-kv", NULL, add_command);

	require(!wait_for(httpd) && !wait_for(kv));
}
