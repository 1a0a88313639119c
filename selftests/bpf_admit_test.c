// SPDX-License-Identifier: GPL-2.0
/* Admission, of the programs in bpf/admit.bpf.c and of a few made here. */
#include <bpf/btf.h>
#include <sys/mman.h>

#include "bpf/objects.h"
#include "kselftest.h"

#define HELPER_IDS	256
#define MAP_TYPE_ARENA	33
#define OTHER_CASES	4

/*
 * The verifier offers these to any tracing program, but one of ours cannot come by
 * their arguments without something else that is refused, or at all.
 */
static const char *const unreachable[] = {
	/* These need maps that a sleepable program cannot have, */
	"tail_call", "perf_event_read", "perf_event_read_value", "perf_event_output",
	"get_stackid", "current_task_under_cgroup",
	/* and these kernel pointers, or another type of program. */
	"per_cpu_ptr", "this_cpu_ptr", "d_path", "sock_from_file", "get_socket_cookie",
	"skb_output", "xdp_output", "xdp_get_buff_len", "sk_storage_get", "sk_storage_delete",
	"skc_to_tcp_sock", "skc_to_tcp6_sock", "skc_to_tcp_timewait_sock",
	"skc_to_tcp_request_sock", "skc_to_udp6_sock", "skc_to_unix_sock", "skc_to_mptcp_sock",
	"get_func_ip",
};

static struct kgo *kgo;

static int load(enum bpf_prog_type type, const struct bpf_insn *first, size_t count, char *log)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .log_buf = log, .log_size = log ? BUFSIZ : 0,
		    .log_level = !!log,
		    .prog_flags = type == BPF_PROG_TYPE_SYSCALL ? BPF_F_SLEEPABLE : 0);
	struct bpf_insn insns[4] = {};

	memcpy(insns, first, count * sizeof(*first));
	insns[count++].code = BPF_ALU64 | BPF_MOV;
	insns[count++].code = BPF_JMP | BPF_EXIT;
	return bpf_prog_load(type, NULL, "GPL", insns, count, &opts);
}

static bool is_judged(int fd, int expected, const char *text)
{
	char why[KGO_WHY_MAX];
	int ret = kgo_check_register(kgo, "f", fd, why);

	if (ret == expected && strstr(why, text) &&
	    (!ret || kgo_register(kgo, "f", fd, NULL) == ret))
		return true;
	ksft_print_msg("got %d, \"%s\"\n", ret, why);
	return false;
}

static bool is_judged_by_name(const struct bpf_program *program)
{
	const char *name = bpf_program__name(program), *text = strstr(name, "__");

	if (!strncmp(name, "allow_", 6))
		return is_judged(bpf_program__fd(program), 0, "");
	return is_judged(bpf_program__fd(program), -EACCES, text ? text + 2 : name + 5);
}

static bool is_accounted_for(const struct bpf_object *object, const char *helper)
{
	struct bpf_program *program;
	size_t len = strlen(helper);

	for (size_t i = 0; i < ARRAY_SIZE(unreachable); i++)
		if (!strcmp(helper, unreachable[i]))
			return true;
	bpf_object__for_each_program(program, object) {
		const char *name = strchr(bpf_program__name(program), '_') + 1;

		if (!strncmp(name, helper, len) && (!name[len] || !strncmp(name + len, "__", 2)))
			return true;
	}
	return false;
}

/* Ask the verifier which helpers there are, so that none goes without a verdict. */
static bool every_helper_has_a_case(const struct bpf_object *object)
{
	int offered = 0, missing = 0;

	for (int id = 1; id < HELPER_IDS; id++) {
		struct bpf_insn call = { .code = BPF_JMP | BPF_CALL, .imm = id };
		char log[BUFSIZ] = "", helper[64], *line;
		int fd = load(BPF_PROG_TYPE_SYSCALL, &call, 1, log);

		line = strstr(log, "call bpf_");
		if (fd >= 0)
			close(fd);
		if (!line || strstr(log, "cannot use helper") ||
		    sscanf(line, "call bpf_%63[^#]", helper) != 1)
			continue;
		offered++;
		if (!is_accounted_for(object, helper)) {
			ksft_print_msg("no case for bpf_%s\n", helper);
			missing++;
		}
	}
	return offered > 50 && !missing;
}

