// SPDX-License-Identifier: GPL-2.0
/* Socket addresses: parsing them, and which ones a socket may use. */
#include <linux/inet.h>
#include <linux/kstrtox.h>
#include <net/ipv6.h>
#include <net/sock.h>

#include "io/file.h"

#define UNIX_NAME_OFFSET offsetof(struct sockaddr_un, sun_path)

static int parse_unix(struct kgo_addr *addr, const char *text)
{
	ssize_t len = strscpy(addr->un.sun_path, text, sizeof(addr->un.sun_path));

	if (len < 0)
		return -ENAMETOOLONG;
	if (text[0] == '@')
		addr->un.sun_path[0] = '\0';
	addr->un.sun_family = AF_UNIX;
	addr->len = UNIX_NAME_OFFSET + len;
	return 0;
}

int kgo_addr_parse(struct kgo_addr *addr, const char *text)
{
	const char *colon = strrchr(text, ':');
	const char *end = text;
	u16 port;

	memset(addr, 0, sizeof(*addr));
	if (text[0] == '/' || text[0] == '@')
		return parse_unix(addr, text);
	if (!colon || kstrtou16(colon + 1, 10, &port))
		return -EINVAL;

	if (text[0] == '[') {
		if (!in6_pton(text + 1, -1, addr->in6.sin6_addr.s6_addr, ']', &end) ||
		    *end != ']' || end + 1 != colon)
			return -EINVAL;
		addr->in6.sin6_family = AF_INET6;
		addr->in6.sin6_port = htons(port);
		addr->len = sizeof(addr->in6);
		return 0;
	}

	if (colon != text && !in4_pton(text, -1, (u8 *)&addr->in.sin_addr, ':', &end))
		return -EINVAL;
	if (end != colon)
		return -EINVAL;
	addr->in.sin_family = AF_INET;
	addr->in.sin_port = htons(port);
	addr->len = sizeof(addr->in);
	return 0;
}
EXPORT_SYMBOL_GPL(kgo_addr_parse);

static int shortest_addr(int family)
{
	switch (family) {
	case AF_INET:
		return sizeof(struct sockaddr_in);
	case AF_INET6:
		return SIN6_LEN_RFC2133;
	default:
		return UNIX_NAME_OFFSET + 1;
	}
}

int kgo_addr_check(const struct kgo_file *file, const struct kgo_addr *addr, bool dial)
{
	struct kgo_io_policy *policy = file->policy;
	int own_family = file->sock->sk->sk_family;
	int family = addr->sa.sa_family;

	/* This also stops AF_UNSPEC, which UDP would take as an address that no policy saw. */
	if (family != own_family && !(family == AF_INET && own_family == AF_INET6))
		return -EAFNOSUPPORT;
	if (addr->len < shortest_addr(family) || addr->len > sizeof(addr->storage))
		return -EINVAL;
	if (!policy)
		return 0;
	if (family == AF_UNIX && addr->un.sun_path[0])
		return -EPERM;
	return !dial || policy->may_dial(policy, file->sock->sk, addr) ? 0 : -EPERM;
}
