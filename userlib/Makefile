# SPDX-License-Identifier: MIT
#
# libkgo and the example programs. Included by the top-level Makefile.

CFLAGS ?= -O2 -g
user-cflags = -Wall -Wextra -D_GNU_SOURCE -Iuserlib/include -Iuapi -MMD -MP $(CPPFLAGS) $(CFLAGS)

version := 0.1.0
soname := libkgo.so.1

lib-sources := $(wildcard userlib/lib/*.c)
common-objects := $(patsubst %.c,$(build)/obj/%.o,$(wildcard userlib/examples/common/*.c))
example-sources := $(filter-out %.bpf.c,$(wildcard userlib/examples/kgo-*.c))
bpf-examples := $(patsubst %.bpf.c,%,$(wildcard userlib/examples/kgo-*.bpf.c))

include userlib/kgo.mk

ifeq ($(shell command -v $(CLANG) >/dev/null && test -x $(BPFTOOL) && \
	test -e /usr/include/bpf/libbpf.h && echo y),)
  $(info kgo: leaving out $(notdir $(bpf-examples)), which need clang, bpftool and libbpf)
  example-sources := $(filter-out $(bpf-examples:=.c),$(example-sources))
endif

examples := $(example-sources:userlib/examples/%.c=$(build)/bin/%)

programs: $(build)/lib/libkgo.a $(build)/lib/$(soname) $(examples)
	@:

$(build)/obj/%.o: %.c
	$(call msg,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(user-cflags) -c -o $@ $<

$(build)/obj/%.bpf.o: %.bpf.c
	$(call msg,BPF)
	@mkdir -p $(@D)
	$(Q)$(kgo-compile-bpf)

.PRECIOUS: $(build)/obj/%.bpf.o
$(build)/obj/%.skel.h: $(build)/obj/%.bpf.o
	$(call msg,SKEL)
	$(Q)$(kgo-make-skeleton)

$(bpf-examples:%=$(build)/obj/%.o): $(build)/obj/%.o: $(build)/obj/%.skel.h
$(bpf-examples:%=$(build)/obj/%.o): user-cflags += -I$(@D)
$(bpf-examples:userlib/examples/%=$(build)/bin/%): LDLIBS += $(KGO_LDLIBS)

# The selftests check the ABI from a 32-bit program.
$(build)/obj32/%.o: %.c
	$(call msg,CC)
	@mkdir -p $(@D)
	$(Q)$(CC32) $(user-cflags) -c -o $@ $<

$(build)/lib/libkgo.a: $(lib-sources:%.c=$(build)/obj/%.o)
$(build)/lib32/libkgo.a: $(lib-sources:%.c=$(build)/obj32/%.o)
$(build)/lib/libkgo.a $(build)/lib32/libkgo.a:
	$(call msg,AR)
	@mkdir -p $(@D) && rm -f $@
	$(Q)$(AR) rcs $@ $^

$(lib-sources:%.c=$(build)/obj/%.o): user-cflags += -fPIC -fno-semantic-interposition
$(build)/lib/$(soname): userlib/lib/libkgo.map $(lib-sources:%.c=$(build)/obj/%.o)
	$(call msg,LD)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -Wl,-soname,$(soname),--version-script,$< \
		-o $@ $(filter %.o,$^)

$(examples): $(build)/bin/%: $(build)/obj/userlib/examples/%.o $(common-objects) $(build)/lib/libkgo.a
	$(call msg,LD)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

-include $(wildcard $(build)/obj*/userlib/*/*.d $(build)/obj/userlib/*/*/*.d)
