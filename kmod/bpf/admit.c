// SPDX-License-Identifier: GPL-2.0
/*
 * Admission. The verifier proves a program safe provided that it runs to its end
 * on one thread, in one RCU section. A goroutine parks, so it may use only what
 * stays safe without that: the allow-lists here, which Documentation/bpf.rst
 * publishes.
 *
 * They are applied to the instructions as the verifier left them, since those are
 * what runs. A kfunc filter would see helpers by number, but only in programs that
 * call a kfunc, and it has no way to say why it refused one.
 */
#include <linux/bpf.h>
#include <linux/bpf_verifier.h>
#include <linux/filter.h>
#include <linux/kallsyms.h>
#include <linux/kgo_bpf.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "bpf/admit.h"

#define COPY_MAX	SZ_1G	/* bytes that helpers may copy between two safe points */
#define INSNS_PER_CALL	3	/* at least, with its arguments */
#define COPYING_HELPERS	4	/* at the start of allowed_helpers */

static const enum bpf_func_id allowed_helpers[] = {
	BPF_FUNC_map_update_elem,	BPF_FUNC_map_push_elem,		BPF_FUNC_map_pop_elem,
	BPF_FUNC_map_peek_elem,		BPF_FUNC_map_lookup_elem,	BPF_FUNC_map_delete_elem,
	BPF_FUNC_ringbuf_reserve,	BPF_FUNC_ringbuf_submit,	BPF_FUNC_ringbuf_discard,
	BPF_FUNC_ringbuf_output,	BPF_FUNC_ringbuf_query,
	BPF_FUNC_spin_lock,		BPF_FUNC_spin_unlock,
	BPF_FUNC_ktime_get_ns,		BPF_FUNC_ktime_get_boot_ns,	BPF_FUNC_ktime_get_tai_ns,
	BPF_FUNC_jiffies64,		BPF_FUNC_get_prandom_u32,
	BPF_FUNC_strncmp,		BPF_FUNC_strtol,		BPF_FUNC_strtoul,
};

static const void *helper_addresses[ARRAY_SIZE(allowed_helpers)] __ro_after_init;

static const char endless[] = "cancellation could not end it; use kgo_for() or kgo_loop";
static const char holds_lock[] = "it holds a lock while the goroutine might park";
static const char acts_as_thread[] = "it would act on whichever thread runs the goroutine";
static const char reads_kernel[] = "it reaches kernel memory outside the runtime";
static const char use_after_park[] = "what it points to can be freed while the goroutine is parked";
static const char changes_cpu[] = "a goroutine changes CPU when it parks";
static const char runs_outside[] = "its callback would run outside the goroutine";
static const char unlisted[] = "it is not on the allow-list";

/* Only for the message: the first of these that is part of a refused function's name. */
static const struct {
	const char *part;
	const char *why;
} reasons[] = {
	{ "printk",		"its %s reaches any kernel memory; use kgo_log()" },
	{ "snprintf",		"its %s reaches any kernel memory; use kgo_format()" },
	{ "for_each",		holds_lock },
	{ "find_vma",		holds_lock },
	{ "rcu_read",		holds_lock },
	{ "preempt",		holds_lock },
	{ "bpf_loop",		endless },
	{ "bpf_iter",		endless },
	{ "timer",		runs_outside },
	{ "bpf_wq",		runs_outside },
	{ "_user",		acts_as_thread },
	{ "bpf_sys_",		acts_as_thread },
	{ "signal",		acts_as_thread },
	{ "current",		acts_as_thread },
	{ "probe_read",		reads_kernel },
	{ "kallsyms",		reads_kernel },
	{ "task",		use_after_park },
	{ "storage",		use_after_park },
	{ "cpu",		changes_cpu },
	{ "processor",		changes_cpu },
	{ "numa",		changes_cpu },
};

