# SPDX-License-Identifier: GPL-2.0
#
# The module of Documentation/module-tutorial.rst. Included by the top-level Makefile.

test test-host: $(out)/tutorial/tickets.ko

$(out)/tutorial/tickets.ko: Documentation/module-tutorial.rst selftests/tutorial/extract.sh \
		$(out)/kgo.ko
	$(Q)selftests/tutorial/extract.sh module $(@D)/source
	+$(Q)$(call build-client,$(@D)/source,$(@D))
