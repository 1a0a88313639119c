// SPDX-License-Identifier: GPL-2.0
/*
 * Programs that the verifier accepts, for admission to judge; none is ever run.
 * allow_X is admitted. deny_X is refused with "X" in the reason, and deny_X__Y with "Y".
 */
#include <kgo/bpf.h>

char LICENSE[] SEC("license") = "GPL";

#define PROGRAM(name, ...)				\
	SEC("syscall") int name(struct kgo_bpf_args *args)	\
	{						\
		__VA_ARGS__;				\
		return 0;				\
	}

#define ALLOW(helper, ...)	PROGRAM(allow_##helper, sink = (long)bpf_##helper(__VA_ARGS__))
#define DENY(helper, ...)	PROGRAM(deny_##helper, sink = (long)bpf_##helper(__VA_ARGS__))

#define MAP(name, kind, key_type, value_type, entries, flags)	\
	struct {						\
		__uint(type, kind);				\
		__type(key, key_type);				\
		__type(value, value_type);			\
		__uint(max_entries, entries);			\
		__uint(map_flags, flags);			\
	} name SEC(".maps")

#define KEYLESS_MAP(name, kind, size, entries)			\
	struct {						\
		__uint(type, kind);				\
		__uint(value_size, size);			\
		__uint(max_entries, entries);			\
	} name SEC(".maps")

#define MAP_OF_MAPS(name, kind)					\
	struct {						\
		__uint(type, kind);				\
		__type(key, int);				\
		__uint(max_entries, 1);				\
		__array(values, typeof(array));			\
	} name SEC(".maps")

/* Newer than the headers that this is built with. */
#define MAP_TYPE_CGRP_STORAGE	32
#define cgrp_storage_get	((void *(*)(void *, void *, void *, __u64))210)
#define cgrp_storage_delete	((long (*)(void *, void *))211)

struct task_struct {
	int pid;
} __attribute__((preserve_access_index));

struct bpf_wq {
	__u64 opaque[2];
} __attribute__((aligned(8)));

struct bpf_iter_num {
	__u64 opaque;
};

struct locked { struct bpf_spin_lock lock; };
struct timed { struct bpf_timer timer; };
struct queued { struct bpf_wq work; };
struct pointing { struct cgroup __attribute__((btf_type_tag("kptr"))) *group; };

MAP(array, BPF_MAP_TYPE_ARRAY, int, long, 2, 0);
MAP(hash, BPF_MAP_TYPE_HASH, int, long, 1, 0);
MAP(lru_hash, BPF_MAP_TYPE_LRU_HASH, int, long, 64, 0);
MAP(locks, BPF_MAP_TYPE_ARRAY, int, struct locked, 1, 0);
KEYLESS_MAP(queue, BPF_MAP_TYPE_QUEUE, 8, 1);
KEYLESS_MAP(stack, BPF_MAP_TYPE_STACK, 8, 1);
KEYLESS_MAP(ringbuf, BPF_MAP_TYPE_RINGBUF, 0, 4096);

MAP(on_demand, BPF_MAP_TYPE_HASH, int, long, 1, BPF_F_NO_PREALLOC);
MAP(m1, BPF_MAP_TYPE_PERCPU_ARRAY, int, long, 1, 0);
MAP(m2, BPF_MAP_TYPE_PERCPU_HASH, int, long, 1, 0);
MAP(m3, BPF_MAP_TYPE_LRU_PERCPU_HASH, int, long, 64, 0);
MAP_OF_MAPS(m4, BPF_MAP_TYPE_ARRAY_OF_MAPS);
MAP_OF_MAPS(m5, BPF_MAP_TYPE_HASH_OF_MAPS);
MAP(m6, BPF_MAP_TYPE_TASK_STORAGE, int, long, 0, BPF_F_NO_PREALLOC);
MAP(m7, BPF_MAP_TYPE_SK_STORAGE, int, long, 0, BPF_F_NO_PREALLOC);
MAP(m8, BPF_MAP_TYPE_INODE_STORAGE, int, long, 0, BPF_F_NO_PREALLOC);
MAP(m9, MAP_TYPE_CGRP_STORAGE, int, long, 0, BPF_F_NO_PREALLOC);
KEYLESS_MAP(m10, BPF_MAP_TYPE_USER_RINGBUF, 0, 4096);
MAP(m11, BPF_MAP_TYPE_ARRAY, int, struct timed, 1, 0);
MAP(m12, BPF_MAP_TYPE_ARRAY, int, struct queued, 1, 0);
MAP(m13, BPF_MAP_TYPE_ARRAY, int, struct pointing, 1, 0);

