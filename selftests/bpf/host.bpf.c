// SPDX-License-Identifier: GPL-2.0
/* The goroutines that bpf_test.c works with. */
#include <kgo/bpf.h>

char LICENSE[] SEC("license") = "GPL";

const volatile unsigned int version SEC(".rodata.version");
long started;

struct locked {
	struct bpf_spin_lock lock;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, int);
	__type(value, struct locked);
} locks SEC(".maps");

KGO_FUNC(add, args)
{
	struct locked *locked = bpf_map_lookup_elem(&locks, &(int){ 0 });

	if (!locked)
		return -ENOENT;
	/* These helpers take privilege to load, and must not take it to register. */
	bpf_spin_lock(&locked->lock);
	started++;
	bpf_spin_unlock(&locked->lock);
	args->value = args->arg - args->handle;
	return args->arg + args->handle;
}

KGO_FUNC(keep_yielding, args)
{
	kgo_loop
		kgo_yield();
	return 0;
}

KGO_FUNC(write_when_told, args)
{
	long word;

	kgo_spawn(KGO_GROUP_SELF, keep_yielding);
	kgo_loop {
		if (kgo_chan_recv(args->handle, &word, KGO_FOREVER))
			break;
		kgo_post(kgo_pwrite(args->arg, &word, 1, 0, KGO_FOREVER), 0, KGO_FOREVER);
	}
	return 0;
}

KGO_FUNC(refused, args)
{
	return bpf_get_current_pid_tgid();
}

/* kgo_exports.ko has a function of this name. */
KGO_FUNC(test_add, args)
{
	return 7;
}

KGO_FUNC(spin, args)
{
	__sync_fetch_and_add(&started, 1);
	kgo_loop
		kgo_for(i, 1000)
			bpf_get_prandom_u32();
	return kgo_check();
}

KGO_FUNC(park, args)
{
	return kgo_park(args->deadline) ?: version;
}

KGO_FUNC(report_version, args)
{
	return kgo_post(version, 0, KGO_FOREVER);
}

KGO_FUNC(spawn_on_demand, args)
{
	kgo_loop
		if (kgo_park(KGO_FOREVER) ?: kgo_spawn(KGO_GROUP_SELF, report_version))
			break;
	return 0;
}

KGO_FUNC(count_out_loud, args)
{
	kgo_for(i, args->arg)
		if (kgo_post(i, -i, KGO_FOREVER))
			return -EIO;
	return 0;
}

KGO_FUNC(take, args)
{
	long n = 0;

	return kgo_chan_recv(args->handle, &n, args->deadline) ?: n;
}

KGO_FUNC(say, args)
{
	struct { char data[1000]; } *text = kgo_local(typeof(*text));

	if (!text)
		return -ENOMEM;
	kgo_for(i, sizeof(text->data))
		text->data[i] = 'x';
	return kgo_log("hello %d", args->arg) ?: kgo_log("<%s>", kgo_str_of(text, sizeof(*text)));
}

/* Echoes lines, but hands over at each that starts with "!", and then says how that went. */
KGO_FUNC(lines, args)
{
	kgo_buf buf = kgo_buf_create(args->conn, 64);

	kgo_loop {
		kgo_str line = kgo_buf_read_line(buf);

		if (line < 0)
			break;
		if (kgo_at(line, 0) == '!')
			kgo_buf_printf(buf, "%d\n", kgo_hand_over(buf, kgo_skip(line, 1),
								  kgo_after(args->arg ?: ~0ULL)));
		else
			kgo_buf_printf(buf, "%s\n", line);
	}
	return 0;
}

KGO_FUNC(select_second, args)
{
	long elem = 0;

	return kgo_select(NULL, KGO_NOW, kgo_case_recv(0, &elem), kgo_case_send(args->arg, elem));
}

KGO_FUNC(http, args)
{
	kgo_buf buf = kgo_buf_create(args->conn, 1024);

	kgo_loop {
		kgo_str line = kgo_buf_read_line(buf);

		if (line < 0)
			break;
		if (!kgo_len(line))
			kgo_buf_printf(buf, "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n%d",
				       version % 10);
	}
	return 0;
}

