# SPDX-License-Identifier: GPL-2.0
#
# The benchmark programs. Included by the top-level Makefile.

bench-dir := selftests/bench
bench-obj := $(build)/obj/$(bench-dir)
bench-echo := $(addprefix $(build)/bin/bench-echo-,epoll uring load idle)
bench-copy := $(addprefix $(build)/bin/bench-copy-,uring load)

.PHONY: bench-programs bench-c-programs

bench-c-programs: $(build)/bin/bench-user $(bench-echo) $(bench-copy)
	@:

# Go knows best what is out of date, a change of compiler included. There is no
# go.mod, whose language version would also select that version's runtime settings.
bench-programs: bench-c-programs
	$(Q)$(bench-dir)/go.sh build -o $(build)/bin/bench-go $(bench-dir)/go/*.go
	$(Q)$(bench-dir)/go.sh build -o $(build)/bin/bench-echo-go $(bench-dir)/echo/server.go
	$(Q)$(bench-dir)/go.sh build -o $(build)/bin/bench-copy-go $(bench-dir)/copy/server.go

$(build)/bin/bench-user: $(patsubst %.c,$(build)/obj/%.o,$(wildcard $(bench-dir)/user/*.c)) \
	$(build)/lib/libkgo.a
$(bench-echo): $(build)/bin/bench-echo-%: $(bench-obj)/echo/%.o $(bench-obj)/echo/net.o
$(bench-copy): $(build)/bin/bench-copy-%: $(bench-obj)/copy/%.o $(bench-obj)/echo/net.o
$(build)/bin/bench-user $(bench-echo) $(bench-copy):
	$(call msg,LD)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -luring $(LDLIBS)

-include $(wildcard $(bench-obj)/*/*.d)
