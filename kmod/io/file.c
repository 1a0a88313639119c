// SPDX-License-Identifier: GPL-2.0
/* Making and closing files, and which kinds are let in. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/pipe_fs_i.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>
#include <net/sock.h>

#include "compat.h"
#include "io/rw.h"

static struct kmem_cache *file_cache __ro_after_init;

struct kgo_file *kgo_file_get(struct kgo_file *file)
{
	refcount_inc(&file->refs);
	return file;
}
EXPORT_SYMBOL_GPL(kgo_file_get);

void kgo_file_put(struct kgo_file *file)
{
	if (refcount_dec_and_test(&file->refs))
		kmem_cache_free(file_cache, file);
}
EXPORT_SYMBOL_GPL(kgo_file_put);

static bool charge_file(struct kgo_io_policy *policy)
{
	int files = atomic_read(&policy->files);

	do {
		if (files >= READ_ONCE(policy->rlimits[RLIMIT_NOFILE].rlim_cur))
			return false;
	} while (!atomic_try_cmpxchg(&policy->files, &files, files + 1));
	return true;
}

struct kgo_file *kgo_file_alloc(struct kgo_io_policy *policy)
{
	struct kgo_file *file = kmem_cache_zalloc(file_cache, GFP_KERNEL_ACCOUNT);

	if (!file)
		return ERR_PTR(-ENOMEM);
	if (policy && !charge_file(policy)) {
		kmem_cache_free(file_cache, file);
		return ERR_PTR(-EMFILE);
	}
	file->policy = policy;
	refcount_set(&file->refs, 1);
	atomic_set(&file->users, 1);
	mutex_init(&file->leftover_lock);
	kgo_poll_init(file);
	return file;
}

static int socket_kind(const struct sock *sk)
{
	if (sk->sk_family == AF_UNIX)
		return KGO_FILE_UNIX;
	if (sk->sk_family != AF_INET && sk->sk_family != AF_INET6)
		return -EOPNOTSUPP;
	if (sk->sk_type == SOCK_STREAM && sk->sk_protocol == IPPROTO_TCP)
		return KGO_FILE_TCP;
	if (sk->sk_type == SOCK_DGRAM && sk->sk_protocol == IPPROTO_UDP)
		return KGO_FILE_UDP;
	return -EOPNOTSUPP;
}

static bool is_anon_file(const struct file *filp, const char *name)
{
	return file_inode(filp)->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
	       !strcmp(filp->f_path.dentry->d_name.name, name);
}

/*
 * The files of procfs, cgroupfs and their like are commands, which often act on
 * the calling task. They have no page cache, or a file system marked like this.
 */
static bool stores_data(const struct file *filp)
{
	return filp->f_mapping->a_ops != &empty_aops &&
	       !(file_inode(filp)->i_sb->s_iflags & SB_I_NOEXEC);
}

/*
 * Only the kinds listed here get in. Others may act on the M rather than the
 * caller, as signalfd does; keep their own runtime alive, as /dev/kgo and
 * io_uring can; or free their wait queue while it is in use.
 */
static int file_kind(const struct file *filp)
{
	umode_t mode = file_inode(filp)->i_mode;

	if (filp->f_mode & FMODE_PATH)
		return -EOPNOTSUPP;
	if (is_anon_file(filp, "[eventfd]"))
		return KGO_FILE_EVENTFD;
	if (is_anon_file(filp, "[timerfd]"))
		return KGO_FILE_TIMERFD;
	if (!filp->f_op->read_iter)
		return -EOPNOTSUPP;
	if (S_ISFIFO(mode))
		return KGO_FILE_PIPE;
	if (S_ISBLK(mode) || (S_ISREG(mode) && stores_data(filp)))
		return KGO_FILE_DISK;
	return -EOPNOTSUPP;
}

int kgo_file_attach(struct kgo_file *file, struct file *filp, struct socket *sock)
{
	int kind = sock ? socket_kind(sock->sk) : file_kind(filp);

	file->filp = filp;
	if (kind < 0)
		return kind;
	file->kind = kind;
	file->sock = sock;
	file->datagrams = sock && sock->type != SOCK_STREAM;
	if (kind != KGO_FILE_DISK)
		kgo_poll_attach(file);
	return 0;
}

static void close_for_group(struct kgo_owned *owned)
{
	struct kgo_file *file = container_of(owned, struct kgo_file, owned);

	kgo_close(file);
	kgo_file_put(file);
}

struct kgo_file *kgo_file_finish(struct kgo_file *file, struct kgo_group *group, int err)
{
	if (!err && group) {
		err = kgo_group_own(group, &kgo_file_get(file)->owned, close_for_group);
		if (err)
			kgo_file_put(file);
	}
	if (!err)
		return file;
	kgo_close(file);
	return ERR_PTR(err);
}