/* libbpf 1.1 does not know that an arena has to be mapped first. */
static bool an_arena_is_refused(void)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts, .map_flags = BPF_F_MMAPABLE);
	int map = must(bpf_map_create(MAP_TYPE_ARENA, "m", 0, 0, 1, &opts));
	const struct bpf_insn use[2] = {
		{ .code = BPF_LD | BPF_DW, .dst_reg = 1, .src_reg = BPF_PSEUDO_MAP_FD, .imm = map },
	};

	require(mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, map, 0) != MAP_FAILED);
	return is_judged(must(load(BPF_PROG_TYPE_SYSCALL, use, 2, NULL)), -EACCES, "arena");
}

static bool only_syscall_programs_are_taken(void)
{
	int filter = must(load(BPF_PROG_TYPE_SOCKET_FILTER, &(struct bpf_insn){}, 0, NULL));

	return is_judged(filter, -EINVAL, "syscall") &&
	       is_judged(kgo_fd(kgo), -EINVAL, "syscall") && is_judged(-1, -EBADF, "");
}

/* A kptr must point to a complete struct, but for one of those clang 14 drops its tag. */
static void complete_struct(struct btf *btf, const char *name)
{
	int id = must(btf__find_by_name_kind(btf, name, BTF_KIND_FWD));

	((struct btf_type *)btf__type_by_id(btf, id))->info = BTF_KIND_STRUCT << 24;
}

/* Blinding rewrites the instructions that name a map. */
static bool a_blinded_program_is_judged_alike(void)
{
	long usual = read_number("/proc/sys/net/core", "bpf_jit_harden", "");
	struct bpf_object *object = open_object("admit");
	struct bpf_program *program, *greedy;
	char text[16];
	int err;

	greedy = bpf_object__find_program_by_name(object, "deny_many_copies__large");
	bpf_object__for_each_program(program, object)
		bpf_program__set_autoload(program, program == greedy);
	complete_struct(bpf_object__btf(object), "cgroup");
	write_text("/proc/sys/net/core", "bpf_jit_harden", "2");
	err = bpf_object__load(object);
	snprintf(text, sizeof(text), "%ld", usual);
	write_text("/proc/sys/net/core", "bpf_jit_harden", text);
	return !err && is_judged_by_name(greedy);
}

int main(void)
{
	struct bpf_object *object = open_object("admit");
	struct bpf_program *program;
	unsigned int cases = OTHER_CASES;

	ksft_print_header();
	if (!kernel_has_bpf())
		ksft_exit_skip("the kernel cannot run BPF goroutines\n");
	if (libbpf_probe_bpf_map_type(BPF_MAP_TYPE_INODE_STORAGE, NULL) != 1)
		ksft_exit_skip("the programs use every type of map, so need CONFIG_BPF_LSM\n");
	kgo = open_default();
	complete_struct(bpf_object__btf(object), "cgroup");
	must(bpf_object__load(object));
	bpf_object__for_each_program(program, object)
		cases++;

	ksft_set_plan(cases);
	bpf_object__for_each_program(program, object)
		ksft_test_result(is_judged_by_name(program), "%s\n", bpf_program__name(program));
	ksft_test_result(every_helper_has_a_case(object), "every_helper_has_a_case\n");
	ksft_test_result(an_arena_is_refused(), "an_arena_is_refused\n");
	ksft_test_result(only_syscall_programs_are_taken(), "only_syscall_programs_are_taken\n");
	ksft_test_result(a_blinded_program_is_judged_alike(),
			 "a_blinded_program_is_judged_alike\n");
	ksft_finished();
}
