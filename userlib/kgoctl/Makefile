# SPDX-License-Identifier: MIT
#
# kgoctl. Included by the top-level Makefile.

PKG_CONFIG ?= pkg-config
kgoctl-packages := json-c libbpf libtraceevent libtracefs
kgoctl-objects := $(patsubst %.c,$(build)/obj/%.o,$(wildcard userlib/kgoctl/*.c))

ifeq ($(shell $(PKG_CONFIG) --exists $(kgoctl-packages) 2>/dev/null && echo y),y)
tools := $(build)/bin/kgoctl
programs: $(tools)
else ifneq ($(goals),clean)
  $(info kgo: leaving out kgoctl, which needs pkg-config and $(kgoctl-packages))
endif

$(kgoctl-objects): user-cflags += \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(kgoctl-packages)))

$(build)/bin/kgoctl: $(kgoctl-objects)
	$(call msg,LD)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(kgoctl-packages))
