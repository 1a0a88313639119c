// SPDX-License-Identifier: GPL-2.0
/* The files, and who may see what through them. Only procfs is open to every user. */
#include <linux/cred.h>
#include <linux/debugfs.h>
#include <linux/sched/coredump.h>
#include <linux/tracepoint.h>

#include "debug/debug.h"

/* What a read shows and what a write may do is decided for each runtime, by may_see(). */
#define PROC_MODE 0666

static struct proc_dir_entry *proc_dir;
static struct dentry *debugfs_dir;

static bool same_user(const struct cred *reader, const struct cred *owner)
{
	return reader->user_ns == owner->user_ns &&
	       uid_eq(reader->fsuid, owner->uid) && gid_eq(reader->fsgid, owner->gid) &&
	       uid_eq(reader->fsuid, owner->euid) && gid_eq(reader->fsgid, owner->egid) &&
	       uid_eq(reader->fsuid, owner->suid) && gid_eq(reader->fsgid, owner->sgid) &&
	       cap_issubset(owner->cap_permitted, reader->cap_effective);
}

/*
 * The rule for a process's fdinfo, whose own test is not exported. It goes by who
 * opened the file, so that passing it to a privileged program gains nothing.
 */
static bool is_own(const struct file *file, const struct kgo_runtime *rt)
{
	const struct task_struct *owner;
	bool own;

	if (!pid_vnr(rt->owner.tgid))
		return false;
	rcu_read_lock();
	owner = pid_task(rt->owner.tgid, PIDTYPE_TGID);
	own = owner && same_user(file->f_cred, __task_cred(owner));
	rcu_read_unlock();
	/* Pairs with commit_creds(): a process that dropped privileges is not dumpable. */
	smp_rmb();
	return own && get_dumpable(rt->owner.mm) == SUID_DUMP_USER;
}

static bool may_see(const struct file *file, const struct kgo_runtime *rt)
{
	return is_own(file, rt) || file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN);
}

struct kgo_runtime *kgo_visible_from(const struct file *file, u64 id)
{
	struct kgo_runtime *rt;

	while ((rt = kgo_runtime_pin_from(id)) && !may_see(file, rt)) {
		id = rt->id + 1;
		kgo_runtime_unpin(rt);
		cond_resched();
	}
	return rt;
}

struct kgo_runtime *kgo_visible(const struct file *file, u64 id)
{
	struct kgo_runtime *rt = kgo_runtime_pin(id);

	if (!rt || may_see(file, rt))
		return rt;
	kgo_runtime_unpin(rt);
	return NULL;
}

int __init kgo_debug_init(void)
{
	kgo_dump_init();
	if (IS_ENABLED(CONFIG_PROC_FS)) {
		proc_dir = proc_mkdir("kgo", NULL);
		if (!proc_dir ||
		    !proc_create("runtimes", PROC_MODE, proc_dir, &kgo_counters_proc_ops) ||
		    !proc_create("goroutines", PROC_MODE, proc_dir, &kgo_dump_proc_ops)) {
			proc_remove(proc_dir);
			return -ENOMEM;
		}
	}
	debugfs_dir = debugfs_create_dir("kgo", NULL);
	debugfs_create_file("runtimes", 0400, debugfs_dir, NULL, &kgo_counters_fops);
	kgo_watchdog_init();
	return 0;
}

void kgo_debug_exit(void)
{
	kgo_watchdog_exit();
	debugfs_remove(debugfs_dir);
	/* This closes the files that are open, and so removes the latency probes. */
	proc_remove(proc_dir);
	tracepoint_synchronize_unregister();
}
