# SPDX-License-Identifier: MIT
#
# Builds programs that have goroutines in BPF. A project's Makefile needs only:
#
#	KGO_PROGRAMS = hello
#	include /path/to/kgo/userlib/kgo.mk
#
# hello.bpf.c then becomes hello.skel.h, which declares "struct hello_bpf" for
# hello.c to include. CFLAGS, LDLIBS and so on apply as usual, and BPF_CFLAGS to
# the goroutines.

kgo-userlib := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)

KGO_CPPFLAGS = -I$(kgo-userlib)/include -I$(kgo-userlib)/../uapi
KGO_LDLIBS = -lbpf -pthread

# For its own target, clang does not look where Debian keeps <asm/types.h>.
# Version 3 of the instruction set has the atomic operations. Inside a loop the
# verifier tells paths apart even by dead variables, so that inlining multiplies its
# work, where a call only adds to it.
KGO_BPF_CFLAGS = -target bpf -mcpu=v3 -O2 -finline-hint-functions -g -Wall $(KGO_CPPFLAGS) \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu

# Linking leaves out the debug information that the kernel has no use for.
kgo-compile-bpf = $(CLANG) $(KGO_BPF_CFLAGS) $(BPF_CFLAGS) -MMD -MP -MT $@ -MF $(@:.o=.d) \
	-c -o $@.tmp $< && $(BPFTOOL) gen object $@ $@.tmp && rm $@.tmp
kgo-make-skeleton = $(BPFTOOL) gen skeleton $< name $(subst -,_,$(notdir $(<:.bpf.o=)))_bpf >$@

ifdef KGO_PROGRAMS
KGO_LIB ?= $(or $(wildcard $(kgo-userlib)/../build/lib/libkgo.a),$(wildcard $(kgo-userlib)/lib/*.c))
CFLAGS ?= -O2 -g -Wall

.PHONY: kgo-programs kgo-clean
.DELETE_ON_ERROR:
.SECONDARY:

kgo-programs: $(KGO_PROGRAMS)

$(KGO_PROGRAMS): %: %.c %.skel.h $(KGO_LIB)
	$(CC) -D_GNU_SOURCE $(KGO_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ \
		$(filter %.c %.o,$^) $(filter %.a,$^) $(KGO_LDLIBS) $(LDLIBS)

%.bpf.o: %.bpf.c
	$(kgo-compile-bpf)

%.skel.h: %.bpf.o
	$(kgo-make-skeleton)

kgo-clean:
	$(RM) $(foreach name,$(KGO_PROGRAMS),$(name) $(name).skel.h $(name).bpf.o $(name).bpf.d)

-include $(KGO_PROGRAMS:=.bpf.d)
endif
