// SPDX-License-Identifier: MIT
/* BPF goroutines: registering programs, and taking connections from them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "private.h"

static int call_register(struct kgo *kgo, uint32_t flags, const char *name, int program_fd,
			 char *why)
{
	struct kgo_register_args args = {
		.size = sizeof(args),
		.flags = flags,
		.fd = program_fd,
		.why = (uintptr_t)why,
	};
	int err;

	memcpy(args.name, name, strnlen(name, sizeof(args.name)));
	if (why)
		*why = '\0';
	err = kgo_ioctl(kgo, KGO_IOC_REGISTER, &args);
	if (err && why && !*why)
		snprintf(why, KGO_WHY_MAX, "%s", strerror(-err));
	return err ?: (int)args.func;
}

int kgo_register(struct kgo *kgo, const char *name, int program_fd, char *why)
{
	return call_register(kgo, 0, name, program_fd, why);
}

int kgo_check_register(struct kgo *kgo, const char *name, int program_fd, char *why)
{
	return call_register(kgo, KGO_REGISTER_CHECK_ONLY, name, program_fd, why);
}

int kgo_take_over(struct kgo *kgo, const struct kgo_cqe *cqe, struct kgo_handover **result)
{
	struct kgo_take_over_args args = { .size = sizeof(args), .ticket = cqe->value };
	struct kgo_handover *handover;
	int err;

	*result = NULL;
	/* With no room, this only asks for the lengths. */
	err = cqe->flags & KGO_CQE_HANDOVER ? kgo_ioctl(kgo, KGO_IOC_TAKE_OVER, &args) : -EINVAL;
	if (err)
		return err;
	handover = calloc(1, sizeof(*handover) + args.payload_len + 1 + args.unread_len);
	if (!handover)
		return -ENOMEM;

	*handover = (struct kgo_handover){
		.conn = cqe->result,
		.ticket = cqe->value,
		.payload = handover + 1,
		.payload_len = args.payload_len,
		.unread = (char *)(handover + 1) + args.payload_len + 1,
		.unread_len = args.unread_len,
	};
	args.payload = (uintptr_t)handover->payload;
	args.unread = (uintptr_t)handover->unread;
	err = kgo_ioctl(kgo, KGO_IOC_TAKE_OVER, &args);
	if (err)
		free(handover);
	else
		*result = handover;
	return err;
}

int kgo_hand_back(struct kgo *kgo, const struct kgo_handover *handover, int64_t result)
{
	struct kgo_hand_back_args args = {
		.size = sizeof(args),
		.unread_len = handover->unread_len,
		.ticket = handover->ticket,
		.unread = (uintptr_t)handover->unread,
		.result = result,
	};

	if (args.unread_len != handover->unread_len)
		return -EMSGSIZE;
	return kgo_ioctl(kgo, KGO_IOC_HAND_BACK, &args);
}
