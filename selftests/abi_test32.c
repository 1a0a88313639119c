// SPDX-License-Identifier: GPL-2.0
/* The same cases, from a 32-bit program. */
#include "abi_test.c"

static_assert(sizeof(void *) == 4, "this must be built for 32 bits");
