// SPDX-License-Identifier: MIT
#include <err.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "example.h"

#define SECONDS_MAX	1e9
#define COUNT_MAX	1000000000

int64_t check(int64_t result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, strerror(-result));
	return result;
}

struct kgo *open_runtime(void)
{
	struct rlimit files;
	struct kgo *kgo;
	int err;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	err = kgo_open(&kgo, NULL);
	if (err)
		errx(1, "%s", kgo_open_error(err));
	return kgo;
}

/* getaddrinfo() would take 65537 for 1. */
static bool is_port(const char *text)
{
	char *end;
	long number = strtol(text, &end, 10);

	return *text && (*end || (number >= 0 && number <= UINT16_MAX));
}

static struct addrinfo *look_up(const char *host_port, int flags)
{
	const struct addrinfo hints = { .ai_flags = flags, .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(host_port, ':');
	size_t len = colon ? colon - host_port : 0;
	bool bracketed = len >= 2 && host_port[0] == '[' && colon[-1] == ']';
	struct addrinfo *list;
	char *host;
	int ret;

	if (!colon || !is_port(colon + 1) || (!bracketed && strcspn(host_port, ":[") < len))
		errx(2, "%s: expected HOST:PORT, such as localhost:80, [::1]:80 or :80", host_port);
	host = bracketed ? strndup(host_port + 1, len - 2) : strndup(host_port, len);
	if (!host)
		err(1, NULL);
	ret = getaddrinfo(*host ? host : NULL, colon + 1, &hints, &list);
	if (ret)
		errx(1, "%s: %s", host_port,
		     ret == EAI_SYSTEM ? strerror(errno) : gai_strerror(ret));
	free(host);
	return list;
}

/* A listening socket for the first address of this @family, or -1 with errno set. */
static int try_listen(const struct addrinfo *list, int family)
{
	const int on = 1, off = 0;
	int fd, saved;

	while (list && list->ai_family != family)
		list = list->ai_next;
	errno = EAFNOSUPPORT;
	fd = list ? socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
	if (fd < 0)
		return -1;

	/* Connections inherit TCP_NODELAY. */
	if (!setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) &&
	    !setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) &&
	    (family != AF_INET6 || !setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off))) &&
	    !bind(fd, list->ai_addr, list->ai_addrlen) && !listen(fd, INT32_MAX))
		return fd;
	saved = errno;
	close(fd);
	errno = saved;
	return -1;
}

static void report_address(int fd)
{
	char host[NI_MAXHOST], port[NI_MAXSERV];
	struct sockaddr_storage addr;
	socklen_t len = sizeof(addr);

	if (getsockname(fd, (struct sockaddr *)&addr, &len) ||
	    getnameinfo((struct sockaddr *)&addr, len, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV))
		return;
	warnx(addr.ss_family == AF_INET6 ? "listening on [%s]:%s" : "listening on %s:%s",
	      host, port);
}

int64_t listen_on(struct kgo *kgo, const char *host_port)
{
	struct addrinfo *list = look_up(host_port, AI_PASSIVE);
	/* IPv6's wildcard takes both families. For a name, every client can reach IPv4. */
	bool wildcard = host_port[0] == ':';
	int fd = try_listen(list, wildcard ? AF_INET6 : AF_INET);
	int64_t listener;

	if (fd < 0 && errno == EAFNOSUPPORT)
		fd = try_listen(list, wildcard ? AF_INET : AF_INET6);
	if (fd < 0)
		err(1, "cannot listen on %s", host_port);
	freeaddrinfo(list);

	listener = check(kgo_import(kgo, fd), "import the listener");
	report_address(fd);
	close(fd);
	return listener;
}

size_t resolve(const char *host_port, struct kgo_sockaddr *addrs, size_t max)
{
	struct addrinfo *list = look_up(host_port, 0);
	size_t count = 0;

	for (const struct addrinfo *next = list; next && count < max; next = next->ai_next) {
		addrs[count] = (struct kgo_sockaddr){ .len = next->ai_addrlen };
		memcpy(&addrs[count++].addr, next->ai_addr, next->ai_addrlen);
	}
	freeaddrinfo(list);
	return count;
}

uint64_t parse_seconds(const char *option, const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end || !(seconds >= 0 && seconds <= SECONDS_MAX))
		errx(2, "%s: expected a number of seconds, not '%s'", option, text);
	return seconds * NSEC_PER_SEC;
}

uint32_t parse_count(const char *option, const char *text)
{
	char *end;
	long long count = strtoll(text, &end, 10);

	if (*end || count < 1 || count > COUNT_MAX)
		errx(2, "%s: expected a number from 1 to %d, not '%s'", option, COUNT_MAX, text);
	return count;
}
