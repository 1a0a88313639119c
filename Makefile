# SPDX-License-Identifier: GPL-2.0
#
# Documentation/testing.rst describes the targets and their variables.

MAKEFLAGS += -rR --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))

# CMD is shell text: keep make from expanding it, here or in a sub-make.
export KGO_CMD := $(value CMD)
unexport CMD
MAKEOVERRIDES :=

Q := $(if $(V),,@)
msg = @printf '  %-7s %s\n' $(1) $@

build := build
vm := selftests/vm
goals := $(or $(MAKECMDGOALS),all)
guest-goals := $(filter vm test test-faults test-install stress coverage demo \
	bench lint,$(goals))

# The output of a set-up script, whose failure stops the build.
checked = $(shell $(1))$(if $(filter-out 0,$(.SHELLSTATUS)),$(error set-up failed))

# To boot a tree is to make it the guest kernel.
ifneq ($(and $(KDIR),$(filter-out lint,$(guest-goals))),)
  override export KERNEL := $(or $(realpath $(wildcard $(KDIR))),$(error there is no $(KDIR)))
  override undefine KDIR
endif

ifneq ($(if $(KDIR),,$(filter-out clean deb install-user,$(goals))),)
  ifeq ($(KERNEL)$(guest-goals),)
    KDIR := $(patsubst %/Makefile,%,$(wildcard /lib/modules/$(shell uname -r)/build/Makefile))
    $(if $(KDIR),,$(if $(filter install install-module uninstall,$(goals)), \
      $(error the running kernel has no headers: install them, or set KDIR)))
    $(if $(KDIR),,$(info kgo: the running kernel has no headers; building for the guest kernel))
  endif
  export KERNEL ?= $(if $(filter stress coverage,$(goals)),debug,6.12)
  ifeq ($(KDIR),)
    purposes := build $(guest-goals) $(if $(filter-out lint,$(guest-goals)),vm)
    KDIR := $(call checked,$(vm)/setup.sh $(purposes) && $(vm)/kernel.sh $(KERNEL))/build
    sysroot := $(call checked,$(vm)/root.sh $(KDIR))
  endif
endif

# An arm64 guest has a root of its own, and its programs are built against that.
ifdef sysroot
  export ARCH := arm64
  export CROSS_COMPILE ?= aarch64-linux-gnu-
  CC := $(CROSS_COMPILE)gcc --sysroot=$(sysroot)
  export CC32 := arm-linux-gnueabihf-gcc -static
  export PKG_CONFIG_SYSROOT_DIR := $(sysroot)
  export PKG_CONFIG_LIBDIR := $(sysroot)/usr/lib/aarch64-linux-gnu/pkgconfig
else
  CC := $(CROSS_COMPILE)gcc
  # Debian links <asm/...> into place only with gcc-multilib, which excludes cross compilers.
  export CC32 := $(CC) -m32 -idirafter /usr/include/x86_64-linux-gnu
endif
AR := $(CROSS_COMPILE)ar

release := $(if $(KDIR),$(call checked,cut -d'"' -f2 $(KDIR)/include/generated/utsrelease.h))

# Counting slows every test, so modules that count are a build of their own.
export COVERAGE ?= $(if $(filter stress coverage,$(goals)),1)
out := $(build)/$(release)$(if $(COVERAGE),-coverage)
build := $(build)$(if $(sysroot),/arm64)

# kselftest and checkpatch come from the kernel's source.
ifneq ($(filter test test-host selftests lint,$(goals)),)
  ifneq ($(wildcard $(KDIR)/tools/testing/selftests/kselftest/ktap_helpers.sh),)
    KSRC ?= $(KDIR)
  endif
  export KSRC := $(abspath $(or $(KSRC),$(call checked,$(vm)/kernel.sh source)))
endif

.PHONY: all modules programs selftests vm test test-faults test-install test-host stress \
	coverage demo bench lint clean FORCE
.DELETE_ON_ERROR:

all: modules programs

include Documentation/Makefile
include userlib/Makefile
include userlib/kgoctl/Makefile
include userlib/install/Makefile
include selftests/bench/Makefile
include selftests/stress/Makefile
include selftests/tutorial/Makefile

# Starting kbuild takes a second or two, so do it only after a change.
# Directories are listed to notice files that come and go.
module-dirs := $(wildcard kmod uapi selftests/modules selftests/bench/kernel selftests/stress/kernel)
module-sources := Kbuild $(wildcard selftests/*.h selftests/*/*.h selftests/*/Kbuild) \
	$(shell find $(module-dirs) -type d -o -name '*.[chS]' -o -name 'Kbuild*')

modules: $(out)/kgo.ko
	@:

# Two trees can have the same release.
$(out)/kdir: FORCE
	@mkdir -p $(@D) && realpath $(KDIR) | cmp -s - $@ || realpath $(KDIR) >$@

$(out)/kgo.ko: $(module-sources) $(KDIR)/Module.symvers $(out)/kdir
	$(Q)rm -rf $(out)/gcov
	+$(Q)$(vm)/kbuild.sh $(KDIR) . $(out) $(if $(V),V=$(V)) $(if $(W),W=$(W))

selftests: $(build)/lib/libkgo.a $(build)/lib32/libkgo.a
	$(Q)$(MAKE) -C selftests BUILD=$(CURDIR)/$(build) CC='$(CC)'

# Usage: $(call build-client,SOURCE,OUTPUT), for modules that use kgo.
build-client = $(vm)/kbuild.sh $(KDIR) $(1) $(2) \
	KBUILD_EXTRA_SYMBOLS=$(CURDIR)/$(out)/Module.symvers \
	KCPPFLAGS='-I$(CURDIR)/kmod/include -I$(CURDIR)/uapi'

ifdef MOD
mod-out := $(out)/mod/$(notdir $(abspath $(MOD)))

.PHONY: mod
vm: mod
mod: modules
	+$(Q)$(call build-client,$(MOD),$(mod-out))
endif

vm-options = --kernel $(KERNEL) $(if $(MEMORY),--memory $(MEMORY)) \
	$(if $(APPEND),--append "$$APPEND") $(if $(GDB),--gdb)

vm: all
	$(Q)$(vm)/run.sh $(vm-options) $(if $(CPUS),--cpus $(CPUS)) \
		$(if $(TIMEOUT),--timeout $(TIMEOUT)) $(if $(MOD),--modules $(mod-out)) \
		$(if $(KGO_CMD),-- bash -c "$$KGO_CMD")

test: all selftests
	$(Q)selftests/tally.sh $(vm)/test.sh $(vm-options)

test-faults: all
	+$(Q)selftests/tally.sh $(vm)/check.sh

test-install: all
	$(Q)selftests/tally.sh $(vm)/install$(if $(FULL),-full).sh $(KDIR)

test-host: all selftests
	$(Q)selftests/tally.sh selftests/run.sh

$(out)/stripped/%.ko: $(out)/kgo.ko
	@mkdir -p $(@D)
	$(Q)$(CROSS_COMPILE)objcopy --strip-debug $(out)/$*.ko $@

stress: all stress-programs $(out)/stripped/kgo.ko $(out)/stripped/kgo_torture.ko
	$(Q)$(vm)/stress.sh $(vm-options)

coverage:
	$(Q)$(vm)/coverage.sh $(out)

demo: all
	$(Q)$(vm)/demo.sh

bench: all bench-programs
	$(Q)selftests/bench/run.sh

lint:
	$(Q)$(MAKE) -k -f selftests/lint.mk KDIR=$(KDIR) $(if $(FILES),checkpatch)

clean:
	rm -rf $(build)