struct kgo_file *kgo_file_import_for(struct kgo_io_policy *policy, struct kgo_group *group,
				     struct file *filp)
{
	struct kgo_file *file = kgo_file_alloc(policy);
	int err;

	if (IS_ERR(file))
		return file;
	err = kgo_file_attach(file, get_file(filp), sock_from_file(filp));
	return kgo_file_finish(file, group, err);
}
EXPORT_SYMBOL_NS_GPL(kgo_file_import_for, KGO_INTERNAL);

struct kgo_file *kgo_file_import(struct kgo_group *group, struct file *filp)
{
	return kgo_file_import_for(NULL, group, filp);
}
EXPORT_SYMBOL_GPL(kgo_file_import);

struct open_request {
	int flags;
	umode_t mode;
	char path[];
};

static long open_blocking(void *arg)
{
	const struct open_request *req = arg;

	return kgo_blocking_result((long)filp_open(req->path, req->flags, req->mode));
}

struct kgo_file *kgo_open(struct kgo_group *group, const char *path, int flags, umode_t mode)
{
	size_t size = strlen(path) + 1;
	struct open_request *req;
	struct kgo_file *file;
	struct file *filp;

	if (size > PATH_MAX)
		return ERR_PTR(-ENAMETOOLONG);
	req = kmalloc(struct_size(req, path, size), GFP_KERNEL_ACCOUNT);
	if (!req)
		return ERR_PTR(-ENOMEM);
	req->flags = flags | O_LARGEFILE;
	req->mode = mode;
	memcpy(req->path, path, size);
	filp = (struct file *)kgo_call_blocking(open_blocking, req);
	kfree(req);
	if (IS_ERR(filp))
		return ERR_CAST(filp);

	file = kgo_file_import(group, filp);
	kgo_fput_now(filp);
	return file;
}
EXPORT_SYMBOL_GPL(kgo_open);

struct kgo_file *kgo_file_borrow(struct kgo_group *group, struct socket *sock)
{
	struct kgo_file *file = kgo_file_alloc(NULL);

	if (IS_ERR(file))
		return file;
	return kgo_file_finish(file, group, kgo_file_attach(file, NULL, sock));
}
EXPORT_SYMBOL_GPL(kgo_file_borrow);

struct file *kgo_file_export(struct kgo_file *file)
{
	struct file *filp;

	if (!kgo_file_enter(file))
		return ERR_PTR(-EBADF);
	filp = file->filp ? get_file(file->filp) : ERR_PTR(-EOPNOTSUPP);
	kgo_file_leave(file);
	return filp;
}
EXPORT_SYMBOL_GPL(kgo_file_export);

/* The last close of a socket with SO_LINGER would hold up an M, or the end of a group. */
static void linger_in_background(struct sock *sk)
{
	if (!sock_flag(sk, SOCK_LINGER) || !READ_ONCE(sk->sk_lingertime))
		return;
	lock_sock(sk);
	sock_reset_flag(sk, SOCK_LINGER);
	release_sock(sk);
}

/* Called by the last user, who holds a reference. */
void kgo_file_release(struct kgo_file *file, bool may_sleep)
{
	kgo_poll_detach(file);
	if (file->policy)
		atomic_dec(&file->policy->files);

	if (!file->filp) {
		/* Pairs with the acquire in kgo_close(). */
		smp_store_release(&file->released, true);
		/* Pairs with prepare_to_wait_event() there, as wake_up_var() requires. */
		smp_mb();
		wake_up_var(&file->released);
	} else if (may_sleep) {
		if (file->sock && file_count(file->filp) == 1)
			linger_in_background(file->sock->sk);
		kgo_fput_now(file->filp);
	} else {
		fput(file->filp);
	}
}

void kgo_close(struct kgo_file *file)
{
	bool first;

	might_sleep();
	kgo_file_get(file);
	first = atomic_fetch_or(KGO_FILE_CLOSED, &file->users) >= 0;
	if (first) {
		kgo_poll_flush(file);
		kgo_leftover_discard(file);
		kgo_file_leave(file);
	}

	/* The lender may free its socket next. Users of one never park, so this is short. */
	if (!file->filp) {
		/* Pairs with the release in kgo_file_release(). */
		wait_var_event(&file->released, smp_load_acquire(&file->released));
	}

	if (first) {
		if (kgo_group_disown(&file->owned))
			kgo_file_put(file);
		kgo_file_put(file);
	}
	kgo_file_put(file);
}
EXPORT_SYMBOL_GPL(kgo_close);

int __init kgo_io_init(void)
{
	file_cache = KMEM_CACHE(kgo_file, SLAB_HWCACHE_ALIGN | SLAB_ACCOUNT);
	return file_cache ? 0 : -ENOMEM;
}

void kgo_io_exit(void)
{
	kmem_cache_destroy(file_cache);
}
