// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "net.h"

static int bind_address(int fd, const char *ipv4)
{
	struct sockaddr_in addr = { .sin_family = AF_INET, .sin_addr.s_addr = inet_addr(ipv4) };
	int on = 1;

	return setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &on, sizeof(on)) ||
	       bind(fd, (struct sockaddr *)&addr, sizeof(addr));
}

static int net_open(const char *from, const char *host_port,
		    int (*attach)(int fd, const struct sockaddr *addr, socklen_t len))
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *ai;
	const char *colon = strrchr(host_port, ':');
	int fd, ret, on = 1;
	char *host;

	if (!colon)
		errx(1, "not HOST:PORT: %s", host_port);
	host = strndup(host_port, colon - host_port);
	ret = getaddrinfo(host, colon + 1, &hints, &ai);
	free(host);
	if (ret)
		errx(1, "%s: %s", host_port, gai_strerror(ret));

	fd = socket(ai->ai_family, SOCK_STREAM, 0);
	if (fd < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    (from && bind_address(fd, from)) ||
	    attach(fd, ai->ai_addr, ai->ai_addrlen))
		err(1, "%s", host_port);
	freeaddrinfo(ai);
	return fd;
}

/* Listen where a server's command line says. */
int net_listen(int argc, char **argv)
{
	int fd;

	if (argc != 3 || strcmp(argv[1], "--listen"))
		errx(1, "usage: %s --listen HOST:PORT", argv[0]);
	fd = net_open(NULL, argv[2], bind);
	if (listen(fd, SOMAXCONN))
		err(1, "listen");
	return fd;
}

int net_connect(const char *host_port)
{
	return net_connect_from(NULL, host_port);
}

int net_connect_from(const char *ipv4, const char *host_port)
{
	return net_open(ipv4, host_port, connect);
}

/* Have epoll report @cookie while @fd is readable. */
void net_watch(int epoll_fd, int fd, unsigned int cookie)
{
	struct epoll_event event = { .events = EPOLLIN, .data.u32 = cookie };

	if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
		err(1, "epoll_ctl");
}
