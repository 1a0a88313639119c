# SPDX-License-Identifier: MIT
#
# "make install" and "make uninstall". Included by the top-level Makefile.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
UDEVDIR ?= /etc/udev/rules.d
MODDIR ?= /lib/modules/$(release)/updates

here := userlib/install
includedir := $(PREFIX)/include
datadir := $(PREFIX)/share

# Each word is SOURCE:DESTINATION.
into = $(foreach file,$(2),$(file):$(1)/$(notdir $(file)))

installed-programs = $(call into,$(PREFIX)/bin,$(tools)) \
	$(call into,$(LIBDIR),$(build)/lib/$(soname))
installed-data = \
	$(out)/stripped/kgo.ko:$(MODDIR)/kgo.ko \
	$(out)/kgo.symvers:$(MODDIR)/kgo.symvers \
	$(call into,$(includedir),$(wildcard userlib/include/*.h)) \
	$(call into,$(includedir)/kgo,$(wildcard userlib/include/kgo/*.h)) \
	$(call into,$(includedir)/kgo/bpf,$(wildcard userlib/include/kgo/bpf/*.h)) \
	$(call into,$(includedir)/linux,$(wildcard uapi/linux/*.h)) \
	$(call into,$(includedir)/kgo-kernel/kgo,$(wildcard kmod/include/kgo/*.h)) \
	$(call into,$(LIBDIR),$(build)/lib/libkgo.a) \
	$(call into,$(LIBDIR)/pkgconfig,$(build)/install/libkgo.pc) \
	$(call into,$(datadir)/kgo,$(build)/install/kgo.mk) \
	$(call into,$(datadir)/doc/kgo,$(wildcard Documentation/*.rst Documentation/*.svg)) \
	$(foreach n,1 3 4,$(call into,$(datadir)/man/man$(n),$(wildcard $(here)/*.$(n)))) \
	$(here)/kgoctl.bash:$(datadir)/bash-completion/completions/kgoctl \
	$(call into,$(UDEVDIR),$(here)/60-kgo.rules)

source = $(firstword $(subst :, ,$(1)))
destination = '$(DESTDIR)$(lastword $(subst :, ,$(1)))'
install-each = $(foreach pair,$(2), \
	install -Dm$(1) $(call source,$(pair)) $(call destination,$(pair)) &&) true

# A package does this on the machine that it is installed on.
refresh = $(if $(DESTDIR),,$(Q)/sbin/depmod $(release) && /sbin/ldconfig)

.PHONY: install uninstall $(build)/install/libkgo.pc $(build)/install/kgo.mk

install: $(foreach pair,$(installed-programs) $(installed-data),$(call source,$(pair)))
	$(Q)$(call install-each,755,$(installed-programs))
	$(Q)$(call install-each,644,$(installed-data))
	$(Q)ln -sf $(soname) '$(DESTDIR)$(LIBDIR)/libkgo.so'
	$(refresh)

uninstall:
	$(Q)rm -f '$(DESTDIR)$(LIBDIR)/libkgo.so' \
		$(foreach pair,$(installed-programs) $(installed-data),$(call destination,$(pair)))
	$(Q)for dir in include/kgo/bpf include/kgo include/kgo-kernel/kgo include/kgo-kernel \
			share/kgo share/doc/kgo; do \
		test ! -d '$(DESTDIR)$(PREFIX)'/$$dir || \
		rmdir --ignore-fail-on-non-empty '$(DESTDIR)$(PREFIX)'/$$dir; \
	done
	$(refresh)

$(out)/kgo.symvers: $(out)/kgo.ko
	$(Q)awk -F '\t' '$$3 ~ /(^|\/)kgo$$/' $(out)/Module.symvers >$@

$(build)/install/libkgo.pc: $(here)/libkgo.pc.in
	@mkdir -p $(@D)
	$(Q)sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(version)|' $< >$@

$(build)/install/kgo.mk: userlib/kgo.mk
	@mkdir -p $(@D)
	$(Q)sed -e 's|^KGO_CPPFLAGS =.*|KGO_CPPFLAGS = -I$(includedir)|' \
		-e 's|^KGO_LIB ?=.*|KGO_LIB ?= $(LIBDIR)/libkgo.a|' $< >$@
