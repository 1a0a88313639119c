// SPDX-License-Identifier: GPL-2.0
/* Sockets and files, for user programs. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "io/disk.h"
#include "user/op.h"

static void file_get(void *file)
{
	kgo_file_get(file);
}

static void file_put(void *file)
{
	kgo_file_put(file);
}

static void file_close(void *file)
{
	kgo_close(file);
}

const struct kgo_handle_type kgo_file_handle = { file_get, file_put, file_close };

int kgo_addr_from_abi(struct kgo_addr *addr, const struct kgo_sockaddr *abi)
{
	if (abi->reserved || abi->len < sizeof(sa_family_t) || abi->len > sizeof(abi->addr))
		return -EINVAL;
	memset(addr, 0, sizeof(*addr));
	memcpy(&addr->storage, &abi->addr, abi->len);
	addr->len = abi->len;
	return 0;
}

/* These two are apart, to keep their copy out of the frames that a parked goroutine saves. */
static noinline_for_stack int get_addr(struct kgo_addr *addr, u64 from)
{
	struct kgo_sockaddr abi;

	if (copy_from_user(&abi, u64_to_user_ptr(from), sizeof(abi)))
		return -EFAULT;
	return kgo_addr_from_abi(addr, &abi);
}

static noinline_for_stack int put_addr(u64 to, const struct kgo_addr *addr)
{
	struct kgo_sockaddr abi = { .len = addr->len };

	memcpy(&abi.addr, &addr->storage, min_t(size_t, addr->len, sizeof(abi.addr)));
	return copy_to_user(u64_to_user_ptr(to), &abi, sizeof(abi)) ? -EFAULT : 0;
}

long kgo_op_accept(struct kgo_request *req)
{
	struct kgo_handle *handle = kgo_handle_reserve(&req->user->handles);

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	return kgo_handle_install(handle, &kgo_file_handle,
				  kgo_accept(NULL, req->object, req->deadline));
}

long kgo_user_dial(struct kgo_user *user, int type, const struct kgo_addr *addr, ktime_t deadline)
{
	struct kgo_handle *handle = kgo_handle_reserve(&user->handles);

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	return kgo_handle_install(handle, &kgo_file_handle,
				  kgo_dial_for(&user->policy.io, NULL, type, addr, deadline));
}

long kgo_op_dial(struct kgo_request *req)
{
	struct kgo_addr addr;

	return get_addr(&addr, req->sqe->addr) ?:
	       kgo_user_dial(req->user, req->sqe->aux, &addr, req->deadline);
}

/* Returns the array behind @iter, for kfree(); or an ERR_PTR(). */
static struct iovec *import_vector(const struct kgo_sqe *sqe, int dir, struct iov_iter *iter)
{
	struct iovec *vec;
	size_t total = 0;

	/* Whatever the program's word size, the ABI's layout is this kernel's own. */
	BUILD_BUG_ON(sizeof(struct kgo_iovec) != sizeof(*vec));
	if (sqe->len > UIO_MAXIOV)
		return ERR_PTR(-E2BIG);
	vec = kmalloc_array(sqe->len, sizeof(*vec), GFP_KERNEL_ACCOUNT);
	if (!vec)
		return ERR_PTR(-ENOMEM);
	if (copy_from_user(vec, u64_to_user_ptr(sqe->addr), sqe->len * sizeof(*vec)))
		goto fault;

	for (u32 i = 0; i < sqe->len; i++) {
		if (!access_ok(vec[i].iov_base, vec[i].iov_len))
			goto fault;
		vec[i].iov_len = min_t(size_t, vec[i].iov_len, MAX_RW_COUNT - total);
		total += vec[i].iov_len;
	}
	iov_iter_init(iter, dir, vec, sqe->len, total);
	return vec;
fault:
	kfree(vec);
	return ERR_PTR(-EFAULT);
}

typedef long transfer_fn_t(struct kgo_request *req, struct iov_iter *iter);

static long with_buffer(struct kgo_request *req, int dir, transfer_fn_t *transfer)
{
	const struct kgo_sqe *sqe = req->sqe;
	void __user *addr = u64_to_user_ptr(sqe->addr);
	struct iov_iter iter;
	struct iovec *vec;
	long ret;

	if (!(sqe->op_flags & KGO_IO_VECTOR)) {
		if (!access_ok(addr, sqe->len))
			return -EFAULT;
		iov_iter_ubuf(&iter, dir, addr, min_t(size_t, sqe->len, MAX_RW_COUNT));
		return transfer(req, &iter);
	}
	vec = import_vector(sqe, dir, &iter);
	if (IS_ERR(vec))
		return PTR_ERR(vec);
	ret = transfer(req, &iter);
	kfree(vec);
	return ret;
}

static long transfer_file(struct kgo_request *req, struct iov_iter *iter)
{
	bool positioned = req->sqe->op_flags & KGO_IO_OFFSET;
	loff_t offset = positioned ? req->sqe->arg : KGO_AT_POS;

	if (positioned ? offset < 0 : req->sqe->arg)
		return -EINVAL;
	if (iov_iter_rw(iter) == READ)
		return kgo_read_iter(req->object, iter, offset, req->deadline);
	return kgo_write_iter(req->object, iter, offset, req->deadline);
}

long kgo_op_read(struct kgo_request *req)
{
	return with_buffer(req, ITER_DEST, transfer_file);
}

