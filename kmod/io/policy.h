/* SPDX-License-Identifier: GPL-2.0 */
/* I/O on behalf of a process: what the layers above may use beyond <kgo/io.h>. */
#ifndef _KGO_IO_POLICY_H
#define _KGO_IO_POLICY_H

#include <kgo/io.h>

#include <linux/atomic.h>

struct rlimit;
struct sock;

/*
 * The bounds on one process's files. Accepted connections inherit their
 * listener's; a module's files have none. Its maker zeroes it, fills in the
 * first part, and keeps it until its files are closed and every call on them
 * has returned. New sockets are in the process's current network namespace.
 *
 * Under any policy, an address that is a Unix path gets -EPERM, since an M
 * would look it up outside the owner's root. No file ever passes control
 * messages: a descriptor sent to one is dropped when its data is read or the
 * socket is released. Until then it may be our own device, so the end of a
 * runtime must not wait for that file's last reference.
 */
struct kgo_io_policy {
	/*
	 * The process's own, which it may change at any time. Past RLIMIT_FSIZE a
	 * goroutine's write gets -EFBIG; a thread is under its own limit. At
	 * RLIMIT_NOFILE a new file gets -EMFILE, and serve pauses.
	 */
	const struct rlimit *rlimits;
	unsigned long max_pinned;	/* bytes under direct I/O at once; then -ENOBUFS */
	/*
	 * Whether @sk may connect to @addr, whose family and length have been
	 * checked; if not, -EPERM. Sending a datagram needs no such leave, since
	 * security modules see that call. May sleep.
	 */
	bool (*may_dial)(struct kgo_io_policy *policy, const struct sock *sk,
			 const struct kgo_addr *addr);

	atomic_t files;			/* counted against RLIMIT_NOFILE */
	atomic_long_t pinned;		/* counted against @max_pinned */
};

/* kgo_file_import() and kgo_dial() under a policy, or NULL. Exported only for the tests. */
struct kgo_file *kgo_file_import_for(struct kgo_io_policy *policy, struct kgo_group *group,
				     struct file *filp);
struct kgo_file *kgo_dial_for(struct kgo_io_policy *policy, struct kgo_group *group, int type,
			      const struct kgo_addr *addr, ktime_t deadline);

#endif /* _KGO_IO_POLICY_H */