/* The other types that a sleepable program can load with. */
static const struct {
	const char *name;
	const char *why;
} refused_maps[] = {
	[BPF_MAP_TYPE_PERCPU_ARRAY]	= { "percpu_array",	changes_cpu },
	[BPF_MAP_TYPE_PERCPU_HASH]	= { "percpu_hash",	changes_cpu },
	[BPF_MAP_TYPE_LRU_PERCPU_HASH]	= { "lru_percpu_hash",	changes_cpu },
	[BPF_MAP_TYPE_ARRAY_OF_MAPS]	= { "array_of_maps",	use_after_park },
	[BPF_MAP_TYPE_HASH_OF_MAPS]	= { "hash_of_maps",	use_after_park },
	[BPF_MAP_TYPE_INODE_STORAGE]	= { "inode_storage",	use_after_park },
	[BPF_MAP_TYPE_SK_STORAGE]	= { "sk_storage",	use_after_park },
	[BPF_MAP_TYPE_TASK_STORAGE]	= { "task_storage",	use_after_park },
	[BPF_MAP_TYPE_CGRP_STORAGE]	= { "cgrp_storage",	use_after_park },
	[BPF_MAP_TYPE_USER_RINGBUF]	= { "user_ringbuf",	holds_lock },
	[BPF_MAP_TYPE_ARENA]		= { "arena",		unlisted },
};

static __printf(3, 4) int refuse(struct kgo_bpf_verdict *verdict, const char *why,
				 const char *what, ...)
{
	struct va_format subject = { .fmt = what };
	va_list args;

	va_start(args, what);
	subject.va = &args;
	snprintf(verdict->why, KGO_WHY_MAX, "%pV is not allowed: %s", &subject, why);
	va_end(args);
	return -EACCES;
}

/*
 * The allowed maps free no element before the map itself, which the program keeps
 * alive. After a park, a pointer into a hash may be to another key's value.
 */
static int admit_map(const struct bpf_map *map, struct kgo_bpf_verdict *verdict)
{
	u32 type = map->map_type, fields;

	switch (type) {
	case BPF_MAP_TYPE_HASH:
		if (map->map_flags & BPF_F_NO_PREALLOC)
			return refuse(verdict, use_after_park, "map %s, with BPF_F_NO_PREALLOC,",
				      map->name);
		break;
	case BPF_MAP_TYPE_LRU_HASH:
	case BPF_MAP_TYPE_ARRAY:
	case BPF_MAP_TYPE_QUEUE:
	case BPF_MAP_TYPE_STACK:
	case BPF_MAP_TYPE_RINGBUF:
		break;
	default:
		if (type < ARRAY_SIZE(refused_maps) && refused_maps[type].name)
			return refuse(verdict, refused_maps[type].why, "map %s, of type %s,",
				      map->name, refused_maps[type].name);
		return refuse(verdict, unlisted, "map %s, of type %u,", map->name, type);
	}

	fields = IS_ERR_OR_NULL(map->record) ? 0 : map->record->field_mask & ~BPF_SPIN_LOCK;
	if (fields)
		return refuse(verdict, fields & (BPF_TIMER | BPF_WORKQUEUE) ? runs_outside :
			      use_after_park, "map %s, with a %s field,", map->name,
			      btf_field_type_name(BIT(__ffs(fields))));
	return 0;
}

static const void *callee_of(const struct bpf_insn *insn)
{
	return (const void *)__bpf_call_base + insn->imm;
}

/* The verifier replaces a map helper with the map's own function, or inlines it. */
static bool is_map_helper(struct bpf_map *map, const void *callee)
{
	const struct bpf_map_ops *ops = map->ops;
	struct bpf_insn lookup[INSN_BUF_SIZE];
	int len = ops->map_gen_lookup ? ops->map_gen_lookup(map, lookup) : 0;

	for (int i = 0; i < len; i++)
		if (lookup[i].code == (BPF_JMP | BPF_CALL) && callee_of(&lookup[i]) == callee)
			return true;
	return callee == ops->map_lookup_elem || callee == ops->map_update_elem ||
	       callee == ops->map_delete_elem || callee == ops->map_push_elem ||
	       callee == ops->map_pop_elem || callee == ops->map_peek_elem;
}

static bool is_allowed_helper(const struct bpf_prog *prog, const void *callee)
{
	for (size_t i = 0; i < ARRAY_SIZE(helper_addresses); i++)
		if (callee == helper_addresses[i])
			return true;
	for (u32 i = 0; i < prog->aux->used_map_cnt; i++)
		if (is_map_helper(prog->aux->used_maps[i], callee))
			return true;
	return false;
}

