/* SPDX-License-Identifier: GPL-2.0 */
/* The harness, and the fixtures that the tests of the user interface share. */
#ifndef KGO_SELFTEST_FIXTURE_H
#define KGO_SELFTEST_FIXTURE_H

#include "kselftest_harness.h"

#include "helpers.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 150

/* These define fixtures whose self->kgo is a runtime. The second also loads kgo_exports.ko. */
#define RUNTIME_FIXTURE(name)							\
	FIXTURE(name) { struct kgo *kgo; };					\
	FIXTURE_SETUP(name) { self->kgo = open_default(); }			\
	FIXTURE_TEARDOWN(name) { kgo_close(self->kgo); }

#define EXPORTS_FIXTURE(name)							\
	FIXTURE(name) { struct kgo *kgo; };					\
	FIXTURE_SETUP(name) { load_exports(); self->kgo = open_default(); }	\
	FIXTURE_TEARDOWN(name) { kgo_close(self->kgo); unload_exports(); }

#endif /* KGO_SELFTEST_FIXTURE_H */
