// SPDX-License-Identifier: GPL-2.0
/* Waiting for a file to be ready. poll.h states the protocol. */
#include <linux/poll.h>
#include <linux/udp.h>

#include "io/leftover.h"
#include "io/poll.h"
#include "sched/park.h"

#define READ_EVENTS	(EPOLLIN | EPOLLRDHUP | EPOLLERR | EPOLLHUP)
#define WRITE_EVENTS	(EPOLLOUT | EPOLLERR | EPOLLHUP)
#define PAUSE_NS	(4 * NSEC_PER_MSEC)

static inline void wake_first(struct kgo_poll_side *side)
{
	struct kgo_waiter *waiter = kgo_waiters_claim(&side->waiters);

	if (waiter)
		kgo_wait_complete(waiter->wait, 0);
}

static __always_inline void announce(struct kgo_poll_side *side)
{
	/* Pairs with the acquire in kgo_poll_retry(). */
	smp_store_release(&side->events, side->events + 1);
	wake_first(side);
	if (unlikely(!list_empty(&side->watchers)))
		kgo_waiters_wake_all(&side->watchers, 0);
}

static int on_event(struct wait_queue_entry *entry, unsigned int mode, int sync, void *key)
{
	__poll_t events = key ? key_to_poll(key) : EPOLLIN | EPOLLOUT;
	struct kgo_file *file = entry->private;

	lockdep_assert_irqs_disabled();
	spin_lock(&file->lock);
	if (events & READ_EVENTS)
		announce(&file->sides[READ]);
	if (events & WRITE_EVENTS)
		announce(&file->sides[WRITE]);
	spin_unlock(&file->lock);
	return 0;
}

void kgo_poll_init(struct kgo_file *file)
{
	spin_lock_init(&file->lock);
	INIT_LIST_HEAD(&file->turn_waiters);
	for (int dir = READ; dir <= WRITE; dir++) {
		INIT_LIST_HEAD(&file->sides[dir].waiters);
		INIT_LIST_HEAD(&file->sides[dir].watchers);
	}
}

/* A FIFO that is open both ways has two queues, and the other kinds have one. */
static void add_hook(struct kgo_file *file, struct wait_queue_head *queue)
{
	struct kgo_poll_hook *hook = &file->hooks[!!file->hooks[0].queue];

	if (WARN_ON_ONCE(hook->queue))
		return;
	hook->queue = queue;
	init_waitqueue_func_entry(&hook->entry, on_event);
	hook->entry.private = file;
	add_wait_queue(queue, &hook->entry);
}

struct hook_table {
	poll_table table;
	struct kgo_file *file;
};

static void on_poll_wait(struct file *filp, struct wait_queue_head *queue, poll_table *table)
{
	add_hook(container_of(table, struct hook_table, table)->file, queue);
}

void kgo_poll_attach(struct kgo_file *file)
{
	struct hook_table hooks = { .file = file };

	if (file->sock) {
		add_hook(file, &file->sock->wq.wait);
	} else {
		init_poll_funcptr(&hooks.table, on_poll_wait);
		vfs_poll(file->filp, &hooks.table);
	}
	/* Pairs with wq_has_sleeper(): a waker sees the hook, or we see its data. */
	smp_mb();
}

void kgo_poll_detach(struct kgo_file *file)
{
	for (int i = 0; i < ARRAY_SIZE(file->hooks) && file->hooks[i].queue; i++)
		remove_wait_queue(file->hooks[i].queue, &file->hooks[i].entry);
}

void kgo_poll_flush(struct kgo_file *file)
{
	for (int dir = READ; dir <= WRITE; dir++) {
		kgo_waiters_flush(&file->sides[dir].waiters, &file->lock, -EBADF);
		kgo_waiters_flush(&file->sides[dir].watchers, &file->lock, -EBADF);
	}
	kgo_waiters_flush(&file->turn_waiters, &file->lock, -EBADF);
}

void kgo_poll_drain(struct kgo_file *file)
{
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	WRITE_ONCE(file->draining, true);
	announce(&file->sides[READ]);
	/* A plain read would find nothing, and not pass the news on. */
	kgo_waiters_wake_all(&file->sides[READ].waiters, 0);
	spin_unlock_irqrestore(&file->lock, flags);
}

void kgo_poll_announce_data(struct kgo_file *file)
{
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	announce(&file->sides[READ]);
	spin_unlock_irqrestore(&file->lock, flags);
}

bool kgo_draining(const struct kgo_file *conn)
{
	return READ_ONCE(conn->draining);
}
EXPORT_SYMBOL_GPL(kgo_draining);

/* udp_poll() needs a file. */
static __poll_t udp_events(struct socket *sock)
{
	__poll_t events = datagram_poll(NULL, sock, NULL);

	if (!skb_queue_empty_lockless(&udp_sk(sock->sk)->reader_queue))
		events |= EPOLLIN;
	return events;
}

