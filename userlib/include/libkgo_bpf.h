/* SPDX-License-Identifier: MIT */
/*
 * Loading goroutines with libbpf. This is all inline, so that libkgo itself needs
 * only libc. Like libbpf, it explains a failure on stderr, and returns a negative errno.
 */
#ifndef LIBKGO_BPF_H
#define LIBKGO_BPF_H

#include <bpf/libbpf.h>
#include <errno.h>
#include <kgo.h>
#include <stdio.h>
#include <string.h>

enum kgo_register_pass { KGO_CHECK_ALL, KGO_ADD_NEW, KGO_REPLACE_ALL };

static inline int kgo_register_pass(struct kgo *kgo, const struct bpf_object *object,
				    enum kgo_register_pass pass)
{
	struct bpf_program *program;
	char why[KGO_WHY_MAX];
	int ret;

	bpf_object__for_each_program(program, object) {
		const char *name = bpf_program__name(program);
		int fd = bpf_program__fd(program);

		if (bpf_program__type(program) != BPF_PROG_TYPE_SYSCALL ||
		    !bpf_program__autoload(program))
			continue;
		ret = pass == KGO_REPLACE_ALL ? 0 : kgo_check_register(kgo, name, fd, why);
		if (!ret && pass != KGO_CHECK_ALL)
			ret = kgo_register(kgo, name, fd, why);
		if (ret < 0) {
			fprintf(stderr, "kgo: cannot register %s: %s\n", name, why);
			return ret;
		}
	}
	return 0;
}

/*
 * Register each function of a loaded object under its own name, which kgo_lookup()
 * then finds. If one is refused, none is registered, unless memory or the runtime's
 * names run out midway. New names go first, so that new code finds all that it
 * spawns. The object may be closed afterwards.
 */
static inline int kgo_register_object(struct kgo *kgo, const struct bpf_object *object)
{
	return kgo_register_pass(kgo, object, KGO_CHECK_ALL) ?:
	       kgo_register_pass(kgo, object, KGO_ADD_NEW) ?:
	       kgo_register_pass(kgo, object, KGO_REPLACE_ALL);
}

/* Returns 0 if the kernel can run BPF goroutines; libbpf would only miss a kfunc. */
static inline int kgo_require_bpf(struct kgo *kgo)
{
	char why[KGO_WHY_MAX];

	if (kgo_features(kgo) & KGO_FEATURE_BPF)
		return 0;
	kgo_check_register(kgo, "", -1, why);
	fprintf(stderr, "kgo: %s\n", why);
	return -EOPNOTSUPP;
}

static inline int kgo_explain_load(int err)
{
	if (err == -EPERM)
		fputs("kgo: loading BPF goroutines takes root, or CAP_SYS_ADMIN\n", stderr);
	return err;
}

/* Load an object that has been opened, and register it. */
static inline int kgo_load_object(struct kgo *kgo, struct bpf_object *object)
{
	return kgo_require_bpf(kgo) ?: kgo_explain_load(bpf_object__load(object)) ?:
	       kgo_register_object(kgo, object);
}

/* The same for "skel->skeleton", where skel is what a skeleton's NAME__open() returned. */
static inline int kgo_load_skeleton(struct kgo *kgo, struct bpf_object_skeleton *skeleton)
{
	return kgo_require_bpf(kgo) ?: kgo_explain_load(bpf_object__load_skeleton(skeleton)) ?:
	       kgo_register_object(kgo, *skeleton->obj);
}

#endif /* LIBKGO_BPF_H */
