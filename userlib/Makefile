# SPDX-License-Identifier: MIT
#
# libkgo and the example programs. Included by the top-level Makefile.

CFLAGS ?= -O2 -g
user-cflags = -Wall -Wextra -D_GNU_SOURCE -Iuserlib/include -Iuapi -MMD -MP $(CPPFLAGS) $(CFLAGS)

lib-sources := $(wildcard userlib/lib/*.c)
common-objects := $(patsubst %.c,$(build)/obj/%.o,$(wildcard userlib/examples/common/*.c))
examples := $(patsubst userlib/examples/%.c,$(build)/bin/%,$(wildcard userlib/examples/kgo-*.c))

programs: $(build)/lib/libkgo.a $(examples)
	@:

$(build)/obj/%.o: %.c
	$(call msg,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(user-cflags) -c -o $@ $<

# The selftests check the ABI from a 32-bit program.
$(build)/obj32/%.o: %.c
	$(call msg,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) -m32 $(user-cflags) -c -o $@ $<

$(build)/lib/libkgo.a: $(lib-sources:%.c=$(build)/obj/%.o)
$(build)/lib32/libkgo.a: $(lib-sources:%.c=$(build)/obj32/%.o)
$(build)/lib/libkgo.a $(build)/lib32/libkgo.a:
	$(call msg,AR)
	@mkdir -p $(@D) && rm -f $@
	$(Q)$(AR) rcs $@ $^

$(examples): $(build)/bin/%: $(build)/obj/userlib/examples/%.o $(common-objects) $(build)/lib/libkgo.a
	$(call msg,LD)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

-include $(wildcard $(build)/obj*/userlib/*/*.d $(build)/obj/userlib/*/*/*.d)
