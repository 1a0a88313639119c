// SPDX-License-Identifier: GPL-2.0
/*
 * A TCP echo server, with one goroutine for each connection.
 *
 *	insmod kgo_echo.ko listen=127.0.0.1:7007
 */
#include <kgo/kgo.h>

#include <linux/module.h>

static char *listen = "127.0.0.1:7007";
module_param(listen, charp, 0444);
MODULE_PARM_DESC(listen, "Address to serve");

static struct kgo_group *group;

static long echo(struct kgo_file *conn, void *arg)
{
	return kgo_copy(conn, conn, KGO_FOREVER);
}

static int __init start(void)
{
	const struct kgo_serve_opts opts = { .compact = true };
	struct kgo_file *listener = kgo_listen(group, SOCK_STREAM, listen);

	if (IS_ERR(listener))
		return PTR_ERR(listener);
	return PTR_ERR_OR_ZERO(kgo_serve(group, listener, echo, NULL, &opts));
}

static int __init kgo_echo_init(void)
{
	int err;

	group = kgo_group_create(NULL, NULL);
	if (IS_ERR(group))
		return PTR_ERR(group);
	err = start();
	if (err)
		kgo_group_destroy(group);
	return err;
}
module_init(kgo_echo_init);

/* This stops the server, waits for its goroutines, and closes every socket. */
static void __exit kgo_echo_exit(void)
{
	kgo_group_destroy(group);
}
module_exit(kgo_echo_exit);

MODULE_DESCRIPTION("kgo sample: an echo server");
MODULE_LICENSE("GPL");
