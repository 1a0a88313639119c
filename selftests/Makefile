# SPDX-License-Identifier: GPL-2.0
#
# Called by the top-level Makefile, which sets KSRC, BUILD, CC and CC32.

ksft := $(KSRC)/tools/testing/selftests
OUTPUT := $(BUILD)/selftests

TEST_GEN_PROGS := $(basename $(wildcard *_test.c *_test32.c))
TEST_PROGS := $(wildcard *_test.sh)
TEST_GEN_FILES := io_fds ktap_helpers.sh tutorial/bpf/hello tutorial/ring/meter \
	$(patsubst %.c,%.o,$(wildcard bpf/*.bpf.c))

# Our ABI header stands in for the kernel's installed ones.
KHDR_INCLUDES := -I$(CURDIR)/../uapi
CFLAGS += -O2 -g -Wall -pthread $(KHDR_INCLUDES) -I$(CURDIR)/../userlib/include -I$(CURDIR) -I$(ksft)

OVERRIDE_TARGETS := 1
include $(ksft)/lib.mk
include $(CURDIR)/../userlib/kgo.mk

common := $(patsubst %.c,%.o,$(wildcard common/*.c))

.SECONDARY:

all:
	@:

$(OUTPUT)/obj/%.o: %.c
	$(call msg,CC,,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) -MMD -MP -c -o $@ $<

$(OUTPUT)/obj32/%.o: %.c
	$(call msg,CC,32,$@)
	@mkdir -p $(@D)
	$(Q)$(CC32) $(CFLAGS) -MMD -MP -c -o $@ $<

$(OUTPUT)/%_test: $(addprefix $(OUTPUT)/obj/,%_test.o $(common)) $(BUILD)/lib/libkgo.a
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(OUTPUT)/%_test32: $(addprefix $(OUTPUT)/obj32/,%_test32.o $(common)) $(BUILD)/lib32/libkgo.a
	$(Q)$(CC32) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(filter $(OUTPUT)/bpf_%,$(TEST_GEN_PROGS)): LDLIBS += $(KGO_LDLIBS)

$(OUTPUT)/bpf/%.bpf.o: bpf/%.bpf.c
	$(call msg,BPF,,$@)
	@mkdir -p $(@D)
	$(Q)$(kgo-compile-bpf)

# As a reader would: a page's listings become files in an empty folder.
$(OUTPUT)/tutorial/bpf/hello: ../Documentation/bpf-tutorial.rst ../userlib/kgo.mk
$(OUTPUT)/tutorial/ring/meter: ../Documentation/ring-tutorial.rst
$(OUTPUT)/tutorial/bpf/hello $(OUTPUT)/tutorial/ring/meter: tutorial/extract.sh \
		$(BUILD)/lib/libkgo.a $(shell find ../userlib/include ../uapi -name '*.h')
	$(call msg,MAKE,,$@)
	$(Q)tutorial/extract.sh $(notdir $(@D)) $(@D)
	$(Q)env -u MAKEFLAGS -u PKG_CONFIG_SYSROOT_DIR PKG_CONFIG_PATH=$(CURDIR)/../userlib \
		$(MAKE) -s -C $(@D) CC='$(CC)' \
		KGO_LIB=$(BUILD)/lib/libkgo.a LDLIBS=$(BUILD)/lib/libkgo.a \
		CFLAGS='-O2 -Wall -Werror' BPF_CFLAGS=-Werror

$(OUTPUT)/io_fds: $(OUTPUT)/obj/io_fds.o
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(OUTPUT)/ktap_helpers.sh: $(ksft)/kselftest/ktap_helpers.sh
	$(Q)install -Dm644 $< $@

-include $(wildcard $(OUTPUT)/obj*/*.d $(OUTPUT)/obj*/common/*.d $(OUTPUT)/bpf/*.d)