bool kgo_poll_ready(struct kgo_file *file, int dir)
{
	struct socket *sock = file->sock;
	__poll_t events;

	if (file->kind == KGO_FILE_DISK || (dir == READ && kgo_has_leftover(file)))
		return true;
	if (!sock)
		events = vfs_poll(file->filp, NULL);
	else if (file->kind == KGO_FILE_UDP && !file->filp)
		events = udp_events(sock);
	else
		events = READ_ONCE(sock->ops)->poll(file->filp, sock, NULL);
	return events & (dir == READ ? READ_EVENTS : WRITE_EVENTS);
}

static __always_inline bool has_news(const struct kgo_file *file, int dir, unsigned int seen)
{
	return unlikely(file->sides[dir].events != seen || kgo_file_closed(file));
}

static __always_inline enum kgo_wait_reason wait_reason(int dir)
{
	return dir == READ ? KGO_WAIT_IO_READ : KGO_WAIT_IO_WRITE;
}

static noinline int wait_slow(struct kgo_file *file, int dir, unsigned int seen, ktime_t deadline)
{
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	if (has_news(file, dir, seen)) {
		spin_unlock_irqrestore(&file->lock, flags);
		/* A stream of events that bring nothing must not outlast the deadline. */
		return kgo_has_passed(deadline) ? -ETIMEDOUT : 0;
	}
	return kgo_wait_on(&file->sides[dir].waiters, &file->lock, flags, NULL, wait_reason(dir),
			   deadline);
}

/* Wait for an event, unless there has been one since the count was @seen. */
int kgo_poll_wait(struct kgo_file *file, int dir, unsigned int seen, ktime_t deadline)
{
	struct kgo_g *g = kgo_current_g();

	if (!g || deadline == KGO_NOW || !kgo_quick_trylock(&file->lock))
		return wait_slow(file, dir, seen, deadline);
	if (has_news(file, dir, seen)) {
		kgo_quick_unlock(&file->lock);
		return wait_slow(file, dir, seen, deadline);
	}
	kgo_g_enqueue_and_unlock(g, &file->sides[dir].waiters, &file->lock, NULL, wait_reason(dir));
	return kgo_g_sleep(g, deadline);
}

/* Events during the attempt do not count: it may have caused them. */
int kgo_poll_pause(struct kgo_file *file, int dir, ktime_t deadline)
{
	ktime_t until = min(deadline, kgo_after(PAUSE_NS));
	int err = kgo_poll_wait(file, dir, READ_ONCE(file->sides[dir].events), until);

	return err == -ETIMEDOUT && until != deadline ? 0 : err;
}

void kgo_poll_wake_next(struct kgo_file *file, int dir)
{
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	wake_first(&file->sides[dir]);
	spin_unlock_irqrestore(&file->lock, flags);
}

/* For a waiter that has others behind it: it must not be suspended while it holds their event. */
int kgo_poll_crowded_safe_point(struct kgo_file *file, int dir)
{
	struct kgo_g *g = kgo_current_g();
	int err;

	if (!g)
		return kgo_safe_point();
	if (test_bit(KGO_G_SUSPENDED, &g->signals)) {
		kgo_poll_wake_next(file, dir);
		return kgo_safe_point();
	}
	g->locks_held++;
	err = kgo_safe_point();
	g->locks_held--;
	return err;
}

static long check_readable(struct kgo_file *file, void *unused)
{
	if (kgo_poll_ready(file, READ))
		return 0;
	return kgo_draining(file) ? -ESHUTDOWN : -EAGAIN;
}

int kgo_wait_readable(struct kgo_file *file, ktime_t deadline)
{
	int err = kgo_poll_retry(kgo_file_get(file), READ, check_readable, NULL, deadline);

	kgo_file_put(file);
	return err;
}
EXPORT_SYMBOL_GPL(kgo_wait_readable);

/* A closed file is ready: the operation fails at once. */
static bool source_ready(struct kgo_file *file, int dir)
{
	bool ready;

	if (!kgo_file_enter(file))
		return true;
	ready = kgo_poll_ready(file, dir);
	__kgo_file_leave(file, false);
	return ready;
}

static void source_watch(struct kgo_file *file, int dir, struct kgo_waiter *waiter)
{
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	kgo_waiter_add(waiter, &file->sides[dir].watchers, &file->lock);
	spin_unlock_irqrestore(&file->lock, flags);
}

static bool readable_ready(void *file)
{
	return kgo_draining(file) || source_ready(file, READ);
}

static void readable_watch(void *file, struct kgo_waiter *waiter)
{
	source_watch(file, READ, waiter);
}

const struct kgo_source kgo_file_readable_source = { readable_ready, readable_watch };
EXPORT_SYMBOL_GPL(kgo_file_readable_source);

static bool writable_ready(void *file)
{
	return source_ready(file, WRITE);
}

static void writable_watch(void *file, struct kgo_waiter *waiter)
{
	source_watch(file, WRITE, waiter);
}

const struct kgo_source kgo_file_writable_source = { writable_ready, writable_watch };
EXPORT_SYMBOL_GPL(kgo_file_writable_source);
