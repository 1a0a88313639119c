// SPDX-License-Identifier: GPL-2.0
/*
 * Registering a program under a name. It takes no privilege: whoever loaded the
 * program had that, and chose to pass on the descriptor.
 */
#include <linux/slab.h>

#include "bpf/admit.h"
#include "bpf/bpf.h"
#include "bpf/run.h"

/* A grace period after release_body() at the soonest, so nobody can still find the body. */
static void free_body(struct percpu_ref *spawned)
{
	struct kgo_bpf_body *body = container_of(spawned, struct kgo_bpf_body, spawned);

	percpu_ref_exit(spawned);
	kgo_bpf_links_free(body);
	bpf_prog_put(body->prog);
	kfree(body);
}

/*
 * Each goroutine has a reference, so a parked one's program stays loaded, with its id.
 * Those that BPF spawns count per CPU, or all Ps would write one word.
 */
static void release_body(struct kgo_body *common)
{
	percpu_ref_kill(&kgo_bpf_body_of(common)->spawned);
}

/* libbpf makes each data section an array of one element. */
static struct kgo_bpf_body *alloc_body(const struct bpf_prog *prog)
{
	struct bpf_prog_aux *aux = prog->aux;
	struct kgo_bpf_body *body;

	mutex_lock(&aux->used_maps_mutex);
	body = kzalloc(struct_size(body, globals, aux->used_map_cnt), GFP_KERNEL_ACCOUNT);
	for (u32 i = 0; body && i < aux->used_map_cnt; i++) {
		struct bpf_map *map = aux->used_maps[i];

		if (map->map_type != BPF_MAP_TYPE_ARRAY || map->max_entries != 1 ||
		    map->map_flags & BPF_F_WRONLY_PROG)
			continue;
		body->globals[body->nr_globals++] = (struct kvec){
			container_of(map, struct bpf_array, map)->value, map->value_size
		};
		/* Literals are what is looked for most. */
		if (str_has_prefix(map->name, ".rodata.str"))
			swap(body->globals[0], body->globals[body->nr_globals - 1]);
	}
	mutex_unlock(&aux->used_maps_mutex);
	return body;
}

int kgo_bpf_register(struct kgo_user *user, const char *name, int fd, bool check_only,
		     char why[KGO_WHY_MAX])
{
	struct bpf_prog *prog = bpf_prog_get_type_dev(fd, BPF_PROG_TYPE_SYSCALL, false);
	struct kgo_bpf_verdict verdict = { .why = why };
	struct kgo_bpf_body *body;
	int ret;

	if (IS_ERR(prog)) {
		if (PTR_ERR(prog) == -EINVAL)
			strscpy(why, "not a BPF program of type syscall", KGO_WHY_MAX);
		return PTR_ERR(prog);
	}
	ret = kgo_bpf_admit(prog, &verdict);
	body = ret ? NULL : alloc_body(prog);
	if (!body || percpu_ref_init(&body->spawned, free_body, 0, GFP_KERNEL_ACCOUNT)) {
		kfree(body);
		bpf_prog_put(prog);
		return ret ?: -ENOMEM;
	}

	body->body = (struct kgo_body){
		.call = kgo_bpf_call,
		.release = release_body,
		.refs = REFCOUNT_INIT(1),
		.compact = true,
	};
	body->prog = prog;
	body->user = user;
	body->guarded = verdict.calls_helpers;
	ret = check_only ? kgo_func_check(&user->funcs, name, &body->body) :
			   kgo_func_register(&user->funcs, name, &body->body);
	kgo_body_put(&body->body);
	return ret;
}
