// SPDX-License-Identifier: GPL-2.0
/*
 * The kgo-c server rows. Writing an address to kgo_bench/echo serves it until a
 * signal comes, on Ms that work for the writer and so count towards its cgroup.
 */
#include "runtime.h"

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/string.h>

static long echo(struct kgo_file *conn, void *arg)
{
	return kgo_copy(conn, conn, KGO_FOREVER);
}

static int serve(struct kgo_group *group, const char *address)
{
	const struct kgo_serve_opts opts = { .compact = true };
	struct kgo_file *listener = kgo_listen(group, SOCK_STREAM, address);
	struct kgo_server *server;

	if (IS_ERR(listener))
		return PTR_ERR(listener);
	server = kgo_serve(group, listener, echo, NULL, &opts);
	return IS_ERR(server) ? PTR_ERR(server) : kgo_server_wait(server, KGO_FOREVER);
}

static ssize_t echo_write(struct file *file, const char __user *ubuf, size_t len, loff_t *pos)
{
	char *address = memdup_user_nul(ubuf, min(len, PAGE_SIZE));
	struct kgo_runtime *rt;
	int err;

	if (IS_ERR(address))
		return PTR_ERR(address);
	rt = kgo_runtime_create(&(struct kgo_runtime_opts){ .for_process = true });
	err = PTR_ERR_OR_ZERO(rt);
	if (!err) {
		err = serve(kgo_runtime_root(rt), strim(address));
		kgo_runtime_destroy(rt);
	}
	kfree(address);
	return err ?: len;
}

const struct file_operations bench_echo_fops = {
	.owner	= THIS_MODULE,
	.write	= echo_write,
};
