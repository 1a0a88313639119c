# SPDX-License-Identifier: GPL-2.0
#
# The program behind "make stress". Included by the top-level Makefile.

stress-dir := selftests/stress/user
stress-obj := $(build)/obj/$(stress-dir)
stress-bpf := $(wildcard $(stress-dir)/*.bpf.c)
stress-objects := $(patsubst %.c,$(build)/obj/%.o,$(filter-out $(stress-bpf), \
	$(wildcard $(stress-dir)/*.c)))

.PHONY: stress-programs
stress-programs: $(build)/bin/kgo-stress
	@:

$(stress-objects): user-cflags += -Iselftests -I$(stress-obj)
$(stress-objects): | $(stress-bpf:%.bpf.c=$(build)/obj/%.skel.h)

$(build)/bin/kgo-stress: $(stress-objects) $(build)/obj/selftests/common/helpers.o \
		$(build)/lib/libkgo.a
	$(call msg,LD)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(KGO_LDLIBS) $(LDLIBS)

-include $(wildcard $(stress-obj)/*.d $(build)/obj/selftests/common/*.d)
