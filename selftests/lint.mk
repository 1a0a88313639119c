# SPDX-License-Identifier: GPL-2.0
#
# "make lint". The top-level Makefile sets KDIR and KSRC. A file that
# passes gets a stamp, and is not checked again until it changes.

out := build/lint
find = $(shell find Documentation kmod uapi userlib selftests -name '$(1)' 2>/dev/null)

c-files := $(or $(FILES),$(call find,*.[ch]))
scripts := $(call find,*.sh) $(call find,*.bash) selftests/vm/init .ci/run

.PHONY: all checkpatch shellcheck gofmt kernel-doc docs modules programs c++
all: modules programs c++ checkpatch shellcheck gofmt kernel-doc docs

checkpatch: $(c-files:%=$(out)/checkpatch/%)
	@:

# Advice to use what only the kernel has does not apply outside it.
kernel-only := BIT_MACRO PREFER_KERNEL_TYPES PREFER_DEFINED_ATTRIBUTE_MACRO \
	SSCANF_TO_KSTRTO STRCPY STRNCPY
ignored = $(if $(filter kmod/% selftests/modules/% selftests/bench/kernel/% \
	selftests/stress/kernel/%,$<),,$(kernel-only:%=--ignore %))

# Assertions return, and the macros that define a case end in a function's head.
ignored += $(if $(filter %/kgo_test.h %/common/fixture.h,$<),--ignore MACRO_WITH_FLOW_CONTROL \
	--ignore MULTISTATEMENT_MACRO_USE_DO_WHILE --ignore MACRO_ARG_REUSE --ignore IS_ENABLED_CONFIG)

# These macros repeat an argument only to take its type or size, or to name a variable.
ignored += $(if $(filter $(addprefix %/kgo/,chan.h lock.h select.h) %/fuzzer.h %/fuzz_abi.c,$<), \
	--ignore MACRO_ARG_REUSE)

# These macros' argument is a field's name.
ignored += $(if $(filter kmod/sched/show.c %/stress.h,$<),--ignore MACRO_ARG_PRECEDENCE)

# <inttypes.h> names its formats so, and a loop's macro has to repeat its index.
ignored += $(if $(findstring PRIu64,$(file <$<)),--ignore CAMELCASE)
ignored += $(if $(filter %/kgoctl.h,$<),--ignore MACRO_ARG_REUSE)

# BPF's idioms: macros that take an argument's size or stand for two arguments, volatile
# constants, numbers with type names, named arguments, loop macros, and assertions that return.
bpf-idioms := MACRO_ARG_REUSE MACRO_ARG_PRECEDENCE COMPLEX_MACRO SIZEOF_ADDRESS VOLATILE \
	NEW_TYPEDEFS CAMELCASE SPACING MACRO_WITH_FLOW_CONTROL ASSIGN_IN_IF AVOID_EXTERNS \
	FUNCTION_ARGUMENTS USE_NEGATIVE_ERRNO
bpf-files := %.bpf.c %.bpf.h userlib/include/kgo/bpf/% uapi/linux/kgo_bpf.h selftests/bpf/case.h
ignored += $(if $(filter $(bpf-files),$<),$(bpf-idioms:%=--ignore %))

# This runs sleepable programs, and evaluates a call on one branch or the other.
ignored += $(if $(filter kmod/bpf/run.h,$<),--ignore RCU_TASKS_TRACE --ignore MACRO_ARG_REUSE)

$(out)/checkpatch/%: % selftests/lint.mk
	@$(KSRC)/scripts/checkpatch.pl --no-tree --strict --terse --no-summary --show-types \
		$(ignored) --file $<
	@mkdir -p $(@D) && touch $@

shellcheck:
	@shellcheck --external-sources --source-path=SCRIPTDIR --format=gcc $(scripts)

gofmt:
	@root=$$(selftests/bench/go.sh env GOROOT) && \
		! $$root/bin/gofmt -d $(call find,*.go) 2>&1 | grep ''

kernel-doc:
	@$(KSRC)/scripts/kernel-doc -none -Werror $(filter kmod/% uapi/%,$(call find,*.[ch]))

# Sphinx warns only about the pages that it reads, so have it read them all.
docs:
	@$(MAKE) -s build=$(out) docs SPHINXOPTS='-E -W --keep-going'

# objtool and modpost warn without failing, so any output at all is a failure,
# and only objects from a silent build are kept.
modules:
	@mkdir -p $(out)/modules
	@cd $(out)/modules && { test -e silent || touch -d @0 silent; } && \
		find . -name '*.o' -newer silent -delete
	+@selftests/vm/kbuild.sh $(KDIR) . $(out)/modules -s W=1 C=1 >$(out)/modules/log; \
		status=$$?; ! grep '' $(out)/modules/log && exit $$status
	@touch $(out)/modules/silent

programs:
	@CFLAGS='-O2 -Werror' $(MAKE) -s build=$(out) programs selftests bench-c-programs \
		stress-programs >/dev/null

# libkgo's header has to suit a C++ program too, down to the linker.
c++: programs
	@printf '#include <kgo.h>\nint main() { return kgo_op_nop().op; }\n' | \
		g++ -std=c++11 -Wall -Wextra -Werror -Iuserlib/include -Iuapi -x c++ - -x none \
		$(out)/lib/libkgo.a -o $(out)/c++
