/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the BPF objects that are built from this directory. */
#ifndef KGO_SELFTEST_OBJECTS_H
#define KGO_SELFTEST_OBJECTS_H

#include <bpf/bpf.h>
#include <libkgo_bpf.h>
#include <limits.h>
#include <stdlib.h>

#include "common/helpers.h"

static inline struct bpf_object *open_object(const char *name)
{
	struct bpf_object *object;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/../selftests/bpf/%s.bpf.o", getenv("KGO_BIN"), name);
	object = bpf_object__open(path);
	require(object);
	return object;
}

static inline struct bpf_map *map_of(const struct bpf_object *object, const char *name)
{
	struct bpf_map *map = bpf_object__find_map_by_name(object, name);

	require(map);
	return map;
}

static inline int fd_of(const struct bpf_object *object, const char *name)
{
	return must(bpf_program__fd(bpf_object__find_program_by_name(object, name)));
}

static inline bool kernel_has_bpf(void)
{
	struct kgo *kgo = open_default();
	bool has = kgo_features(kgo) & KGO_FEATURE_BPF;

	kgo_close(kgo);
	return has;
}

#endif /* KGO_SELFTEST_OBJECTS_H */
