// SPDX-License-Identifier: GPL-2.0
/*
 * The file "goroutines". Looking up symbols is most of the work, so each stack is
 * printed once under a name, by which the goroutines that have it refer to it.
 */
#include <linux/random.h>
#include <linux/seq_file.h>
#include <linux/siphash.h>

#include "debug/debug.h"
#include "debug/snapshot.h"

#define STACKS_REMEMBERED	1024
#define NAME_BITS		48

/* What the reader is to get next. */
enum record {
	RECORD_NONE,
	RECORD_RUNTIME,
	RECORD_GOROUTINE,
};

/* Guarded by seq_file.lock. */
struct dump {
	u64 runtime;		/* the id that walk.cursor is in, or else the lowest to come */
	u64 last_runtime;
	struct kgo_runtime *rt;	/* pinned, during a read only */
	enum record record;
	bool begun;
	struct kgo_walk walk;
	u64 printed[STACKS_REMEMBERED];	/* names of stacks; one that is forgotten is repeated */
	char symbol[KSYM_SYMBOL_LEN];
};

static siphash_key_t name_key __ro_after_init;

void __init kgo_dump_init(void)
{
	get_random_bytes(&name_key, sizeof(name_key));
}

static u64 object_name(const void *object)
{
	return siphash_1u64((unsigned long)object, &name_key) >> (64 - NAME_BITS);
}

static u64 stack_name(const struct kgo_snapshot *snapshot)
{
	const struct kgo_backtrace *trace = &snapshot->trace;
	u64 frames = siphash(trace->ips, trace->count * sizeof(*trace->ips), &name_key);

	return siphash_3u64(frames, snapshot->fn, snapshot->spawn_site, &name_key) | 1;
}

/* If the runtime has ended, it has freed the cursor. */
static void leave_runtime(struct dump *dump)
{
	struct kgo_runtime *rt = dump->rt ?: kgo_runtime_pin(dump->runtime);

	if (rt) {
		kgo_cursor_close(dump->walk.cursor);
		kgo_runtime_unpin(rt);
	}
	dump->rt = NULL;
	dump->walk.cursor = NULL;
	dump->runtime++;
}

/* Find the next record. Returns as a seq_file's iterator does. */
static void *advance(struct seq_file *seq)
{
	struct dump *dump = seq->private;

	dump->record = RECORD_GOROUTINE;
	if (dump->rt && kgo_walk_next(&dump->walk))
		return dump;

	dump->record = RECORD_NONE;
	if (dump->walk.cursor)
		leave_runtime(dump);
	dump->rt = kgo_visible_from(seq->file, dump->runtime);
	if (!dump->rt || dump->rt->id > dump->last_runtime)
		return NULL;

	dump->runtime = dump->rt->id;
	dump->walk.cursor = kgo_cursor_open(dump->rt);
	if (!dump->walk.cursor)
		return ERR_PTR(-ENOMEM);
	dump->record = RECORD_RUNTIME;
	return dump;
}

static void *dump_start(struct seq_file *seq, loff_t *pos)
{
	struct dump *dump = seq->private;

	dump->begun = true;
	if (dump->walk.cursor)
		dump->rt = kgo_visible(seq->file, dump->runtime);
	return dump->record == RECORD_NONE ? advance(seq) : dump;
}

static void *dump_next(struct seq_file *seq, void *record, loff_t *pos)
{
	++*pos;
	return advance(seq);
}

static void dump_stop(struct seq_file *seq, void *record)
{
	struct dump *dump = seq->private;

	if (dump->rt)
		kgo_runtime_unpin(dump->rt);
	dump->rt = NULL;
}

static void show_stack_record(struct seq_file *seq, struct dump *dump, u64 name)
{
	const struct kgo_snapshot *snapshot = &dump->walk.snapshot;

	seq_printf(seq, "stack %llx\n", name);
	seq_printf(seq, "\tbody %s\n", kgo_symbol(dump->symbol, snapshot->fn, false));
	seq_printf(seq, "\tsite %s\n", kgo_symbol(dump->symbol, snapshot->spawn_site, true));
	for (unsigned int i = 0; i < snapshot->trace.count; i++)
		seq_printf(seq, "\tat %s\n",
			   kgo_symbol(dump->symbol, snapshot->trace.ips[i], true));
}

