# SPDX-License-Identifier: GPL-2.0
#
# "make docs". Included by the top-level Makefile.

.PHONY: docs
docs:
	$(Q)$(vm)/setup.sh docs
	$(Q)KERNEL_DOC=$(abspath $(or $(KSRC),$(KDIR)))/scripts/kernel-doc \
		sphinx-build -q $(SPHINXOPTS) Documentation $(build)/docs
