# SPDX-License-Identifier: MIT
#
# Installing and packaging. Included by the top-level Makefile.
#
# After "make", installing writes nothing in the checkout, where root would own it.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
UDEVDIR ?= /etc/udev/rules.d
MODDIR ?= /lib/modules/$(release)/updates

here := userlib/install
includedir := $(PREFIX)/include
datadir := $(PREFIX)/share

# Without "make" before it, installing compiles no sample and no test module.
module-out := $(out)$(if $(wildcard $(out)/kgo.ko)$(filter all modules,$(goals)),,/alone)

# Each word is SOURCE:DESTINATION.
into = $(foreach file,$(2),$(file):$(1)/$(notdir $(file)))

user-programs = $(call into,$(PREFIX)/bin,$(tools)) $(call into,$(LIBDIR),$(build)/lib/$(soname))
user-data = \
	$(call into,$(includedir),$(wildcard userlib/include/*.h)) \
	$(call into,$(includedir)/kgo,$(wildcard userlib/include/kgo/*.h)) \
	$(call into,$(includedir)/kgo/bpf,$(wildcard userlib/include/kgo/bpf/*.h)) \
	$(call into,$(includedir)/linux,$(wildcard uapi/linux/*.h)) \
	$(call into,$(includedir)/kgo-kernel/kgo,$(wildcard kmod/include/kgo/*.h)) \
	$(call into,$(LIBDIR),$(build)/lib/libkgo.a) \
	$(call into,$(datadir)/doc/kgo,$(wildcard Documentation/*.rst Documentation/*.svg)) \
	$(foreach n,1 3 4,$(call into,$(datadir)/man/man$(n),$(wildcard $(here)/*.$(n)))) \
	$(here)/kgoctl.bash:$(datadir)/bash-completion/completions/kgoctl

source = $(firstword $(subst :, ,$(1)))
destination = '$(DESTDIR)$(lastword $(subst :, ,$(1)))'
install-each = $(foreach pair,$(2), \
	install -Dm$(1) $(call source,$(pair)) $(call destination,$(pair)) &&) true

# Usage: $(call install-output,PATH,COMMAND)
install-output = install -Dm644 /dev/null '$(DESTDIR)$(1)' && $(2) >'$(DESTDIR)$(1)'

# A package does these on the machine that it is installed on.
depmod = $(if $(DESTDIR),,$(Q)/sbin/depmod $(release))
ldconfig = $(if $(DESTDIR),,$(Q)test "$$(id -u)" != 0 || /sbin/ldconfig)

.PHONY: install install-module install-user uninstall deb $(out)/alone/kgo.ko

install: install-module install-user

$(out)/alone/kgo.ko:
	+$(Q)$(vm)/kbuild.sh $(KDIR) . $(@D) kgo-dirs=kmod $(if $(V),V=$(V))

install-module: $(module-out)/kgo.ko
	$(Q)install -Dm644 $< '$(DESTDIR)$(MODDIR)/kgo.ko'
	$(Q)$(CROSS_COMPILE)strip --strip-debug '$(DESTDIR)$(MODDIR)/kgo.ko'
	$(Q)$(call install-output,$(MODDIR)/kgo.symvers, \
		awk -F '\t' '$$3 ~ /(^|\/)kgo$$/' $(<D)/Module.symvers)
	$(Q)install -Dm644 $(here)/60-kgo.rules '$(DESTDIR)$(UDEVDIR)/60-kgo.rules'
	$(depmod)

install-user: $(foreach pair,$(user-programs) $(user-data),$(call source,$(pair)))
	$(Q)$(call install-each,755,$(user-programs))
	$(Q)$(call install-each,644,$(user-data))
	$(Q)ln -sf $(soname) '$(DESTDIR)$(LIBDIR)/libkgo.so'
	$(Q)$(call install-output,$(LIBDIR)/pkgconfig/libkgo.pc, \
		sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(version)|' \
			$(here)/libkgo.pc.in)
	$(Q)$(call install-output,$(datadir)/kgo/kgo.mk, \
		sed -e 's|^KGO_CPPFLAGS =.*|KGO_CPPFLAGS = -I$(includedir)|' \
			-e 's|^KGO_LIB ?=.*|KGO_LIB ?= $(LIBDIR)/libkgo.a|' userlib/kgo.mk)
	$(ldconfig)

uninstall:
	$(Q)rm -f $(foreach file,$(user-programs) $(user-data) $(PREFIX)/bin/kgoctl \
		$(LIBDIR)/libkgo.so $(LIBDIR)/pkgconfig/libkgo.pc $(datadir)/kgo/kgo.mk \
		$(MODDIR)/kgo.ko $(MODDIR)/kgo.symvers $(UDEVDIR)/60-kgo.rules, \
		$(call destination,$(file)))
	$(Q)for dir in $(foreach dir,kgo/bpf kgo kgo-kernel/kgo kgo-kernel,'$(includedir)/$(dir)') \
			'$(datadir)/kgo' '$(datadir)/doc/kgo' '$(MODDIR)'; do \
		test ! -d '$(DESTDIR)'"$$dir" || \
		rmdir --ignore-fail-on-non-empty '$(DESTDIR)'"$$dir"; \
	done
	$(depmod)
	$(ldconfig)

deb:
	$(Q)$(vm)/setup.sh build deb
	$(Q)$(here)/deb.sh $(version) $(build)/deb