/* Not for TCP, whose own -ETIMEDOUT is reported only once, and would be lost. */
static bool may_read_now(struct kgo_file *file)
{
	return file->kind != KGO_FILE_TCP && !kgo_disk_must_wait(file);
}

/* Only where a write is all or nothing. A pipe would send the thread SIGPIPE. */
static bool may_write_now(const struct kgo_file *file)
{
	return file->datagrams || file->kind == KGO_FILE_EVENTFD;
}

long kgo_op_read_now(struct kgo_request *req)
{
	return may_read_now(req->object) ? kgo_op_read(req) : -ETIMEDOUT;
}

long kgo_op_write(struct kgo_request *req)
{
	return with_buffer(req, ITER_SOURCE, transfer_file);
}

long kgo_op_write_now(struct kgo_request *req)
{
	return may_write_now(req->object) ? kgo_op_write(req) : -ETIMEDOUT;
}

static long transfer_recv(struct kgo_request *req, struct iov_iter *iter)
{
	const struct kgo_sqe *sqe = req->sqe;
	unsigned int flags = (sqe->op_flags & KGO_RECV_PEEK ? MSG_PEEK : 0) |
			     (sqe->op_flags & KGO_RECV_WAITALL ? MSG_WAITALL : 0) |
			     (sqe->op_flags & KGO_RECV_TRUNC ? MSG_TRUNC : 0);
	struct kgo_addr from;
	long ret;

	if (!sqe->arg)
		return kgo_recv(req->object, iter, flags, NULL, req->deadline);
	/* Before any data is taken, see that the address has somewhere to go. */
	if (clear_user(u64_to_user_ptr(sqe->arg), sizeof(struct kgo_sockaddr)))
		return -EFAULT;
	ret = kgo_recv(req->object, iter, flags, &from, req->deadline);
	return ret < 0 ? ret : put_addr(sqe->arg, &from) ?: ret;
}

long kgo_op_recv(struct kgo_request *req)
{
	return with_buffer(req, ITER_DEST, transfer_recv);
}

long kgo_op_recv_now(struct kgo_request *req)
{
	if (req->sqe->op_flags & KGO_RECV_WAITALL || !may_read_now(req->object))
		return -ETIMEDOUT;
	return kgo_op_recv(req);
}

static long transfer_send(struct kgo_request *req, struct iov_iter *iter)
{
	const struct kgo_sqe *sqe = req->sqe;
	unsigned int flags = (sqe->op_flags & KGO_SEND_MORE ? MSG_MORE : 0) |
			     (sqe->op_flags & KGO_SEND_EOR ? MSG_EOR : 0);
	struct kgo_addr to;

	if (!sqe->arg)
		return kgo_send(req->object, iter, flags, NULL, req->deadline);
	return get_addr(&to, sqe->arg) ?: kgo_send(req->object, iter, flags, &to, req->deadline);
}

long kgo_op_send(struct kgo_request *req)
{
	return with_buffer(req, ITER_SOURCE, transfer_send);
}

long kgo_op_send_now(struct kgo_request *req)
{
	return may_write_now(req->object) ? kgo_op_send(req) : -ETIMEDOUT;
}

long kgo_op_shutdown(struct kgo_request *req)
{
	return kgo_shutdown(req->object, req->sqe->aux);
}

long kgo_op_set_option(struct kgo_request *req)
{
	const struct kgo_sqe *sqe = req->sqe;

	if (sqe->arg2 > INT_MAX || (s64)sqe->arg != (int)sqe->arg)
		return -EINVAL;
	return kgo_set_option(req->object, sqe->aux, sqe->arg2, sqe->arg);
}

long kgo_op_local_addr(struct kgo_request *req)
{
	struct kgo_addr addr;

	return kgo_local_addr(req->object, &addr) ?: put_addr(req->sqe->addr, &addr);
}

long kgo_op_peer_addr(struct kgo_request *req)
{
	struct kgo_addr addr;

	return kgo_peer_addr(req->object, &addr) ?: put_addr(req->sqe->addr, &addr);
}

long kgo_op_fsync(struct kgo_request *req)
{
	return kgo_fsync(req->object, req->sqe->op_flags & KGO_FSYNC_DATA_ONLY);
}

static struct kgo_file *get_second_file(const struct kgo_request *req)
{
	return kgo_handle_get_object(&req->user->handles, req->sqe->arg, &kgo_file_handle);
}

long kgo_op_copy(struct kgo_request *req)
{
	struct kgo_copy_opts opts = {
		.limit = req->sqe->arg2,
		.idle_ns = (u64)req->sqe->aux * NSEC_PER_MSEC,
		.shutdown = req->sqe->op_flags & KGO_COPY_SHUTDOWN,
	};
	struct kgo_file *src = get_second_file(req);
	int err;

	if (IS_ERR(src))
		return PTR_ERR(src);
	err = kgo_copy_with(req->object, src, &opts, req->deadline);
	kgo_file_put(src);
	req->value = opts.copied;
	return err ?: req->value;
}

long kgo_op_relay(struct kgo_request *req)
{
	struct kgo_file *other = get_second_file(req);
	long ret;

	if (IS_ERR(other))
		return PTR_ERR(other);
	ret = kgo_relay(req->object, other, req->deadline);
	kgo_file_put(other);
	return ret;
}
