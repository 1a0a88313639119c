// SPDX-License-Identifier: GPL-2.0
/* Functions for the user-space selftests to spawn. */
#include <kgo/kgo.h>

#include <linux/cred.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#define STUCK_MAX_MS 120000

static bool unstick;
module_param(unstick, bool, 0644);
MODULE_PARM_DESC(unstick, "Let test_stuck return");

static long test_add(struct kgo_args *args)
{
	args->value = args->len;
	return args->arg + 1;
}

static long test_fail(struct kgo_args *args)
{
	return -args->arg;
}

static long test_on_m(struct kgo_args *args)
{
	args->value = task_pid_nr(current);
	return kgo_self() && current->flags & PF_KTHREAD;
}

/* Report the credentials now, and after each unpark. */
static long test_creds(struct kgo_args *args)
{
	int err;

	do {
		err = kgo_post(args, from_kuid(&init_user_ns, current_euid()),
			       capable(CAP_SYS_ADMIN));
	} while (!err && !(err = kgo_park(args->deadline)));
	return err;
}

static long test_progress(struct kgo_args *args)
{
	int err = 0;

	for (u64 i = 0; !err && i < args->arg; i++)
		err = kgo_post(args, i, -i);
	return err;
}

/* Receive from the channel @handle, and send twice as much on the channel @arg. */
static long test_double(struct kgo_args *args)
{
	struct kgo_chan *in = kgo_handle_chan(args->handle), *out;
	int err = -EMSGSIZE;
	u64 n;

	if (IS_ERR(in))
		return PTR_ERR(in);
	out = kgo_handle_chan(args->arg);
	if (IS_ERR(out)) {
		kgo_chan_put(in);
		return PTR_ERR(out);
	}
	if (kgo_chan_elem_size(in) == sizeof(n) && kgo_chan_elem_size(out) == sizeof(n)) {
		while (!(err = kgo_chan_recv_raw(in, &n, args->deadline))) {
			n *= 2;
			err = kgo_chan_send_raw(out, &n, args->deadline);
			if (err)
				break;
		}
		kgo_chan_close(out);
	}
	kgo_chan_put(out);
	kgo_chan_put(in);
	return err == -EPIPE ? 0 : err;
}

/* Count in the program's first word, until its second is not zero. */
static int count_until_told(u32 __user *words)
{
	u32 count, told;
	int err;

	do {
		if (get_user(count, &words[0]) || put_user(count + 1, &words[0]) ||
		    get_user(told, &words[1]))
			return -EFAULT;
		err = kgo_check();
	} while (!err && !told);
	return err;
}

static long test_spin(struct kgo_args *args)
{
	return count_until_told(args->addr);
}

static long test_spin_locked(struct kgo_args *args)
{
	struct kgo_mutex mutex;
	int err;

	kgo_mutex_init(&mutex);
	err = kgo_mutex_lock(&mutex, KGO_FOREVER);
	if (err)
		return err;
	err = count_until_told(args->addr);
	kgo_mutex_unlock(&mutex);
	return err;
}

/* As in an uninterruptible call that does not come back. */
static long test_stuck(struct kgo_args *args)
{
	kgo_post(args, 0, 0);
	for (int waited = 0; !READ_ONCE(unstick) && waited < STUCK_MAX_MS; waited += 20)
		msleep(20);
	return 0;
}

/* A handler: send the server's data, report the peer's port, and stay until a drain or the end. */
static long test_greet(struct kgo_args *args)
{
	struct kgo_addr peer;
	long ret;

	if (!args->conn)
		return -ENOTCONN;
	ret = kgo_write(args->conn, args->data, args->len, KGO_FOREVER);
	if (ret < 0)
		return ret;
	ret = kgo_peer_addr(args->conn, &peer) ?:
	      kgo_post(args, ntohs(peer.in.sin_port), args->arg) ?:
	      kgo_wait_readable(args->conn, KGO_FOREVER);
	return ret == -ESHUTDOWN ? 0 : ret;
}

static long test_write(struct kgo_args *args)
{
	struct kgo_file *file = kgo_handle_file(args->handle);
	long ret;

	if (IS_ERR(file))
		return PTR_ERR(file);
	ret = kgo_write(file, "written", strlen("written"), args->deadline);
	kgo_file_put(file);
	return ret;
}

static struct {
	const char *name;
	kgo_export_fn_t fn;
	struct kgo_export *export;
} functions[] = {
	{ "test_add", test_add },
	{ "test_fail", test_fail },
	{ "test_on_m", test_on_m },
	{ "test_creds", test_creds },
	{ "test_progress", test_progress },
	{ "test_double", test_double },
	{ "test_spin", test_spin },
	{ "test_spin_locked", test_spin_locked },
	{ "test_stuck", test_stuck },
	{ "test_greet", test_greet },
	{ "test_write", test_write },
};

static void withdraw_all(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		kgo_unexport(functions[i].export);
}

/* What no user program can try. */
static bool misuse_is_refused(void)
{
	const struct kgo_args args = {};
	char long_name[65] = {};

	memset(long_name, 'x', sizeof(long_name) - 1);
	return kgo_export("test_add", test_add) == ERR_PTR(-EEXIST) &&
	       kgo_export("echo", test_add) == ERR_PTR(-EEXIST) &&
	       kgo_export("", test_add) == ERR_PTR(-EINVAL) &&
	       kgo_export(long_name, test_add) == ERR_PTR(-ENAMETOOLONG) &&
	       kgo_post(&args, 0, 0) == -EPERM && kgo_handle_chan(1) == ERR_PTR(-EPERM);
}

static int __init exports_init(void)
{
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(functions); i++) {
		functions[i].export = kgo_export(functions[i].name, functions[i].fn);
		err = PTR_ERR_OR_ZERO(functions[i].export);
	}
	if (!err && WARN_ON(!misuse_is_refused()))
		err = -EINVAL;
	if (err)
		withdraw_all();
	return err;
}
module_init(exports_init);

static void __exit exports_exit(void)
{
	withdraw_all();
}
module_exit(exports_exit);

MODULE_DESCRIPTION("Functions for kgo's user-space selftests");
MODULE_LICENSE("GPL");