static void show_number(struct seq_file *seq, const char *key, u64 value)
{
	if (value)
		seq_put_decimal_ull(seq, key, value);
}

static void show_wait(struct seq_file *seq, const struct kgo_wait_info *wait)
{
	seq_printf(seq, " reason=%s", wait->reason);
	for (unsigned int i = 0; i < min_t(unsigned int, wait->nr_objects, KGO_OBJECTS_SHOWN); i++)
		seq_printf(seq, "%s%012llx", i ? "," : " on=", object_name(wait->objects[i]));
	if (wait->nr_objects > KGO_OBJECTS_SHOWN)
		seq_puts(seq, ",...");
	show_number(seq, " holder=", wait->holder);
	show_number(seq, " inode=", wait->inode);
	if (wait->holder_thread) {
		rcu_read_lock();
		show_number(seq, " holder_thread=",
			    pid_vnr(find_pid_ns(wait->holder_thread, &init_pid_ns)));
		rcu_read_unlock();
	}
	if (wait->deadline)
		seq_put_decimal_ull(seq, " timeout_ms=",
				    max_t(s64, ktime_ms_delta(wait->deadline, ktime_get()), 0));
}

static int dump_show(struct seq_file *seq, void *record)
{
	struct dump *dump = record;
	const struct kgo_snapshot *snapshot = &dump->walk.snapshot;
	u64 name, *printed;

	if (dump->record == RECORD_RUNTIME) {
		seq_printf(seq, "runtime %llu\n", dump->runtime);
		return 0;
	}

	name = stack_name(snapshot);
	printed = &dump->printed[(name >> 1) % STACKS_REMEMBERED];
	if (*printed != name)
		show_stack_record(seq, dump, name);

	seq_printf(seq, "goroutine %llu stack=%llx state=%s", snapshot->id, name,
		   kgo_state_name(snapshot->state));
	if (snapshot->state == KGO_G_WAITING || snapshot->state == KGO_G_SYSCALL)
		seq_put_decimal_ull(seq, " for_ms=",
				    div_u64(jiffies64_to_nsecs(jiffies - snapshot->since),
					    NSEC_PER_MSEC));
	if (snapshot->wait.reason)
		show_wait(seq, &snapshot->wait);
	show_number(seq, " locks=", max(snapshot->locks_held, 0));
	show_number(seq, " compact=", snapshot->compact);
	show_number(seq, " cancelled=", snapshot->cancelled);
	seq_putc(seq, '\n');

	/* A record that did not fit is shown again. */
	if (!seq_has_overflowed(seq))
		*printed = name;
	return 0;
}

static const struct seq_operations dump_seq_ops = {
	.start	= dump_start,
	.next	= dump_next,
	.stop	= dump_stop,
	.show	= dump_show,
};

static int dump_open(struct inode *inode, struct file *file)
{
	struct dump *dump = __seq_open_private(file, &dump_seq_ops, sizeof(*dump));
	int err;

	if (!dump)
		return -ENOMEM;
	dump->last_runtime = U64_MAX;
	err = kgo_walk_init(&dump->walk);
	if (err) {
		seq_release_private(inode, file);
		return err;
	}
	return nonseekable_open(inode, file);
}

static int dump_release(struct inode *inode, struct file *file)
{
	const struct seq_file *seq = file->private_data;
	struct dump *dump = seq->private;

	if (dump->walk.cursor)
		leave_runtime(dump);
	kgo_walk_destroy(&dump->walk);
	return seq_release_private(inode, file);
}

/* Before the first read, an id chooses that runtime alone. */
static ssize_t dump_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	struct seq_file *seq = file->private_data;
	struct dump *dump = seq->private;
	struct kgo_runtime *rt;
	ssize_t ret;
	u64 id;

	ret = kstrtou64_from_user(text, size, 10, &id);
	if (ret)
		return ret;
	rt = kgo_visible(file, id);
	if (!rt)
		return -ESRCH;
	kgo_runtime_unpin(rt);

	mutex_lock(&seq->lock);
	ret = dump->begun ? -EBUSY : size;
	if (!dump->begun) {
		dump->runtime = id;
		dump->last_runtime = id;
	}
	mutex_unlock(&seq->lock);
	return ret;
}

const struct proc_ops kgo_dump_proc_ops = {
	.proc_open	= dump_open,
	.proc_read	= seq_read,
	.proc_write	= dump_write,
	.proc_release	= dump_release,
};