static volatile long sink;
static char data[64];
static __u64 words[4];
static int zero;
static struct btf_ptr btf_ptr;
static struct bpf_pidns_info pidns;

#define USE(map) ({ asm volatile("" :: "r" (&(map))); })

PROGRAM(allow_nothing)
PROGRAM(allow_maps, USE(array), USE(hash), USE(lru_hash), USE(queue), USE(stack), USE(ringbuf))
PROGRAM(allow_atomics, sink = __sync_val_compare_and_swap(words, 0, __sync_fetch_and_or(words, 1)))
PROGRAM(allow_division, sink = args->arg / args->arg2 + args->arg % args->arg2)

PROGRAM(allow_map_lookup_elem, sink = !bpf_map_lookup_elem(&array, &zero),
	sink = !bpf_map_lookup_elem(&hash, &zero), sink = !bpf_map_lookup_elem(&lru_hash, &zero))
/* With a choice of maps, the verifier leaves the helper itself in place. */
ALLOW(map_update_elem, args->arg ? (void *)&hash : &array, &zero, words, 0)
ALLOW(map_delete_elem, &lru_hash, &zero)
ALLOW(map_push_elem, &queue, words, 0)
ALLOW(map_pop_elem, &stack, words)
ALLOW(map_peek_elem, &queue, words)
ALLOW(ringbuf_output, &ringbuf, data, 8, 0)
ALLOW(ringbuf_query, &ringbuf, 0)
ALLOW(ktime_get_ns)
ALLOW(ktime_get_boot_ns)
ALLOW(ktime_get_tai_ns)
ALLOW(jiffies64)
ALLOW(get_prandom_u32)
ALLOW(strncmp, data, 8, "text")
ALLOW(strtol, data, 8, 0, (long *)words)
ALLOW(strtoul, data, 8, 0, (unsigned long *)words)

static __always_inline void use_ringbuf(bool submit)
{
	void *record = bpf_ringbuf_reserve(&ringbuf, 8, 0);

	if (record && submit)
		bpf_ringbuf_submit(record, 0);
	else if (record)
		bpf_ringbuf_discard(record, 0);
}

static __always_inline void use_lock(void)
{
	struct locked *value = bpf_map_lookup_elem(&locks, &zero);

	if (value) {
		bpf_spin_lock(&value->lock);
		bpf_spin_unlock(&value->lock);
	}
}

PROGRAM(allow_ringbuf_reserve, use_ringbuf(args->arg))
PROGRAM(allow_ringbuf_submit, use_ringbuf(true))
PROGRAM(allow_ringbuf_discard, use_ringbuf(false))
PROGRAM(allow_spin_lock, use_lock())
PROGRAM(allow_spin_unlock, use_lock())

/* Maps */
PROGRAM(deny_on_demand, USE(on_demand))
PROGRAM(deny_percpu_array, USE(m1))
PROGRAM(deny_percpu_hash, USE(m2))
PROGRAM(deny_lru_percpu_hash, USE(m3))
PROGRAM(deny_array_of_maps, USE(m4))
PROGRAM(deny_hash_of_maps, USE(m5))
PROGRAM(deny_task_storage, USE(m6))
PROGRAM(deny_sk_storage, USE(m7))
PROGRAM(deny_inode_storage, USE(m8))
PROGRAM(deny_cgrp_storage, USE(m9))
PROGRAM(deny_user_ringbuf, USE(m10))
PROGRAM(deny_bpf_timer, USE(m11))
PROGRAM(deny_bpf_wq, USE(m12))
PROGRAM(deny_kptr, USE(m13))

/* Functions follow their caller, so the helper under test is the first to be refused. */
static __noinline struct task_struct *task(void)
{
	return bpf_get_current_task_btf();
}

static __noinline long make_dynptr(struct bpf_dynptr *dynptr)
{
	return bpf_dynptr_from_mem(data, 8, 0, dynptr);
}

static __noinline long reserve_dynptr(struct bpf_dynptr *dynptr)
{
	return bpf_ringbuf_reserve_dynptr(&ringbuf, 8, 0, dynptr);
}

