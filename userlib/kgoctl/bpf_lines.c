// SPDX-License-Identifier: MIT
/*
 * Source lines for frames in BPF programs, from the line information that the kernel
 * keeps with each. Reading that takes CAP_SYS_ADMIN, as loading the program did.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kgoctl.h"

#define SYMBOL_PREFIX	"bpf_prog_"
#define HEADERS		"kgo/bpf/"

struct program {
	struct program *next;
	unsigned int nr_functions;
	__be64 tag;
	__be64 *tags;		/* of each function, as are the addresses */
	__u64 *addresses;
	struct bpf_prog_linfo *lines;
	__u32 btf_id;
};

static __u64 allocate(size_t count, size_t size)
{
	return (uintptr_t)must(calloc(count, size));
}

static void *pointer(__u64 field)
{
	return (void *)(uintptr_t)field;
}

/* Returns NULL unless the program could be a goroutine's, and has lines. */
static struct program *load_program(int fd)
{
	struct bpf_prog_info sizes = {}, info;
	__u32 size = sizeof(info);
	struct program program;

	if (bpf_obj_get_info_by_fd(fd, &sizes, &size) || sizes.type != BPF_PROG_TYPE_SYSCALL ||
	    !sizes.nr_jited_line_info || sizes.nr_prog_tags != sizes.nr_jited_ksyms)
		return NULL;

	memset(&info, 0, sizeof(info));
	info.nr_prog_tags = sizes.nr_prog_tags;
	info.prog_tags = allocate(sizes.nr_prog_tags, BPF_TAG_SIZE);
	info.nr_jited_ksyms = sizes.nr_jited_ksyms;
	info.jited_ksyms = allocate(sizes.nr_jited_ksyms, sizeof(__u64));
	info.nr_jited_func_lens = sizes.nr_jited_func_lens;
	info.jited_func_lens = allocate(sizes.nr_jited_func_lens, sizeof(__u32));
	info.nr_line_info = sizes.nr_line_info;
	info.line_info_rec_size = sizes.line_info_rec_size;
	info.line_info = allocate(sizes.nr_line_info, sizes.line_info_rec_size);
	info.nr_jited_line_info = sizes.nr_jited_line_info;
	info.jited_line_info_rec_size = sizes.jited_line_info_rec_size;
	info.jited_line_info = allocate(sizes.nr_jited_line_info, sizes.jited_line_info_rec_size);

	/* The kernel clears the pointers to what it will not tell. */
	sizes = info;
	program = (struct program){
		.nr_functions = info.nr_prog_tags,
		.tags = pointer(info.prog_tags),
		.addresses = pointer(info.jited_ksyms),
	};
	if (!bpf_obj_get_info_by_fd(fd, &info, &size) && info.jited_ksyms && info.jited_line_info)
		program.lines = bpf_prog_linfo__new(&info);
	program.btf_id = info.btf_id;
	memcpy(&program.tag, info.tag, sizeof(program.tag));
	free(pointer(sizes.jited_func_lens));
	free(pointer(sizes.line_info));
	free(pointer(sizes.jited_line_info));
	if (program.lines)
		return memcpy(must(malloc(sizeof(program))), &program, sizeof(program));
	free(program.tags);
	free(program.addresses);
	return NULL;
}

static const struct program *all_programs(void)
{
	static struct program *programs;
	static __u32 last_id;

	while (!bpf_prog_get_next_id(last_id, &last_id)) {
		int fd = bpf_prog_get_fd_by_id(last_id);
		struct program *program = fd < 0 ? NULL : load_program(fd);

		if (program) {
			program->next = programs;
			programs = program;
		}
		if (fd >= 0)
			close(fd);
	}
	return programs;
}

static void put_printable(json_object *object, const char *key, const char *text)
{
	char *safe = printable(text + strspn(text, " \t"));

	put_string(object, key, safe);
	free(safe);
}

static const struct bpf_line_info *info_at(const struct program *program, unsigned int function,
					   __u64 offset)
{
	return bpf_prog_linfo__lfind_addr_func(program->lines,
					       program->addresses[function] + offset, function, 0);
}

static const char *file_of(const struct btf *btf, const struct bpf_line_info *info)
{
	return btf__name_by_offset(btf, info->file_name_off) ?: "";
}

static bool is_authors(const struct btf *btf, const struct bpf_line_info *info)
{
	return BPF_LINE_INFO_LINE_NUM(info->line_col) && !strstr(file_of(btf, info), HEADERS);
}

static json_object *new_line(const struct btf *btf, const struct bpf_line_info *info)
{
	json_object *line = must(json_object_new_object());

	put_printable(line, "file", file_of(btf, info));
	put_number(line, "line", BPF_LINE_INFO_LINE_NUM(info->line_col));
	put_printable(line, "source", btf__name_by_offset(btf, info->line_off) ?: "");
	return line;
}

/*
 * Returns the line at @offset in a function of @program, or NULL. Line information does
 * not say where a function was inlined, so one in kgo's headers also gets the author's
 * last line before it, or else the first after it.
 */
static json_object *line_at(const struct program *program, unsigned int function, __u64 offset,
			    __u64 size)
{
	const struct bpf_line_info *info = info_at(program, function, offset), *near = info;
	struct btf *btf = info ? btf__load_from_kernel_by_id(program->btf_id) : NULL;
	json_object *line;

	if (!btf)
		return NULL;
	line = new_line(btf, info);
	for (__u64 i = 1; i < size && !is_authors(btf, near); i++)
		near = info_at(program, function, i <= offset ? offset - i : i) ?: info;
	if (near != info && is_authors(btf, near))
		json_object_object_add(line, "near", new_line(btf, near));
	btf__free(btf);
	return line;
}

/* A symbol is bpf_prog_TAG_NAME+OFFSET/SIZE, where the tag is a hash of the instructions. */
void add_source_line(json_object *frame, const char *symbol)
{
	const char *plus = strrchr(symbol, '+');
	json_object *found = NULL, *line;
	unsigned long long tag, offset, size;
	bool agreed = true;

	if (!plus || sscanf(symbol, SYMBOL_PREFIX "%16llx", &tag) != 1 ||
	    sscanf(plus, "+%llx/%llx", &offset, &size) != 2 || !offset)
		return;
	/* The call is the instruction before the one that it returns to. */
	offset--;

	for (const struct program *program = all_programs(); program; program = program->next) {
		for (unsigned int i = 0; i < program->nr_functions; i++) {
			/* The first function may go by the whole program's tag. */
			if (be64toh(program->tags[i]) != tag && (i || be64toh(program->tag) != tag))
				continue;
			line = line_at(program, i, offset, size);
			if (!line)
				continue;
			/* Different sources can compile to the same; no line beats a wrong one. */
			agreed &= !found || json_object_equal(found, line);
			json_object_put(found);
			found = line;
		}
	}
	if (found && agreed) {
		json_object_object_foreach(found, key, value)
			json_object_object_add(frame, key, json_object_get(value));
	}
	json_object_put(found);
}
