// SPDX-License-Identifier: GPL-2.0
/* Making, connecting and configuring sockets. */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/tcp.h>
#include <net/sock.h>

#include "compat.h"
#include "io/poll.h"
#include "sched/owner.h"

static int open_socket(struct kgo_file *file, int family, int type)
{
	struct kgo_io_policy *policy = file->policy;
	struct socket *sock;
	struct file *filp;
	struct net *net;
	int err;

	/* Before the kernel loads a module for some other protocol. */
	if (family != AF_INET && family != AF_INET6 && family != AF_UNIX)
		return -EAFNOSUPPORT;
	if (type != SOCK_STREAM && type != SOCK_DGRAM &&
	    (type != SOCK_SEQPACKET || family != AF_UNIX))
		return -ESOCKTNOSUPPORT;

	net = policy ? kgo_owner_net() : get_net(&init_net);
	if (!net)
		return -ECANCELED;
	/* A process's socket is not the kernel's own, so security modules get a say. */
	err = __sock_create(net, family, type, 0, &sock, !policy);
	put_net(net);
	if (err)
		return err;
	filp = sock_alloc_file(sock, 0, NULL);
	if (IS_ERR(filp))
		return PTR_ERR(filp);
	err = kgo_file_attach(file, filp, sock);
	if (!err && file->kind == KGO_FILE_TCP)
		tcp_sock_set_nodelay(sock->sk);
	return err;
}

struct kgo_file *kgo_socket(struct kgo_group *group, int family, int type)
{
	struct kgo_file *file = kgo_file_alloc(NULL);

	if (IS_ERR(file))
		return file;
	return kgo_file_finish(file, group, open_socket(file, family, type));
}
EXPORT_SYMBOL_GPL(kgo_socket);

static int bind_and_listen(struct kgo_file *file, struct kgo_addr *addr)
{
	struct socket *sock = file->sock;
	int err;

	if (file->kind == KGO_FILE_TCP)
		sock_set_reuseaddr(sock->sk);
	err = kernel_bind(sock, &addr->sa, addr->len);
	if (err || sock->type == SOCK_DGRAM)
		return err;
	return kernel_listen(sock, READ_ONCE(init_net.core.sysctl_somaxconn));
}

struct kgo_file *kgo_listen(struct kgo_group *group, int type, const char *address)
{
	struct kgo_addr addr;
	struct kgo_file *file;
	int err;

	err = kgo_addr_parse(&addr, address);
	if (err)
		return ERR_PTR(err);
	file = kgo_socket(NULL, addr.sa.sa_family, type);
	if (IS_ERR(file))
		return file;
	return kgo_file_finish(file, group, bind_and_listen(file, &addr));
}
EXPORT_SYMBOL_GPL(kgo_listen);

static long try_connect(struct kgo_file *file, void *op)
{
	struct kgo_addr *addr = op;
	int err;

	if (!file->sock)
		return -ENOTSOCK;
	err = kgo_addr_check(file, addr, true) ?:
	      kernel_connect(file->sock, &addr->sa, addr->len, O_NONBLOCK);
	if (err == -EINPROGRESS || err == -EALREADY)
		return -EAGAIN;
	/* A Unix listener's backlog is full, or no port is free. */
	return err == -EAGAIN ? KGO_POLL_UNANNOUNCED : err;
}

int kgo_connect(struct kgo_file *file, const struct kgo_addr *addr, ktime_t deadline)
{
	int err = kgo_poll_retry(kgo_file_get(file), WRITE, try_connect, (void *)addr, deadline);

	kgo_file_put(file);
	return err;
}
EXPORT_SYMBOL_GPL(kgo_connect);

struct kgo_file *kgo_dial_for(struct kgo_io_policy *policy, struct kgo_group *group, int type,
			      const struct kgo_addr *addr, ktime_t deadline)
{
	struct kgo_file *file;
	int err = kgo_safe_point();

	if (err)
		return ERR_PTR(err);
	file = kgo_file_alloc(policy);
	if (IS_ERR(file))
		return file;
	err = open_socket(file, addr->sa.sa_family, type) ?: kgo_connect(file, addr, deadline);
	return kgo_file_finish(file, group, err);
}
EXPORT_SYMBOL_NS_GPL(kgo_dial_for, KGO_INTERNAL);

struct kgo_file *kgo_dial(struct kgo_group *group, int type, const char *address, ktime_t deadline)
{
	struct kgo_addr addr;
	int err = kgo_addr_parse(&addr, address);

	return err ? ERR_PTR(err) : kgo_dial_for(NULL, group, type, &addr, deadline);
}
EXPORT_SYMBOL_GPL(kgo_dial);

/* Become a user of a file that has to be a socket. */
static int enter_socket(struct kgo_file *file)
{
	if (!file->sock)
		return kgo_file_closed(file) ? -EBADF : -ENOTSOCK;
	if (!kgo_file_enter(file))
		return -EBADF;
	kgo_file_get(file);
	return 0;
}

static int leave_socket(struct kgo_file *file, int result)
{
	kgo_file_leave(file);
	kgo_file_put(file);
	return result;
}

static int check_listening(const struct kgo_file *file)
{
	if (!file->sock)
		return -ENOTSOCK;
	return READ_ONCE(file->sock->sk->sk_state) == TCP_LISTEN ? 0 : -EINVAL;
}

