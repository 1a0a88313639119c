// SPDX-License-Identifier: GPL-2.0
/* Files and sockets for BPF goroutines. The calls that move no bytes are the ring's. */
#include <net/ipv6.h>

#include "bpf/memory.h"
#include "io/rw.h"
#include "user/op.h"

#define ADDRESS_TEXT_MAX (UNIX_PATH_MAX + 1)

static __always_inline struct kgo_file *find_file(struct kgo_bpf_run *run, u64 id)
{
	struct kgo_handle *handle = kgo_bpf_handle(run, id, &kgo_file_handle);

	return IS_ERR(handle) ? ERR_CAST(handle) : handle->object;
}

static void address_from(struct kgo_address *address, const struct kgo_addr *addr)
{
	struct in6_addr ip = {};

	*address = (struct kgo_address){ .family = addr->len ? addr->sa.sa_family : AF_UNSPEC };
	if (address->family == AF_INET) {
		ipv6_addr_set_v4mapped(addr->in.sin_addr.s_addr, &ip);
		address->port = ntohs(addr->in.sin_port);
	} else if (address->family == AF_INET6) {
		ip = addr->in6.sin6_addr;
		address->port = ntohs(addr->in6.sin6_port);
		address->scope_id = addr->in6.sin6_scope_id;
	}
	memcpy(&address->ip, &ip, sizeof(ip));
}

static int address_to(struct kgo_addr *addr, const struct kgo_address *address)
{
	struct in6_addr ip;

	memcpy(&ip, &address->ip, sizeof(ip));
	memset(addr, 0, sizeof(*addr));
	if (address->family == AF_INET) {
		addr->in.sin_addr.s_addr = ip.s6_addr32[3];
		addr->in.sin_port = htons(address->port);
		addr->len = sizeof(addr->in);
	} else if (address->family == AF_INET6) {
		addr->in6.sin6_addr = ip;
		addr->in6.sin6_port = htons(address->port);
		addr->in6.sin6_scope_id = address->scope_id;
		addr->len = sizeof(addr->in6);
	} else {
		return -EAFNOSUPPORT;
	}
	addr->sa.sa_family = address->family;
	return 0;
}

static long transfer_iter(struct kgo_file *file, struct iov_iter *iter,
			  struct kgo_bpf_transfer *transfer)
{
	bool write = iov_iter_rw(iter) == WRITE;
	struct kgo_addr addr;
	long ret;

	if (transfer->offset >= 0)
		return write ? kgo_write_iter(file, iter, transfer->offset, transfer->deadline) :
			       kgo_read_iter(file, iter, transfer->offset, transfer->deadline);
	if (transfer->offset != -1)
		return -EINVAL;
	if (write && !transfer->peer.family)
		return kgo_send(file, iter, 0, NULL, transfer->deadline);
	if (write)
		return address_to(&addr, &transfer->peer) ?:
		       kgo_send(file, iter, 0, &addr, transfer->deadline);

	ret = kgo_recv(file, iter, 0, &addr, transfer->deadline);
	if (ret >= 0)
		address_from(&transfer->peer, &addr);
	return ret;
}

static noinline_for_stack int parse_address(struct kgo_addr *addr, struct kgo_bpf_bytes text)
{
	char copy[ADDRESS_TEXT_MAX];

	if (text.len < 0)
		return text.len;
	if (text.len >= sizeof(copy))
		return -ENAMETOOLONG;
	memcpy(copy, text.data, text.len);
	copy[text.len] = '\0';
	return strlen(copy) == text.len ? kgo_addr_parse(addr, copy) : -EINVAL;
}

__bpf_kfunc_start_defs();

__bpf_kfunc long kgo_bpf_read(u64 file, void *data, u32 data__sz, u64 len, s64 deadline)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_file *found = find_file(run, file);

	if (IS_ERR(found))
		return PTR_ERR(found);
	if (len > data__sz)
		return -E2BIG;
	return kgo_bpf_may_park(run, __kgo_read(found, data, len, deadline));
}

__bpf_kfunc long kgo_bpf_write(u64 file, void *data, u32 data__sz, u64 len, s64 deadline)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_file *found = find_file(run, file);

	if (IS_ERR(found))
		return PTR_ERR(found);
	if (len > data__sz)
		return -E2BIG;
	return kgo_bpf_may_park(run, __kgo_write(found, data, len, deadline));
}

__bpf_kfunc long kgo_bpf_write_str(u64 file, u64 text__ign, u64 len, s64 deadline)
{
	struct kgo_bpf_bytes text = kgo_bpf_text(kgo_bpf_self(), text__ign, len);

	return text.len < 0 ? text.len :
	       kgo_bpf_write(file, (void *)text.data, text.len, text.len, deadline);
}

__bpf_kfunc long kgo_bpf_transfer(u64 file, void *data, u32 data__sz,
				  struct kgo_bpf_transfer *transfer, u32 write)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_file *found = find_file(run, file);
	struct kgo_bpf_transfer copy = *transfer;
	struct iov_iter iter;
	struct kvec vec;
	long ret;

	/* Keeps the compiler from going back to @transfer for a field that has been checked. */
	barrier_data(&copy);
	if (IS_ERR(found))
		return PTR_ERR(found);
	if (copy.len > data__sz)
		return -E2BIG;

	vec = (struct kvec){ data, copy.len };
	iov_iter_kvec(&iter, write ? ITER_SOURCE : ITER_DEST, &vec, 1, copy.len);
	ret = kgo_bpf_may_park(run, transfer_iter(found, &iter, &copy));
	transfer->peer = copy.peer;
	return ret;
}

__bpf_kfunc long kgo_bpf_dial(u32 type, u64 address__ign, u64 len, s64 deadline)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_addr addr;
	int err = parse_address(&addr, kgo_bpf_text(run, address__ign, len));

	return err ?: kgo_bpf_may_park(run, kgo_user_dial(run->body->user, type, &addr, deadline));
}

__bpf_kfunc int kgo_bpf_address(u64 file, u32 peer, struct kgo_address *address)
{
	struct kgo_file *found = find_file(kgo_bpf_self(), file);
	struct kgo_addr addr = {};
	int err = PTR_ERR_OR_ZERO(found) ?:
		  peer ? kgo_peer_addr(found, &addr) : kgo_local_addr(found, &addr);

	if (err)
		addr.len = 0;
	address_from(address, &addr);
	return err;
}

__bpf_kfunc int kgo_bpf_wait_readable(u64 file, s64 deadline)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_file *found = find_file(run, file);

	return PTR_ERR_OR_ZERO(found) ?: kgo_bpf_may_park(run, kgo_wait_readable(found, deadline));
}

__bpf_kfunc int kgo_bpf_draining(u64 file)
{
	struct kgo_file *found = find_file(kgo_bpf_self(), file);

	return PTR_ERR_OR_ZERO(found) ?: kgo_draining(found);
}

__bpf_kfunc_end_defs();
