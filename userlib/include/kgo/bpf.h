/* SPDX-License-Identifier: MIT */
/*
 * The header for goroutines that are written in C and run as BPF. It needs no
 * vmlinux.h. Documentation/bpf.rst is the guide.
 *
 * A failure is a negative errno, the same as from the kernel API's call of that
 * name. Any call with a deadline may park, and can fail with -ECANCELED or
 * -ETIMEDOUT. A handle that is closed or was never valid gets -EBADF, and one of
 * the wrong kind -EBADFD.
 */
#ifndef KGO_BPF_H
#define KGO_BPF_H

#include <kgo/bpf/goroutine.h>
#include <kgo/bpf/io.h>
#include <kgo/bpf/sync.h>
#include <kgo/bpf/text.h>

#endif /* KGO_BPF_H */