#define REFUSED(call)				\
do {						\
	if ((call) != -EPERM)			\
		return __LINE__;		\
} while (0)

/* For BPF_PROG_TEST_RUN. Returns 0, or the line of a kfunc that did not refuse. */
SEC("syscall") int outside(struct kgo_bpf_args *args)
{
	struct kgo_address address = {};
	kgo_handle handle = args->handle;
	char data[8] = {};
	long n = 0;

	kgo_loop
		return __LINE__;
	if (kgo_local(long) || kgo_bpf_equal(0, 0, 0, 0, false) || kgo_bpf_word(1))
		return __LINE__;

	REFUSED(kgo_spawn(KGO_GROUP_SELF, add));
	REFUSED(kgo_spawn_wait(KGO_GROUP_ROOT, KGO_FOREVER, add));
	REFUSED(kgo_check());
	REFUSED(kgo_yield());
	REFUSED(kgo_sleep(KGO_FOREVER));
	REFUSED(kgo_park(KGO_FOREVER));
	REFUSED(kgo_timer_start(handle, 0, 0));
	REFUSED(kgo_timer_stop(handle));
	REFUSED(kgo_group_cancel(handle));
	REFUSED(kgo_group_cancelled(handle));
	REFUSED(kgo_group_wait(handle, KGO_FOREVER));
	REFUSED(kgo_self());
	REFUSED(kgo_cancel(handle));
	REFUSED(kgo_post(0, 0, KGO_FOREVER));
	REFUSED(kgo_close(handle));
	REFUSED(kgo_chan_send(handle, n, KGO_FOREVER));
	REFUSED(kgo_chan_recv(handle, &n, KGO_FOREVER));
	REFUSED(kgo_chan_try_recv(handle, &n));
	REFUSED(kgo_bpf_select_add(KGO_ON_RECV, handle, &n, sizeof(n)));
	REFUSED(kgo_select(NULL, KGO_FOREVER, kgo_case_recv(handle, &n)));
	REFUSED(kgo_bpf_select_take(&n, sizeof(n)));
	REFUSED(kgo_mutex_make());
	REFUSED(kgo_mutex_lock(handle, KGO_FOREVER));
	REFUSED(kgo_mutex_unlock(handle));
	REFUSED(kgo_sem_release(handle, 1));
	REFUSED(kgo_read(handle, data, 1, KGO_FOREVER));
	REFUSED(kgo_write(handle, data, 1, KGO_FOREVER));
	REFUSED(kgo_write_str(handle, "x", KGO_FOREVER));
	REFUSED(kgo_pread(handle, data, 1, 0, KGO_FOREVER));
	REFUSED(kgo_dial(SOCK_STREAM, "@kgo-selftest", KGO_FOREVER));
	REFUSED(kgo_peer_addr(handle, &address));
	REFUSED(kgo_wait_readable(handle, KGO_FOREVER));
	REFUSED(kgo_bpf_draining(handle));
	REFUSED(kgo_buf_create(handle, 8));
	REFUSED(kgo_buf_destroy(1));
	REFUSED(kgo_buf_set_deadline(1, 0));
	REFUSED(kgo_buf_wait_readable(1));
	REFUSED(kgo_buf_read_line(1));
	REFUSED(kgo_buf_peek(1, 1));
	REFUSED(kgo_buf_skip(1, 1));
	REFUSED(kgo_buf_read(1, data, 1));
	REFUSED(kgo_buf_write(1, data, 1));
	REFUSED(kgo_buf_write_str(1, "x"));
	REFUSED(kgo_buf_printf(1, "x"));
	REFUSED(kgo_buf_flush(1));
	REFUSED(kgo_hand_over(1, "x", KGO_FOREVER));
	REFUSED(kgo_str_of(data, 1));
	REFUSED(kgo_memcpy(data, data, 1));
	REFUSED(kgo_str_copy(data, "x"));
	REFUSED(kgo_at("x", 0));
	REFUSED(kgo_index_byte("x", 'x'));
	REFUSED(kgo_span("x", "x"));
	REFUSED(kgo_parse_int("1", 10, &n));
	REFUSED(kgo_format(data, "x"));
	REFUSED(kgo_log("x"));
	return 0;
}
