# SPDX-License-Identifier: GPL-2.0

include $(src)/kmod/Kbuild.features

kgo-flags := $(addprefix -I$(src)/,kmod/include uapi kmod) $(addprefix -DKGO_HAVE_,$(KGO_FEATURES))
subdir-ccflags-y += $(kgo-flags)
subdir-asflags-y += $(kgo-flags)

# The samples are built for the tests, which the tree that DKMS gets does not have.
kgo-dirs := kmod $(if $(wildcard $(src)/selftests), \
	kmod/samples selftests/modules selftests/bench selftests/stress)
obj-m += $(patsubst $(src)/%Kbuild,%,$(wildcard $(kgo-dirs:%=$(src)/%/Kbuild)))
