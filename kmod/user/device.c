// SPDX-License-Identifier: GPL-2.0
/* /dev/kgo, and carrying an ioctl's argument in and out. */
#include <linux/compat.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "user/user.h"

static const struct kgo_user_extension *extension __ro_after_init;

static int read_args(void *args, size_t size, void __user *uptr, bool replies)
{
	u32 user_size;
	int err;

	if (get_user(user_size, (u32 __user *)uptr))
		return -EFAULT;
	/* Every struct has only one size, so there is no shorter form to accept. */
	if (user_size < size)
		return -EMSGSIZE;
	if (user_size > PAGE_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(args, size, uptr, user_size);
	if (err)
		return err;
	/* Find out now if there is nowhere to reply, while nothing has been done. */
	return replies && copy_to_user(uptr, args, size) ? -EFAULT : 0;
}

static int setup(struct file *filp, void __user *uptr)
{
	struct kgo_setup_args args;
	int err = read_args(&args, sizeof(args), uptr, true);

	if (!err)
		err = kgo_user_setup(filp->private_data, filp, &args);
	if (err)
		return err;
	args.ops = KGO_OP_COUNT;
	args.features = extension ? extension->features : 0;
	return copy_to_user(uptr, &args, sizeof(args)) ? -EFAULT : 0;
}

static const struct kgo_ioctl *find_in(const struct kgo_ioctl *table, unsigned int cmd)
{
	for (; table && table->run; table++)
		if (table->cmd == cmd)
			return table;
	return NULL;
}

static int run(struct kgo_user *user, const struct kgo_ioctl *ioctl, void __user *uptr)
{
	u64 args[KGO_IOCTL_ARGS_MAX / sizeof(u64)] __uninitialized;
	size_t size = ioctl->size;
	int err;

	if (WARN_ON_ONCE(size > sizeof(args)))
		return -E2BIG;
	err = read_args(args, size, uptr, ioctl->replies) ?: ioctl->run(user, args);
	if (!err && ioctl->replies && copy_to_user(uptr, args, size))
		return -EFAULT;
	return err;
}

static long device_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct kgo_user *user = filp->private_data;
	const struct kgo_ioctl *ioctl;
	int err;

	if (cmd == KGO_IOC_SETUP)
		return setup(filp, (void __user *)arg);
	ioctl = find_in(kgo_ioctls, cmd) ?: find_in(extension ? extension->ioctls : NULL, cmd);
	if (!ioctl)
		return -ENOTTY;

	err = kgo_user_enter(user);
	if (err)
		return err;
	err = run(user, ioctl, (void __user *)arg);
	kgo_user_leave(user);
	return err;
}

static __poll_t device_poll(struct file *filp, poll_table *table)
{
	struct kgo_user *user = filp->private_data;

	return kgo_ring_poll(&user->ring, filp, table);
}

static int device_open(struct inode *inode, struct file *filp)
{
	filp->private_data = kgo_user_alloc();
	return filp->private_data ? stream_open(inode, filp) : -ENOMEM;
}

static int device_flush(struct file *filp, fl_owner_t table)
{
	kgo_user_flush(filp->private_data, filp, table);
	return 0;
}

static int device_release(struct inode *inode, struct file *filp)
{
	kgo_user_put(filp->private_data);
	return 0;
}

static void device_show_fdinfo(struct seq_file *seq, struct file *filp)
{
	struct kgo_user *user = filp->private_data;

	/* Not kgo_user_enter(), since the reader need not be the owner. */
	if (test_bit_acquire(KGO_USER_READY, &user->state) && refcount_inc_not_zero(&user->calls)) {
		kgo_runtime_show(seq, user->rt);
		kgo_user_leave(user);
	}
}

static const struct file_operations device_ops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.flush = device_flush,
	.release = device_release,
	.poll = device_poll,
	.show_fdinfo = device_show_fdinfo,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kgo",
	.fops = &device_ops,
	.mode = 0600,
};

int __init kgo_device_init(const struct kgo_user_extension *additions)
{
	int err = kgo_users_init();

	if (err)
		return err;
	extension = additions;
	err = misc_register(&device);
	if (err)
		kgo_users_exit();
	return err;
}

void kgo_device_exit(void)
{
	misc_deregister(&device);
	kgo_users_exit();
}
