// SPDX-License-Identifier: GPL-2.0
#include "common.h"

#include <linux/namei.h>
#include <linux/prandom.h>
#include <linux/sched.h>
#include <net/sock.h>

bool io_have_disk(void)
{
	struct path path;

	if (kern_path(IO_DIR "/disk", 0, &path))
		return false;
	path_put(&path);
	return true;
}

static void put_file(void *file)
{
	kgo_file_put(file);
}

struct kgo_file *io_keep(struct kgo_file *file)
{
	if (!EXPECT_PTR(file))
		return NULL;
	kgo_test_defer(put_file, kgo_file_get(file));
	return file;
}

struct kgo_file *io_listen(int type, const char *address)
{
	static atomic_t serial;
	char name[32];

	if (!strcmp(address, IO_UNIX)) {
		snprintf(name, sizeof(name), "@kgo-test-%d", atomic_inc_return(&serial));
		address = name;
	}
	return io_keep(kgo_listen(kgo_test_group(), type, address));
}

struct socket *io_socket_of(struct kgo_file *file)
{
	struct file *filp = kgo_file_export(file);
	struct socket *sock = sock_from_file(filp);

	fput(filp);
	return sock;
}

static bool connect_to(struct kgo_file *file, struct kgo_file *other)
{
	struct kgo_addr addr;

	return EXPECT_EQ(kgo_local_addr(other, &addr), 0) &&
	       EXPECT_EQ(kgo_connect(file, &addr, GUARD), 0);
}

struct kgo_file *io_dial(struct kgo_file *listener)
{
	const struct sock *sk = io_socket_of(listener)->sk;
	struct kgo_file *file = io_keep(kgo_socket(kgo_test_group(), sk->sk_family, sk->sk_type));

	return file && connect_to(file, listener) ? file : NULL;
}

bool io_sockets(struct io_pair *pair, int type, const char *address)
{
	struct kgo_file *bound = io_listen(type, address);

	if (!bound)
		return false;
	if (type == SOCK_DGRAM) {
		pair->a = io_listen(type, address);
		pair->b = bound;
		return pair->a && connect_to(pair->a, pair->b) && connect_to(pair->b, pair->a);
	}
	pair->a = io_dial(bound);
	pair->b = pair->a ? io_keep(kgo_accept(kgo_test_group(), bound, GUARD)) : NULL;
	kgo_close(bound);
	return pair->b;
}

struct kgo_file *io_open(const char *path, int flags)
{
	return io_keep(kgo_open(kgo_test_group(), path, flags, 0600));
}

/* There is one FIFO, so one pipe at a time. Neither end has O_NONBLOCK. */
bool io_pipe(struct io_pair *pair)
{
	struct kgo_file *both = io_open(IO_DIR "/fifo", O_RDWR);

	if (!both)
		return false;
	pair->a = io_open(IO_DIR "/fifo", O_WRONLY);
	pair->b = io_open(IO_DIR "/fifo", O_RDONLY);
	kgo_close(both);
	return pair->a && pair->b;
}

bool io_queued(struct kgo_file *file, unsigned int count)
{
	const struct sock *sk = io_socket_of(file)->sk;

	return EXPECT_EVENTUALLY(skb_queue_len_lockless(&sk->sk_receive_queue) == count);
}

void io_shrink(struct kgo_file *file)
{
	EXPECT_EQ(kgo_set_option(file, SOL_SOCKET, SO_SNDBUF, SZ_16K), 0);
	EXPECT_EQ(kgo_set_option(file, SOL_SOCKET, SO_RCVBUF, SZ_64K), 0);
}

size_t io_fill(struct kgo_file *file)
{
	const void *page = kgo_test_alloc(PAGE_SIZE);
	size_t total = 0;
	ssize_t ret;

	while ((ret = kgo_write(file, page, PAGE_SIZE, KGO_NOW)) > 0)
		total += ret;
	EXPECT_EQ(ret, -ETIMEDOUT);
	return total;
}

bool io_say(struct kgo_file *file, const char *text)
{
	return EXPECT_EQ(kgo_write(file, text, strlen(text), GUARD), strlen(text));
}