static long callback(void)
{
	return 0;
}

/* Helpers that would act on the thread */
DENY(sys_bpf, 0, data, 8)
DENY(sys_close, 0)
DENY(send_signal, 0)
DENY(send_signal_thread, 0)
DENY(get_current_pid_tgid)
DENY(get_ns_current_pid_tgid, 0, 0, &pidns, sizeof(pidns))
DENY(get_current_uid_gid)
DENY(get_current_comm, data, 16)
DENY(get_current_task)
DENY(get_current_task_btf)
DENY(get_current_cgroup_id)
DENY(get_current_ancestor_cgroup_id, 0)
DENY(probe_read_user, data, 8, NULL)
DENY(probe_read_user_str, data, 8, NULL)
DENY(probe_write_user, NULL, data, 8)
DENY(copy_from_user, data, 8, NULL)
DENY(copy_from_user_task, data, 8, NULL, task(), 0)
DENY(get_task_stack, task(), data, 8, 0)
DENY(task_pt_regs, task())

/* Those that read the kernel */
DENY(probe_read, data, 8, NULL)
PROGRAM(deny_probe_read_str__probe_read_compat_str, bpf_probe_read_str(data, 8, NULL))
DENY(probe_read_kernel, data, 8, NULL)
DENY(probe_read_kernel_str, data, 8, NULL)
DENY(kallsyms_lookup_name, data, 8, 0, words)
DENY(btf_find_by_name_kind, data, 8, 0, 0)
DENY(trace_printk, "", 1)
DENY(trace_vprintk, "", 1, NULL, 0)
DENY(snprintf, data, 8, "", NULL, 0)
DENY(snprintf_btf, data, 8, &btf_ptr, sizeof(btf_ptr), 0)
DENY(get_branch_snapshot, data, 24, 0)
DENY(get_stack, args, data, 8, 0)

/* Those for one CPU */
DENY(get_smp_processor_id)
DENY(get_numa_node_id)
PROGRAM(deny_map_lookup_percpu_elem__percpu_hash, bpf_map_lookup_percpu_elem(&m2, &zero, 0))

/* Those with callbacks */
DENY(loop, 1, callback, NULL, args->arg)
PROGRAM(deny_inlined__bpf_loop, bpf_loop(1, callback, NULL, 0))
DENY(for_each_map_elem, &hash, callback, NULL, 0)
DENY(find_vma, task(), 0, callback, NULL, 0)
PROGRAM(deny_user_ringbuf_drain__user_ringbuf, bpf_user_ringbuf_drain(&m10, callback, NULL, 0))

/* Those that need a map that is refused first */
#define WITH_VALUE(name, map, call)						\
	PROGRAM(name, typeof((map).value) value = bpf_map_lookup_elem(&(map), &zero);	\
		if (value)							\
			call)

WITH_VALUE(deny_timer_init__bpf_timer, m11, bpf_timer_init(&value->timer, &m11, 0))
WITH_VALUE(deny_timer_set_callback__bpf_timer, m11, bpf_timer_set_callback(&value->timer, callback))
WITH_VALUE(deny_timer_start__bpf_timer, m11, bpf_timer_start(&value->timer, 0, 0))
WITH_VALUE(deny_timer_cancel__bpf_timer, m11, bpf_timer_cancel(&value->timer))
PROGRAM(deny_task_storage_get__task_storage, bpf_task_storage_get(&m6, task(), NULL, 0))
PROGRAM(deny_task_storage_delete__task_storage, bpf_task_storage_delete(&m6, task()))
PROGRAM(deny_cgrp_storage_get__cgrp_storage, cgrp_storage_get(&m9, NULL, NULL, 0))
PROGRAM(deny_cgrp_storage_delete__cgrp_storage, cgrp_storage_delete(&m9, NULL))

