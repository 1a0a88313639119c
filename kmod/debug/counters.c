// SPDX-License-Identifier: GPL-2.0
/* The file "runtimes": each runtime's counters, and commands to it. */
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "debug/debug.h"

struct counters_file {
	struct xarray measured;	/* seq_file.lock: a mark at each id that it measures */
};

/* A position is the lowest id that may come next. */
static void *counters_start(struct seq_file *seq, loff_t *pos)
{
	struct kgo_runtime *rt = kgo_visible_from(seq->file, *pos);

	if (rt)
		*pos = rt->id;
	return rt;
}

static void *counters_next(struct seq_file *seq, void *rt, loff_t *pos)
{
	kgo_runtime_unpin(rt);
	++*pos;
	return counters_start(seq, pos);
}

static void counters_stop(struct seq_file *seq, void *rt)
{
	if (rt)
		kgo_runtime_unpin(rt);
}

static int counters_show(struct seq_file *seq, void *record)
{
	struct kgo_runtime *rt = record;
	struct task_struct *owner = get_pid_task(rt->owner.tgid, PIDTYPE_TGID);
	char name[TASK_COMM_LEN];

	strscpy(name, rt->name, sizeof(name));
	if (owner) {
		get_task_comm(name, owner);
		put_task_struct(owner);
	}
	kgo_runtime_show(seq, rt);
	seq_printf(seq, "pid:\t%d\n", pid_vnr(rt->owner.tgid));
	seq_puts(seq, "name:\t");
	seq_escape_str(seq, name, ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	seq_putc(seq, '\n');
	kgo_latency_show(seq, rt);
	seq_putc(seq, '\n');
	return 0;
}

static const struct seq_operations counters_seq_ops = {
	.start	= counters_start,
	.next	= counters_next,
	.stop	= counters_stop,
	.show	= counters_show,
};

static int counters_open(struct inode *inode, struct file *file)
{
	struct counters_file *state = __seq_open_private(file, &counters_seq_ops, sizeof(*state));

	if (!state)
		return -ENOMEM;
	xa_init_flags(&state->measured, XA_FLAGS_ACCOUNT);
	return 0;
}

static int counters_release(struct inode *inode, struct file *file)
{
	const struct seq_file *seq = file->private_data;
	struct counters_file *state = seq->private;
	unsigned long id;
	void *mark;

	xa_for_each(&state->measured, id, mark) {
		struct kgo_runtime *rt = kgo_runtime_pin(id);

		kgo_latency_stop(rt);
		if (rt)
			kgo_runtime_unpin(rt);
	}
	xa_destroy(&state->measured);
	return seq_release_private(inode, file);
}

static int measure(struct seq_file *seq, struct kgo_runtime *rt)
{
	struct counters_file *state = seq->private;
	int err;

	mutex_lock(&seq->lock);
	err = xa_insert(&state->measured, rt->id, xa_mk_value(0), GFP_KERNEL);
	if (!err) {
		err = kgo_latency_start(rt);
		if (err)
			xa_erase(&state->measured, rt->id);
	}
	mutex_unlock(&seq->lock);
	return err == -EBUSY ? 0 : err;
}

/* "measure ID", or "maxprocs ID N". */
static ssize_t counters_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	char command[64] = "", *rest = command;
	const char *verb, *id_text;
	unsigned int maxprocs = 0;
	struct kgo_runtime *rt;
	bool measures;
	int ret;
	u64 id;

	if (size >= sizeof(command))
		return -EINVAL;
	if (copy_from_user(command, text, size))
		return -EFAULT;
	verb = strsep(&rest, " ");
	id_text = strsep(&rest, " ");
	measures = !strcmp(verb, "measure") && !rest;
	if (!id_text || kstrtou64(id_text, 10, &id))
		return -EINVAL;
	if (!measures && (strcmp(verb, "maxprocs") || !rest || kstrtouint(rest, 10, &maxprocs)))
		return -EINVAL;

	rt = kgo_visible(file, id);
	if (!rt)
		return -ESRCH;
	ret = measures ? measure(file->private_data, rt) : kgo_set_maxprocs(rt, maxprocs);
	kgo_runtime_unpin(rt);
	return ret < 0 ? ret : size;
}

const struct proc_ops kgo_counters_proc_ops = {
	.proc_open	= counters_open,
	.proc_read	= seq_read,
	.proc_write	= counters_write,
	.proc_lseek	= seq_lseek,
	.proc_release	= counters_release,
};

const struct file_operations kgo_counters_fops = {
	.owner		= THIS_MODULE,
	.open		= counters_open,
	.read		= seq_read,
	.llseek		= seq_lseek,
	.release	= counters_release,
};
