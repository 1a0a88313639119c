// SPDX-License-Identifier: GPL-2.0
/* The kernel's settings, changed for the length of one case. */
#include "common.h"

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

struct setting {
	const char *path;
	const char *undo;
	char found[128];
};

/* kernel_read() and kernel_write() refuse debugfs, whose files want user memory. */
static ssize_t transfer_as_user(struct file *file, char *text, size_t size)
{
	unsigned long page;
	char __user *user;
	ssize_t done;

	page = vm_mmap(NULL, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, 0);
	if (IS_ERR_VALUE(page))
		return page;
	user = (char __user *)page;

	if (file->f_mode & FMODE_WRITE) {
		done = copy_to_user(user, text, size) ? -EFAULT :
		       file->f_op->write(file, user, size, &file->f_pos);
	} else {
		done = file->f_op->read(file, user, size, &file->f_pos);
		if (done > 0 && copy_from_user(text, user, done))
			done = -EFAULT;
	}
	vm_munmap(page, size);
	return done;
}

static long close_now(void *file)
{
	__fput_sync(file);
	return 0;
}

static ssize_t transfer(const char *path, int flags, char *text, size_t size)
{
	struct file *file = filp_open(path, flags, 0);
	ssize_t done;

	if (IS_ERR(file))
		return PTR_ERR(file);

	if (file->f_op->read || file->f_op->write)
		done = transfer_as_user(file, text, size);
	else if (file->f_mode & FMODE_WRITE)
		done = kernel_write(file, text, size, &file->f_pos);
	else
		done = kernel_read(file, text, size, &file->f_pos);

	/* Some files act when they are closed. On 6.1, only a kthread may wait for that. */
	work_on_cpu(cpumask_first(cpu_online_mask), close_now, file);
	return done;
}

int knob_read(const char *path, char *text, size_t size)
{
	ssize_t length = transfer(path, O_RDONLY, text, size - 1);

	if (length < 0)
		return length;
	text[length] = '\0';
	return 0;
}

int knob_write(const char *path, const char *text)
{
	return min(transfer(path, O_WRONLY | O_TRUNC, (char *)text, strlen(text)), 0L);
}

/* Of "a (b) c" or "a [b] c", the "b". */
static const char *selected_choice(char *text)
{
	char *bracket = strpbrk(text, "([");

	if (!bracket)
		return text;
	bracket[strcspn(bracket, ")]")] = '\0';
	return bracket + 1;
}

static void undo_setting(void *arg)
{
	const struct setting *setting = arg;

	EXPECT_EQ(knob_write(setting->path, setting->undo), 0);
}

int knob_set(const char *path, const char *text, const char *undo)
{
	struct setting *setting = kgo_test_new(struct setting);
	int err = undo ? 0 : knob_read(path, setting->found, sizeof(setting->found));

	if (err)
		return err;
	setting->path = path;
	setting->undo = undo ?: selected_choice(setting->found);

	err = knob_write(path, text);
	if (!err)
		kgo_test_defer(undo_setting, setting);
	return err;
}
