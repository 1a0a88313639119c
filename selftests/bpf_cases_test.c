// SPDX-License-Identifier: GPL-2.0
/* Runs the test cases that are written as BPF goroutines; see bpf/case.h. */
#include <fcntl.h>

#include "bpf/case.h"
#include "bpf/objects.h"
#include "kselftest.h"

static const char *const suites[] = { "sched", "sync", "text", "io" };

struct runtime {
	struct kgo *kgo;
	struct fixture fixture;
};

static bool is_case(const struct bpf_program *program)
{
	return !strncmp(bpf_program__name(program), "test_", 5);
}

static struct runtime make_runtime(struct kgo_options options)
{
	struct kgo *kgo = open_with(options);
	struct kgo_sockaddr addr;

	return (struct runtime){ kgo, {
		.listener = adopt_fd(kgo, bound_socket(AF_INET, SOCK_STREAM, &addr)),
		.datagrams = adopt_fd(kgo, bound_socket(AF_INET, SOCK_DGRAM, &addr)),
		.file = adopt_fd(kgo, open("/tmp", O_TMPFILE | O_RDWR, 0600)),
		.procs = stats_of(kgo).procs,
		.lockdep = !access("/proc/lockdep", F_OK),
	} };
}

static int64_t run_case(const struct runtime *runtime, const struct bpf_object *object,
			const char *name)
{
	struct kgo *kgo = runtime->kgo;
	int64_t group = must(kgo_call(kgo, kgo_op_group_make(0, 0, 0))), result;

	must(bpf_map_update_elem(bpf_map__fd(map_of(object, ".data.fixture")), &(int){ 0 },
				 &runtime->fixture, BPF_ANY));
	result = kgo_call(kgo, kgo_with_group(func_op(kgo, name, 0, NULL), group));
	must(kgo_call(kgo, kgo_op_group_cancel(group)));
	must(kgo_call(kgo, kgo_with_deadline(kgo_op_group_wait(group), kgo_after(PATIENCE))));
	return result;
}

static void run_suite(const char *suite, struct bpf_object *object, bool calls_helper)
{
	struct runtime all = make_runtime((struct kgo_options){});
	struct runtime one = make_runtime((struct kgo_options){
		.maxprocs = 1,
		.flags = KGO_SETUP_STRICT_ORDER,
	});
	const char *variant = calls_helper ? "/guarded" : "";
	struct bpf_program *program;

	must(bpf_map__set_initial_value(map_of(object, ".rodata.helper"), &calls_helper, 1));
	must(kgo_load_object(all.kgo, object));
	must(kgo_register_object(one.kgo, object));

	bpf_object__for_each_program(program, object) {
		const char *name = bpf_program__name(program);
		int64_t result;

		if (!is_case(program))
			continue;
		result = run_case(strstr(name, "_on_one_p") ? &one : &all, object, name);
		if (result == -EOPNOTSUPP) {
			ksft_test_result_skip("%s.%s%s\n", suite, name + 5, variant);
			continue;
		}
		if (result)
			ksft_print_msg("bpf/%s.bpf.c:%lld: failed\n", suite, (long long)result);
		ksft_test_result(!result, "%s.%s%s\n", suite, name + 5, variant);
	}
	kgo_close(one.kgo);
	kgo_close(all.kgo);
	bpf_object__close(object);
}

int main(void)
{
	struct bpf_object *objects[2 * ARRAY_SIZE(suites)];
	struct bpf_program *program;
	unsigned int cases = 0;

	ksft_print_header();
	if (!kernel_has_bpf())
		ksft_exit_skip("the kernel cannot run BPF goroutines\n");
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		objects[i] = open_object(suites[i / 2]);
		bpf_object__for_each_program(program, objects[i])
			cases += is_case(program);
	}
	ksft_set_plan(cases);
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		run_suite(suites[i / 2], objects[i], i % 2);
	ksft_finished();
}