static noinline int refuse_call(struct kgo_bpf_verdict *verdict, const char *kind,
				const void *callee)
{
	char name[KSYM_NAME_LEN];
	const char *why = unlisted;

	snprintf(name, sizeof(name), "%ps", callee);
	/* For these the verifier has put in what the helper would call. */
	if (str_has_prefix(name, "bpf_for_each_"))
		strscpy(name, "bpf_for_each_map_elem", sizeof(name));
	if (strstr(name, "_snapshot_") || !strcmp(name, "__static_call_return0"))
		strscpy(name, "bpf_get_branch_snapshot", sizeof(name));
	for (size_t i = 0; i < ARRAY_SIZE(reasons) && why == unlisted; i++)
		if (strstr(name, reasons[i].part))
			why = reasons[i].why;
	return refuse(verdict, why, "%s %s", kind, name);
}

/* A call that arm64's JIT expands in place keeps the helper's number instead of an address. */
static int admit_numbered_call(const struct bpf_insn *insn, struct kgo_bpf_verdict *verdict)
{
	switch (insn->imm) {
	case BPF_FUNC_get_smp_processor_id:
		return refuse(verdict, changes_cpu, "helper bpf_get_smp_processor_id");
	case BPF_FUNC_get_current_task:
		return refuse(verdict, acts_as_thread, "helper bpf_get_current_task");
	case BPF_FUNC_get_current_task_btf:
		return refuse(verdict, acts_as_thread, "helper bpf_get_current_task_btf");
	default:
		return 0;
	}
}

static int admit_call(const struct bpf_prog *prog, const struct bpf_insn *insn,
		      struct kgo_bpf_verdict *verdict)
{
	const void *callee = callee_of(insn);

	if (insn->code != (BPF_JMP | BPF_CALL) || insn->src_reg == BPF_PSEUDO_CALL)
		return 0;
	if (insn->src_reg == BPF_PSEUDO_KFUNC_CALL)
		return within_module_core((unsigned long)callee, THIS_MODULE) ? 0 :
		       refuse_call(verdict, "kfunc", callee);
	verdict->calls_helpers = true;
	if (is_allowed_helper(prog, callee))
		return 0;
	return admit_numbered_call(insn, verdict) ?: refuse_call(verdict, "helper", callee);
}

/* What the verifier expands in place, so that no call is left to judge. */
static int admit_insn(const struct bpf_insn *insn, struct kgo_bpf_verdict *verdict)
{
	u8 mode = BPF_MODE(insn->code);

	if (bpf_pseudo_func(insn))
		return refuse(verdict, endless, "helper bpf_loop, or any callback,");
	if (insn_is_mov_percpu_addr(insn))
		return refuse(verdict, changes_cpu,
			      "helper bpf_get_smp_processor_id, or any per-CPU data,");

	switch (BPF_CLASS(insn->code)) {
	case BPF_LDX:
		/* Programs cannot name this register. It holds may_goto's counter. */
		if (insn->dst_reg == BPF_REG_AX)
			return refuse(verdict, endless, "may_goto");
		if (mode != BPF_MEM && mode != BPF_MEMSX)
			return refuse(verdict, reads_kernel, "following a kernel pointer");
		break;
	case BPF_JMP:
		if (BPF_OP(insn->code) == BPF_TAIL_CALL)
			return refuse(verdict, unlisted, "helper bpf_tail_call");
		break;
	}
	return 0;
}

/*
 * Between two rounds of kgo's iterator, a program can run no more instructions than
 * the verifier walked. That fails for a global function, which is walked only once
 * however often it is called: a few nested ones can loop for years.
 */