int kgo_check_listening(struct kgo_file *file)
{
	return enter_socket(file) ?: leave_socket(file, check_listening(file));
}

/* Unlike kernel_accept(), this cannot take a connection and then fail for want of a file. */
static int accept_into(struct kgo_file *conn, struct socket *listener)
{
	const struct sock *sk = listener->sk;
	struct socket *sock;
	struct file *filp;
	int err;

	err = sock_create_lite(sk->sk_family, sk->sk_type, sk->sk_protocol, &sock);
	if (err)
		return err;
	sock->ops = READ_ONCE(listener->ops);
	__module_get(sock->ops->owner);
	filp = sock_alloc_file(sock, 0, sk->sk_prot_creator->name);
	if (IS_ERR(filp))
		return PTR_ERR(filp);

	err = kgo_sock_accept(listener, sock, !conn->policy);
	if (!err)
		return kgo_file_attach(conn, filp, sock);
	kgo_fput_now(filp);
	/* A Unix socket stays in the listening state when it is shut down. */
	return err == -EAGAIN && (READ_ONCE(sk->sk_shutdown) & RCV_SHUTDOWN) ? -EINVAL : err;
}

static long try_accept(struct kgo_file *listener, void *group)
{
	struct kgo_file *conn;
	int err = check_listening(listener);

	if (err)
		return err;
	if (!kgo_poll_ready(listener, READ))
		return -EAGAIN;
	conn = kgo_file_alloc(listener->policy);
	if (IS_ERR(conn))
		return PTR_ERR(conn);
	return (long)kgo_file_finish(conn, group, accept_into(conn, listener->sock));
}

struct kgo_file *kgo_accept(struct kgo_group *group, struct kgo_file *listener, ktime_t deadline)
{
	long conn = kgo_poll_retry(kgo_file_get(listener), READ, try_accept, group, deadline);

	kgo_file_put(listener);
	return (struct kgo_file *)conn;
}
EXPORT_SYMBOL_GPL(kgo_accept);

int kgo_shutdown(struct kgo_file *file, int how)
{
	if (how < SHUT_RD || how > SHUT_RDWR)
		return -EINVAL;
	return enter_socket(file) ?: leave_socket(file, kernel_sock_shutdown(file->sock, how));
}
EXPORT_SYMBOL_GPL(kgo_shutdown);

/* None of these takes a descriptor or a pointer, needs privilege, or makes a call block. */
static const struct {
	u16 level, name;
} common_options[] = {
	{ SOL_SOCKET, SO_KEEPALIVE },
	{ SOL_SOCKET, SO_RCVBUF },
	{ SOL_SOCKET, SO_SNDBUF },
	{ SOL_SOCKET, SO_BROADCAST },
	{ SOL_TCP, TCP_NODELAY },
	{ SOL_TCP, TCP_CORK },
	{ SOL_TCP, TCP_QUICKACK },
	{ SOL_TCP, TCP_KEEPIDLE },
	{ SOL_TCP, TCP_KEEPINTVL },
	{ SOL_TCP, TCP_KEEPCNT },
	{ SOL_TCP, TCP_USER_TIMEOUT },
	{ SOL_TCP, TCP_NOTSENT_LOWAT },
	{ SOL_IP, IP_TOS },
	{ SOL_IP, IP_TTL },
	{ SOL_IPV6, IPV6_TCLASS },
	{ SOL_IPV6, IPV6_UNICAST_HOPS },
};

static int set_option(struct socket *sock, int level, int name, int value)
{
	if (level == SOL_SOCKET && name == SO_LINGER) {
		struct linger linger = { .l_onoff = !value };

		if (value && value != -1)
			return -EINVAL;
		return kgo_sock_setsockopt(sock, level, name, &linger, sizeof(linger));
	}
	for (int i = 0; i < ARRAY_SIZE(common_options); i++) {
		if (common_options[i].level == level && common_options[i].name == name)
			return kgo_sock_setsockopt(sock, level, name, &value, sizeof(value));
	}
	return -ENOPROTOOPT;
}

int kgo_set_option(struct kgo_file *file, int level, int name, int value)
{
	return enter_socket(file) ?: leave_socket(file, set_option(file->sock, level, name, value));
}
EXPORT_SYMBOL_GPL(kgo_set_option);

/* The last argument of proto_ops.getname(). */
enum { NAME_LOCAL = 0, NAME_PEER_EVEN_IF_RESET = 2 };

static int get_name(struct kgo_file *file, struct kgo_addr *addr, int which)
{
	int ret = enter_socket(file);

	if (ret)
		return ret;
	memset(addr, 0, sizeof(*addr));
	ret = READ_ONCE(file->sock->ops)->getname(file->sock, &addr->sa, which);
	addr->len = max(ret, 0);
	return leave_socket(file, min(ret, 0));
}

int kgo_local_addr(struct kgo_file *file, struct kgo_addr *addr)
{
	return get_name(file, addr, NAME_LOCAL);
}
EXPORT_SYMBOL_GPL(kgo_local_addr);

int kgo_peer_addr(struct kgo_file *file, struct kgo_addr *addr)
{
	return get_name(file, addr, NAME_PEER_EVEN_IF_RESET);
}
EXPORT_SYMBOL_GPL(kgo_peer_addr);
