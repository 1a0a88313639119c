# SPDX-License-Identifier: GPL-2.0

kgo-includes := $(addprefix -I,$(wildcard $(addprefix $(src)/,kmod/include uapi kmod)))
subdir-ccflags-y += $(kgo-includes)
subdir-asflags-y += $(kgo-includes)

kgo-dirs := kmod kmod/samples selftests/modules selftests/bench selftests/stress
obj-m += $(patsubst $(src)/%Kbuild,%,$(wildcard $(kgo-dirs:%=$(src)/%/Kbuild)))
