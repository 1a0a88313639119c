/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_SOCKET_H
#define _KGO_SOCKET_H

#include <kgo/file.h>

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/net.h>
#include <linux/socket.h>
#include <linux/un.h>

/**
 * struct kgo_addr - a socket address
 * @sa: its family
 * @in: for AF_INET
 * @in6: for AF_INET6
 * @un: for AF_UNIX
 * @storage: room for any family
 * @len: how many bytes of it count
 */
struct kgo_addr {
	union {
		struct sockaddr sa;
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
		struct sockaddr_un un;
		struct sockaddr_storage storage;
	};
	int len;
};

/**
 * kgo_addr_parse() - turn text into an address
 * @addr: filled in
 * @text: "192.0.2.1:80", "[2001:db8::1]:80", ":80" for any IPv4 address,
 *	"/path" for a Unix socket, or "@name" for an abstract one
 *
 * Context: Any.
 * Return: 0, -EINVAL or -ENAMETOOLONG.
 */
int kgo_addr_parse(struct kgo_addr *addr, const char *text);

/**
 * kgo_listen() - make a socket that takes connections or datagrams
 * @group: its owner, or NULL
 * @type: SOCK_STREAM, SOCK_DGRAM or SOCK_SEQPACKET
 * @address: as for kgo_addr_parse(); port 0 picks a free one
 *
 * The socket is in the initial network namespace. A TCP one has SO_REUSEADDR,
 * and its connections have TCP_NODELAY.
 *
 * Context: Process. May sleep.
 * Return: the file, or an ERR_PTR().
 */
struct kgo_file *kgo_listen(struct kgo_group *group, int type, const char *address);

/**
 * kgo_dial() - make a socket and connect it
 * @group: its owner, or NULL
 * @type: as for kgo_listen()
 * @address: as for kgo_addr_parse()
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: the file, or an ERR_PTR().
 */
struct kgo_file *kgo_dial(struct kgo_group *group, int type, const char *address,
			  ktime_t deadline);

/**
 * kgo_socket() - make a socket that is neither bound nor connected
 * @group: its owner, or NULL
 * @family: AF_INET, AF_INET6 or AF_UNIX
 * @type: as for kgo_listen()
 *
 * The socket is in the initial network namespace. A TCP one has TCP_NODELAY.
 *
 * Context: Process. May sleep.
 * Return: the file, or an ERR_PTR().
 */
struct kgo_file *kgo_socket(struct kgo_group *group, int family, int type);

/**
 * kgo_connect() - connect a socket
 * @file: the socket
 * @addr: where to
 * @deadline: when to stop waiting; another call waits on for the same attempt
 *
 * Context: May park.
 * Return: 0.
 */
int kgo_connect(struct kgo_file *file, const struct kgo_addr *addr, ktime_t deadline);

/**
 * kgo_accept() - take the next connection
 * @group: the connection's owner, or NULL
 * @listener: a listening socket
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: the connection, or an ERR_PTR().
 */
struct kgo_file *kgo_accept(struct kgo_group *group, struct kgo_file *listener, ktime_t deadline);

/**
 * kgo_file_borrow() - use a socket that stays the caller's
 * @group: the owner of the result, or NULL
 * @sock: a TCP, UDP or Unix socket, with the usual callbacks; it needs no file
 *
 * Once the result is closed kgo no longer touches @sock, which stays open.
 *
 * Context: Process. May sleep.
 * Return: as kgo_file_import().
 */
struct kgo_file *kgo_file_borrow(struct kgo_group *group, struct socket *sock);

/**
 * kgo_recv() - read from a socket, with flags and the sender's address
 * @file: the socket
 * @iter: where to; advanced past what was read
 * @flags: any of MSG_PEEK, MSG_WAITALL, and for a datagram's full length MSG_TRUNC
 * @from: if set, receives the sender's address, whose length is 0 if it has none
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: as kgo_read(). With MSG_WAITALL, a count as kgo_write() gives.
 */
ssize_t kgo_recv(struct kgo_file *file, struct iov_iter *iter, unsigned int flags,
		 struct kgo_addr *from, ktime_t deadline);

/**
 * kgo_send() - write to a socket, with flags and an address
 * @file: the socket
 * @iter: what to write; advanced past what was written
 * @flags: any of MSG_MORE and MSG_EOR
 * @to: if set, where a datagram goes
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: as kgo_write().
 */
ssize_t kgo_send(struct kgo_file *file, struct iov_iter *iter, unsigned int flags,
		 const struct kgo_addr *to, ktime_t deadline);

/**
 * kgo_shutdown() - end one or both directions of a socket
 * @file: the socket
 * @how: SHUT_RD, SHUT_WR or SHUT_RDWR
 *
 * Context: Process. May sleep.
 * Return: 0.
 */
int kgo_shutdown(struct kgo_file *file, int how);

/**
 * kgo_set_option() - set one of the common socket options
 * @file: the socket
 * @level: SOL_SOCKET, SOL_TCP, SOL_IP or SOL_IPV6
 * @name: SO_KEEPALIVE, SO_RCVBUF, SO_SNDBUF, SO_BROADCAST, SO_LINGER;
 *	TCP_NODELAY, TCP_CORK, TCP_QUICKACK, TCP_KEEPIDLE, TCP_KEEPINTVL,
 *	TCP_KEEPCNT, TCP_USER_TIMEOUT, TCP_NOTSENT_LOWAT; IP_TOS, IP_TTL;
 *	IPV6_TCLASS or IPV6_UNICAST_HOPS
 * @value: as for setsockopt(); for SO_LINGER, 0 to reset the connection on
 *	close, or -1 not to
 *
 * Context: Process. May sleep.
 * Return: 0, or -ENOPROTOOPT for another option.
 */
int kgo_set_option(struct kgo_file *file, int level, int name, int value);

/**
 * kgo_local_addr() - a socket's own address
 * @file: the socket
 * @addr: filled in
 *
 * Context: Process. May sleep.
 * Return: 0.
 */
int kgo_local_addr(struct kgo_file *file, struct kgo_addr *addr);

/**
 * kgo_peer_addr() - the address of a socket's peer, even after a reset
 * @file: the socket
 * @addr: filled in
 *
 * Context: Process. May sleep.
 * Return: 0.
 */
int kgo_peer_addr(struct kgo_file *file, struct kgo_addr *addr);

#endif /* _KGO_SOCKET_H */