static int admit_functions(const struct bpf_prog *prog, struct kgo_bpf_verdict *verdict)
{
	const struct bpf_prog_aux *aux = prog->aux;

	/* Not func_info_aux, which the verifier does not update when it removes a dead function. */
	for (u32 i = 1; aux->func_info && i < aux->func_info_cnt; i++)
		if (btf_func_linkage(btf_type_by_id(aux->btf, aux->func_info[i].type_id)) !=
		    BTF_FUNC_STATIC)
			return refuse(verdict, "nothing bounds the time in it; make it static",
				      "global function %s",
				      i < aux->func_cnt ? aux->func[i]->aux->ksym.name : "");
	return 0;
}

/* A call that may be for either of two maps goes to the helper, and not to the map's function. */
static bool is_copying_helper(const struct bpf_map_ops *ops, const void *callee)
{
	for (size_t i = 0; i < COPYING_HELPERS; i++)
		if (callee == helper_addresses[i])
			return true;
	return callee == ops->map_update_elem || callee == ops->map_push_elem ||
	       callee == ops->map_pop_elem || callee == ops->map_peek_elem;
}

/* Whether the program may have a helper copy values of @map. */
static bool copies_values(const struct bpf_prog *prog, const struct bpf_map *map)
{
	/* Blinding hides which maps it names. */
	bool named = prog->blinded, copies = false;

	for (const struct bpf_insn *insn = prog->insnsi; insn < prog->insnsi + prog->len; insn++) {
		if (insn->code == (BPF_LD | BPF_IMM | BPF_DW))
			named |= ((u64)insn[1].imm << 32 | (u32)insn->imm) == (unsigned long)map;
		else if (insn->code == (BPF_JMP | BPF_CALL))
			copies |= is_copying_helper(map->ops, callee_of(insn));
	}
	return named && copies;
}

/* To the verifier a helper is one instruction, however much it copies. */
static int admit_copies(const struct bpf_prog *prog, const struct bpf_map *map,
			struct kgo_bpf_verdict *verdict)
{
	u64 most_calls = prog->aux->verified_insns / INSNS_PER_CALL;

	if (most_calls * map->value_size <= COPY_MAX || !copies_values(prog, map))
		return 0;
	return refuse(verdict, "it could hold a CPU; write through bpf_map_lookup_elem()",
		      "copying the large values of map %s, in a program this long,", map->name);
}

static int admit_code(const struct bpf_prog *prog, struct kgo_bpf_verdict *verdict)
{
	int err = 0;

	/* Maps come first, since their functions are allowed, and a callback after its helper. */
	for (u32 i = 0; !err && i < prog->aux->used_map_cnt; i++)
		err = admit_map(prog->aux->used_maps[i], verdict) ?:
		      admit_copies(prog, prog->aux->used_maps[i], verdict);
	for (u32 i = 0; !err && i < prog->len; i++) {
		err = admit_call(prog, &prog->insnsi[i], verdict);
		cond_resched();
	}
	for (u32 i = 0; !err && i < prog->len; i++)
		err = admit_insn(&prog->insnsi[i], verdict);
	return err ?: admit_functions(prog, verdict);
}

int kgo_bpf_admit(const struct bpf_prog *prog, struct kgo_bpf_verdict *verdict)
{
	int err;

	if (!prog->jited)
		return refuse(verdict, "set net.core.bpf_jit_enable", "an interpreted program");
	if (prog->aux->max_ctx_offset > sizeof(struct kgo_bpf_args))
		return refuse(verdict, "struct kgo_bpf_args ends before that",
			      "using %u bytes of context", prog->aux->max_ctx_offset);

	mutex_lock(&prog->aux->used_maps_mutex);
	err = admit_code(prog, verdict);
	mutex_unlock(&prog->aux->used_maps_mutex);
	return err;
}

/* Now, because the kernel's answer depends on the capabilities of whoever asks. */
int __init kgo_bpf_admit_init(void)
{
	struct bpf_prog_aux *aux = kzalloc(sizeof(*aux), GFP_KERNEL);
	const struct bpf_prog asker = { .type = BPF_PROG_TYPE_SYSCALL, .aux = aux };

	if (!aux)
		return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(allowed_helpers); i++) {
		const struct bpf_func_proto *proto;

		proto = bpf_base_func_proto(allowed_helpers[i], &asker);
		helper_addresses[i] = proto ? proto->func : NULL;
	}
	kfree(aux);
	return 0;
}