/* Dynamic pointers */
#define WITH_DYNPTR(helper, make, ...) \
	PROGRAM(deny_##helper, struct bpf_dynptr p; make(&p); bpf_##helper(__VA_ARGS__))

PROGRAM(deny_dynptr_from_mem, struct bpf_dynptr p; make_dynptr(&p))
WITH_DYNPTR(dynptr_read, make_dynptr, data, 8, &p, 0, 0)
WITH_DYNPTR(dynptr_write, make_dynptr, &p, 0, data, 8, 0)
WITH_DYNPTR(dynptr_data, make_dynptr, &p, 0, 8)
WITH_DYNPTR(ringbuf_submit_dynptr, reserve_dynptr, &p, 0)
WITH_DYNPTR(ringbuf_discard_dynptr, reserve_dynptr, &p, 0)
PROGRAM(deny_ringbuf_reserve_dynptr, struct bpf_dynptr p;
	bpf_ringbuf_reserve_dynptr(&ringbuf, 8, 0, &p); bpf_ringbuf_discard_dynptr(&p, 0))

/* The kernel's own kfuncs */
void bpf_rcu_read_lock(void) __ksym;
void bpf_rcu_read_unlock(void) __ksym;
void bpf_preempt_disable(void) __ksym;
void bpf_preempt_enable(void) __ksym;
int bpf_iter_num_new(struct bpf_iter_num *it, int start, int end) __ksym;
void bpf_iter_num_destroy(struct bpf_iter_num *it) __ksym;
struct task_struct *bpf_task_from_pid(int pid) __ksym;
void bpf_task_release(struct task_struct *task) __ksym;
void bpf_cgroup_release(struct cgroup *group) __ksym;
void *bpf_rdonly_cast(const void *object, __u32 btf_id) __ksym;

static __always_inline void release(struct task_struct *task)
{
	if (task)
		bpf_task_release(task);
}

static __always_inline void drop(struct cgroup *group)
{
	if (group)
		bpf_cgroup_release(group);
}

static __always_inline struct task_struct *as_task(__u64 address)
{
	return bpf_rdonly_cast((void *)address, __builtin_btf_type_id(*(struct task_struct *)0, 1));
}

PROGRAM(deny_rcu_read_lock, bpf_rcu_read_lock(), bpf_rcu_read_unlock())
PROGRAM(deny_preempt_disable, bpf_preempt_disable(), bpf_preempt_enable())
PROGRAM(deny_iter_num_new, struct bpf_iter_num it; bpf_iter_num_new(&it, 0, 1);
	bpf_iter_num_destroy(&it))
PROGRAM(deny_task_from_pid, release(bpf_task_from_pid(1)))
PROGRAM(deny_rdonly_cast__pointer, sink = as_task(args->arg)->pid)
WITH_VALUE(deny_kptr_xchg__kptr, m13, drop(bpf_kptr_xchg(&value->group, NULL)))

/* The rest */
__noinline int shared(long n)
{
	return n + 1;
}

struct huge { char bytes[4 << 20]; };
MAP(huge_array, BPF_MAP_TYPE_ARRAY, int, struct huge, 1, 0);

static __always_inline void copy_huge_values(int times)
{
	int key = 0;
	const struct huge *value = bpf_map_lookup_elem(&huge_array, &key);

	for (int i = 0; value && i < times; i++)
		bpf_map_update_elem(&huge_array, &key, value, 0);
}

MAP(other_huge_array, BPF_MAP_TYPE_ARRAY, int, struct huge, 1, 0);

static __noinline long copy_in(void *map, const struct huge *value)
{
	return bpf_map_update_elem(map, &(int){ 0 }, value, 0);
}

static __always_inline void copy_in_either_map(void)
{
	const struct huge *value = bpf_map_lookup_elem(&huge_array, &(int){ 0 });

	for (int i = 0; value && i < 150; i++)
		sink = copy_in(&huge_array, value) + copy_in(&other_huge_array, value);
}

const volatile bool never;

static __noinline int unshared(long n)
{
	return n + sink;
}

PROGRAM(allow_one_large_copy, copy_huge_values(1))
PROGRAM(deny_many_copies__large, copy_huge_values(300))
PROGRAM(deny_many_copies_in_two_maps__large, copy_in_either_map())
PROGRAM(deny_global, sink = shared(args->arg))
PROGRAM(deny_after_dead_code__global, sink = never ? unshared(args->arg) : 0; sink = shared(sink))
PROGRAM(deny_before_dead_code__global, sink = shared(sink); sink = never ? unshared(args->arg) : 0)
PROGRAM(deny_may_goto, asm volatile(".byte 0xe5, 0, 1, 0, 0, 0, 0, 0; r0 = 1" ::: "r0"))
PROGRAM(deny_context, sink = args[1].arg)
