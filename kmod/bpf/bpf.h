/* SPDX-License-Identifier: GPL-2.0 */
/* Goroutines in BPF, as the device sees them. Only device.c is built for every kernel. */
#ifndef _KGO_BPF_BPF_H
#define _KGO_BPF_BPF_H

#include "user/user.h"

/* device.c: for the module's start-up. Returns what to add to the device, or an ERR_PTR(). */
const struct kgo_user_extension *kgo_bpf_init(void);

/* body.c: returns kgo_register_args.func, or an error that @why may explain. */
int kgo_bpf_register(struct kgo_user *user, const char *name, int fd, bool check_only,
		     char why[KGO_WHY_MAX]);

/* kfuncs.c */
int kgo_bpf_kfuncs_init(void);

/* handover.c */
int kgo_ioctl_take_over(struct kgo_user *user, void *args);
int kgo_ioctl_hand_back(struct kgo_user *user, void *args);

#endif /* _KGO_BPF_BPF_H */
