// SPDX-License-Identifier: GPL-2.0
/*
 * A module's connect() passes security modules by, since their hook is not
 * exported. So goroutines dial only where a connect() of the process's own has
 * been allowed to go, which it shows by importing that socket.
 */
#include <linux/ipv6.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <net/inet_sock.h>

#include "user/policy.h"

static unsigned long max_pinned = SZ_1G;
module_param(max_pinned, ulong, 0644);
MODULE_PARM_DESC(max_pinned, "Most bytes under direct I/O in a process's runtime (default: 1 GiB)");

/* Compared as bytes, so it has no padding, and all that does not count is zero. */
struct destination_key {
	u64 net_cookie;
	u16 type;
	u16 family;
	__be16 port;
	u16 len;
	u8 address[112];
};

struct destination {
	struct rb_node node;
	struct destination_key key;
};

static void make_key(struct destination_key *key, const struct sock *sk,
		     const struct kgo_addr *addr)
{
	*key = (struct destination_key){
		.net_cookie = sock_net(sk)->net_cookie,
		.type = sk->sk_type,
		.family = addr->sa.sa_family,
	};
	if (key->family == AF_INET) {
		key->port = addr->in.sin_port;
		memcpy(key->address, &addr->in.sin_addr, sizeof(addr->in.sin_addr));
	} else if (key->family == AF_INET6) {
		key->port = addr->in6.sin6_port;
		memcpy(key->address, &addr->in6.sin6_addr, sizeof(addr->in6.sin6_addr));
		if (addr->len >= sizeof(addr->in6))
			memcpy(key->address + sizeof(addr->in6.sin6_addr), &addr->in6.sin6_scope_id,
			       sizeof(addr->in6.sin6_scope_id));
	} else {
		key->len = addr->len;
		memcpy(key->address, addr->un.sun_path,
		       min(addr->len - offsetof(struct sockaddr_un, sun_path),
			   sizeof(addr->un.sun_path)));
	}
}

static int compare_key(const void *key, const struct rb_node *node)
{
	return memcmp(key, &rb_entry(node, struct destination, node)->key,
		      sizeof(struct destination_key));
}

static int compare_nodes(struct rb_node *a, const struct rb_node *b)
{
	return compare_key(&rb_entry(a, struct destination, node)->key, b);
}

static bool may_dial(struct kgo_io_policy *io, const struct sock *sk, const struct kgo_addr *addr)
{
	struct kgo_user_policy *policy = container_of(io, struct kgo_user_policy, io);
	struct destination_key key;
	bool known;

	make_key(&key, sk, addr);
	mutex_lock(&policy->lock);
	known = rb_find(&key, &policy->destinations, compare_key);
	mutex_unlock(&policy->lock);
	return known || ns_capable(sock_net(sk)->user_ns, CAP_NET_ADMIN);
}

/* Whether the socket may have come from accept(), where the peer chose the address. */
static bool may_be_accepted(struct kgo_file *file, const struct sock *sk)
{
	struct kgo_addr own;

	if (sk->sk_type == SOCK_DGRAM)
		return false;
	/* It would have its listener's name. */
	if (sk->sk_family == AF_UNIX)
		return kgo_local_addr(file, &own) || own.len > sizeof(sa_family_t);
	/* TCP notes here where the SYN came in, and refuses the options that would change it. */
	if (sk->sk_family == AF_INET6)
		return READ_ONCE(inet6_sk(sk)->mcast_oif);
	return READ_ONCE(inet_sk(sk)->mc_index);
}

static int note_destination(struct kgo_user_policy *policy, struct kgo_file *file,
			    struct file *filp)
{
	const struct socket *sock = sock_from_file(filp);
	struct destination *destination;
	struct kgo_addr peer;

	/* A socket that was inherited or passed in was made with other credentials. */
	if (!sock || filp->f_cred != current_cred() || kgo_peer_addr(file, &peer) ||
	    peer.len <= sizeof(sa_family_t) || may_be_accepted(file, sock->sk))
		return 0;

	destination = kmalloc(sizeof(*destination), GFP_KERNEL_ACCOUNT);
	if (!destination)
		return -ENOMEM;
	make_key(&destination->key, sock->sk, &peer);
	mutex_lock(&policy->lock);
	if (rb_find_add(&destination->node, &policy->destinations, compare_nodes))
		kfree(destination);
	mutex_unlock(&policy->lock);
	return 0;
}

struct kgo_file *kgo_policy_import(struct kgo_user_policy *policy, struct file *filp)
{
	struct kgo_file *file = kgo_file_import_for(&policy->io, NULL, filp);
	int err;

	if (IS_ERR(file))
		return file;
	err = note_destination(policy, file, filp);
	if (!err)
		return file;
	kgo_close(file);
	return ERR_PTR(err);
}

void kgo_policy_init(struct kgo_user_policy *policy, u64 wanted_pinned)
{
	policy->task = get_task_struct(current);
	policy->io.rlimits = current->signal->rlim;
	policy->io.max_pinned = min_t(u64, wanted_pinned ?: U64_MAX, READ_ONCE(max_pinned));
	policy->io.may_dial = may_dial;
	mutex_init(&policy->lock);
	policy->destinations = RB_ROOT;
}

void kgo_policy_destroy(struct kgo_user_policy *policy)
{
	struct destination *destination, *next;

	rbtree_postorder_for_each_entry_safe(destination, next, &policy->destinations, node) {
		kfree(destination);
		cond_resched();
	}
	put_task_struct(policy->task);
}
