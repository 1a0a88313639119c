// SPDX-License-Identifier: GPL-2.0
/*
 * Each case is a file, kgo_test/SUITE/TOPIC.NAME in debugfs. Reading it runs the
 * case, and gives its notes and then "pass", "fail" or "skip REASON".
 */
#include "kgo_test.h"

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#define HANG_GUARD_SECONDS	60
#define NOTES_SIZE		4096
#define FAILURES_SHOWN		10

struct cleanup {
	struct llist_node node;
	void (*action)(void *arg);
	void *arg;
};

asm(".pushsection .kgo_test_cases, \"a\"; .balign 8; kgo_test_cases:; .popsection");

static struct dentry *root;

/* Bit 0 is set while a case runs; what follows belongs to that case. */
static unsigned long busy;
static LLIST_HEAD(actions);
static LLIST_HEAD(allocations);
static const char *skip_reason;
static atomic_t failures;
static bool over;

static DEFINE_RAW_SPINLOCK(notes_lock);
static char notes[NOTES_SIZE];	/* notes_lock */
static size_t notes_length;	/* notes_lock */

void kgo_test_note(const char *format, ...)
{
	struct va_format text = { .fmt = format };
	unsigned long flags;
	va_list args;

	va_start(args, format);
	text.va = &args;
	raw_spin_lock_irqsave(&notes_lock, flags);
	notes_length += scnprintf(notes + notes_length, sizeof(notes) - notes_length,
				  "# %pV\n", &text);
	raw_spin_unlock_irqrestore(&notes_lock, flags);
	va_end(args);
}

void kgo_test_fail(const char *file, int line, const char *text, s64 left, s64 right)
{
	if (atomic_inc_return(&failures) > FAILURES_SHOWN)
		return;
	kgo_test_note("%s:%d: expected %s, got %lld and %lld", file, line, text, left, right);

	/* The notes are lost if the case goes on to hang or crash. */
	pr_info_ratelimited("kgo-test: %s:%d: expected %s, got %lld and %lld\n",
			    file, line, text, left, right);
}

bool kgo_test_skip_if(bool cond, const char *reason)
{
	if (cond)
		WRITE_ONCE(skip_reason, reason);
	return cond;
}

void kgo_test_expect_report(const char *regex)
{
	pr_info("kgo-test: expect %s\n", regex);
}

ktime_t kgo_test_deadline(void)
{
	return ktime_add_ms(ktime_get(), HANG_GUARD_SECONDS * MSEC_PER_SEC);
}

bool kgo_test_is_over(void)
{
	return READ_ONCE(over);
}

static void add_cleanup(struct llist_head *list, void (*action)(void *arg), void *arg)
{
	struct cleanup *cleanup = kmalloc(sizeof(*cleanup), GFP_KERNEL | __GFP_NOFAIL);

	cleanup->action = action;
	cleanup->arg = arg;
	llist_add(&cleanup->node, list);
}

static void run_cleanups(struct llist_head *list)
{
	struct llist_node *node;

	while ((node = llist_del_first(list))) {
		struct cleanup *cleanup = llist_entry(node, struct cleanup, node);

		cleanup->action(cleanup->arg);
		kfree(cleanup);
	}
}

void kgo_test_defer(void (*action)(void *arg), void *arg)
{
	add_cleanup(&actions, action, arg);
}

static void free_memory(void *memory)
{
	kvfree(memory);
}

void *kgo_test_alloc(size_t size)
{
	void *memory;

	while (!(memory = kvzalloc(size, GFP_KERNEL)))
		memalloc_retry_wait(GFP_KERNEL);
	add_cleanup(&allocations, free_memory, memory);
	return memory;
}

static void run_case(const struct kgo_test_case *test)
{
	notes[0] = '\0';
	notes_length = 0;
	skip_reason = NULL;
	atomic_set(&failures, 0);
	over = false;

	pr_info("kgo-test: case %s\n", test->name);
	test->run();
	WRITE_ONCE(over, true);
	run_cleanups(&actions);
	run_cleanups(&allocations);
}

static int case_open(struct inode *inode, struct file *file)
{
	if (test_and_set_bit_lock(0, &busy))
		return -EBUSY;

	run_case(inode->i_private);
	file->private_data = kasprintf(GFP_KERNEL, "%s\n%s %s\n", notes,
				       atomic_read(&failures) ? "fail" :
				       skip_reason ? "skip" : "pass",
				       skip_reason ?: "");
	clear_bit_unlock(0, &busy);
	return file->private_data ? 0 : -ENOMEM;
}

static ssize_t case_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	const char *result = file->private_data;

	return simple_read_from_buffer(buffer, size, position, result, strlen(result));
}

static int case_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static const struct file_operations case_fops = {
	.owner		= THIS_MODULE,
	.open		= case_open,
	.read		= case_read,
	.release	= case_release,
};

static void __init add_case(const struct kgo_test_case *test)
{
	const char *topic = kbasename(test->file), *suite = topic - 1;
	char name[NAME_MAX];
	struct dentry *dir;

	while (suite[-1] != '/')
		suite--;
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(suite, "/"), suite);
	dir = debugfs_lookup(name, root) ?: dget(debugfs_create_dir(name, root));

	snprintf(name, sizeof(name), "%.*s.%s", (int)strcspn(topic, "."), topic, test->name);
	debugfs_create_file_unsafe(name, 0400, dir, (void *)test, &case_fops);
	dput(dir);
}

static int __init kgo_test_init(void)
{
	const struct kgo_test_case *const *entry;

	root = debugfs_create_dir("kgo_test", NULL);
	if (IS_ERR(root))
		return PTR_ERR(root);

	for (entry = kgo_test_cases; entry < kgo_test_cases_end; entry++)
		add_case(*entry);
	return 0;
}
module_init(kgo_test_init);

static void __exit kgo_test_exit(void)
{
	debugfs_remove(root);
}
module_exit(kgo_test_exit);

MODULE_DESCRIPTION("Tests of kgo's kernel API");
MODULE_LICENSE("GPL");