bool io_hear_bytes(struct kgo_file *file, const void *expected, size_t len)
{
	char *data = kgo_test_alloc(len + 1);
	ssize_t got;

	for (size_t done = 0; done < len; done += got) {
		got = kgo_read(file, data + done, len - done, GUARD);
		if (!EXPECT_GT(got, 0))
			return false;
	}
	return EXPECT_EQ(memcmp(data, expected, len), 0);
}

bool io_hear(struct kgo_file *file, const char *text)
{
	return io_hear_bytes(file, text, strlen(text));
}

bool io_hear_eof(struct kgo_file *file)
{
	char byte;

	return EXPECT_EQ(kgo_read(file, &byte, 1, GUARD), 0);
}

void *io_pattern(size_t len)
{
	void *data = kgo_test_alloc(len);
	struct rnd_state state;

	prandom_seed_state(&state, 1);
	prandom_bytes_state(&state, data, len);
	return data;
}

ssize_t io_recv(struct kgo_file *file, void *data, size_t len, unsigned int flags,
		struct kgo_addr *from)
{
	struct kvec vec = { data, len };
	struct iov_iter iter;

	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, len);
	return kgo_recv(file, &iter, flags, from, GUARD);
}

ssize_t io_send(struct kgo_file *file, const void *data, size_t len, const struct kgo_addr *to)
{
	struct kvec vec = { (void *)data, len };
	struct iov_iter iter;

	iov_iter_kvec(&iter, ITER_SOURCE, &vec, 1, len);
	return kgo_send(file, &iter, 0, to, GUARD);
}

static void put_g(void *g)
{
	kgo_g_put(g);
}

struct kgo_g *io_start(kgo_fn_t fn, void *arg, bool compact)
{
	struct kgo_g *g;
	const struct kgo_spawn_opts opts = { .compact = compact, .handle = &g };

	if (!EXPECT_EQ(kgo_spawn_with(kgo_test_group(), fn, arg, &opts), 0))
		return NULL;
	kgo_test_defer(put_g, g);
	return g;
}

long io_finish(struct kgo_g *g)
{
	long result = -ECHILD;

	if (g)
		EXPECT_EQ(kgo_join(g, &result, GUARD), 0);
	return result;
}

struct writing {
	struct kgo_file *file;
	const void *data;
	size_t len;
};

static long write_and_end(void *arg)
{
	const struct writing *writing = arg;
	ssize_t ret = kgo_write(writing->file, writing->data, writing->len, GUARD);

	if (kgo_shutdown(writing->file, SHUT_WR) == -ENOTSOCK)
		kgo_close(writing->file);
	return ret;
}

struct kgo_g *io_start_writing(struct kgo_file *file, const void *data, size_t len)
{
	struct writing *writing = kgo_test_new(struct writing);

	*writing = (struct writing){ file, data, len };
	return io_start(write_and_end, writing, true);
}

struct trigger {
	struct kgo_g *g;
	struct task_struct *thread;
	kgo_fn_t fn;
	void *arg;
};

static bool is_waiting(const struct trigger *trigger)
{
	if (trigger->g)
		return kgo_g_state(trigger->g) == KGO_G_WAITING;
	return READ_ONCE(trigger->thread->__state) == TASK_INTERRUPTIBLE;
}

static long pull_trigger(void *arg)
{
	const struct trigger *trigger = arg;

	return EXPECT_EVENTUALLY(is_waiting(trigger)) ? trigger->fn(trigger->arg) : -ETIMEDOUT;
}

void io_once_waiting(kgo_fn_t fn, void *arg)
{
	struct trigger *trigger = kgo_test_new(struct trigger);

	*trigger = (struct trigger){ kgo_self(), current, fn, arg };
	if (trigger->g)
		kgo_test_defer(put_g, kgo_g_get(trigger->g));
	io_start(pull_trigger, trigger, false);
}

long io_read_byte(void *file)
{
	u8 byte;
	ssize_t ret = kgo_read(file, &byte, 1, KGO_FOREVER);

	return ret == 1 ? byte : ret ?: -ENODATA;
}

long io_say_hello(void *file)
{
	return io_say(file, "hello");
}

long io_close(void *file)
{
	kgo_close(file);
	return 0;
}
