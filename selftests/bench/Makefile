# SPDX-License-Identifier: GPL-2.0
#
# The benchmark programs. Included by the top-level Makefile.

bench-dir := selftests/bench
bench-obj := $(build)/obj/$(bench-dir)
bench-echo := $(addprefix $(build)/bin/bench-echo-,epoll uring load idle)
bench-copy := $(addprefix $(build)/bin/bench-copy-,uring load)
bench-bpf := $(build)/bin/bench-bpf $(build)/bin/bench-echo-bpf

.PHONY: bench-programs bench-c-programs

bench-c-programs: $(build)/bin/bench-user $(bench-echo) $(bench-copy) $(bench-bpf)
	@:

# Go knows best what is out of date, a change of compiler included. There is no
# go.mod, whose language version would also select that version's runtime settings.
bench-programs: bench-c-programs
	$(Q)$(bench-dir)/go.sh build -o $(build)/bin/bench-go $(bench-dir)/go/*.go
	$(Q)$(bench-dir)/go.sh build -o $(build)/bin/bench-echo-go $(bench-dir)/echo/server.go
	$(Q)$(bench-dir)/go.sh build -o $(build)/bin/bench-copy-go $(bench-dir)/copy/server.go
	$(Q)$(bench-dir)/go.sh build -o $(build)/bin/bench-http-go $(bench-dir)/http/server.go

$(build)/bin/bench-user: $(patsubst %.c,$(build)/obj/%.o,$(wildcard $(bench-dir)/user/*.c)) \
	$(build)/lib/libkgo.a
$(bench-echo): $(build)/bin/bench-echo-%: $(bench-obj)/echo/%.o $(bench-obj)/echo/net.o
$(bench-copy): $(build)/bin/bench-copy-%: $(bench-obj)/copy/%.o $(bench-obj)/echo/net.o
$(build)/bin/bench-bpf: $(bench-obj)/bpf/rows.o $(build)/lib/libkgo.a
$(build)/bin/bench-echo-bpf: $(bench-obj)/bpf/echo.o $(bench-obj)/echo/net.o $(build)/lib/libkgo.a
$(bench-obj)/bpf/rows.o $(bench-obj)/bpf/echo.o: $(bench-obj)/%.o: $(bench-obj)/%.skel.h
$(bench-obj)/bpf/%.o: user-cflags += -I$(@D)
$(bench-bpf): LDLIBS += $(KGO_LDLIBS)
$(build)/bin/bench-user $(bench-echo) $(bench-copy) $(bench-bpf):
	$(call msg,LD)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -luring $(LDLIBS)

-include $(wildcard $(bench-obj)/*/*.d)
