// SPDX-License-Identifier: GPL-2.0
/*
 * The kgo-bpf rows. Each function that is named for a case gets the count and
 * the number of Ps, and returns how many operations it did.
 */
#include "chan.bpf.h"
#include "control.bpf.h"
#include "io.bpf.h"
#include "locks.bpf.h"
#include "sched.bpf.h"

char LICENSE[] SEC("license") = "GPL";
