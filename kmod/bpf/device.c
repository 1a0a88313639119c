// SPDX-License-Identifier: GPL-2.0
/* The device's ioctls for BPF, and what they say on a kernel that lacks what it takes. */
#include <linux/module.h>
#include <linux/uaccess.h>

#include "bpf/admit.h"
#include "bpf/bpf.h"

/* Why there are no BPF goroutines, or NULL. The Kbuild file tests all but the last. */
static const char *what_is_missing(void)
{
	if (!IS_ENABLED(CONFIG_BPF_SYSCALL) || !IS_ENABLED(CONFIG_BPF_JIT))
		return "BPF goroutines need a kernel with CONFIG_BPF_SYSCALL and CONFIG_BPF_JIT";
	if (!IS_ENABLED(CONFIG_DEBUG_INFO_BTF_MODULES))
		return "BPF goroutines need a kernel with CONFIG_DEBUG_INFO_BTF_MODULES";
	if (!IS_ENABLED(CONFIG_KGO_BPF))
		return "BPF goroutines need Linux 6.12 or later";
#ifdef CONFIG_KGO_BPF
	if (!THIS_MODULE->btf_data_size)
		return "BPF goroutines need BTF in kgo.ko: build it with pahole and vmlinux";
#endif
	return NULL;
}

static struct kgo_user_extension extension __ro_after_init;
static const char *missing __ro_after_init;

static int ioctl_register(struct kgo_user *user, void *data)
{
	struct kgo_register_args *args = data;
	char why[KGO_WHY_MAX] = "";
	int ret = -EOPNOTSUPP;

	if (args->flags & ~KGO_REGISTER_CHECK_ONLY)
		return -EINVAL;
	if (IS_ENABLED(CONFIG_KGO_BPF) && !missing)
		ret = kgo_bpf_register(user, args->name, args->fd, args->flags, why);
	else
		strscpy(why, missing, sizeof(why));

	if (ret < 0 && args->why && copy_to_user(u64_to_user_ptr(args->why), why, strlen(why) + 1))
		return -EFAULT;
	args->func = ret;
	return min(ret, 0);
}

static const struct kgo_ioctl ioctls[] = {
	{ KGO_IOC_REGISTER, sizeof(struct kgo_register_args), true, ioctl_register },
#ifdef CONFIG_KGO_BPF
	{ KGO_IOC_TAKE_OVER, sizeof(struct kgo_take_over_args), true, kgo_ioctl_take_over },
	{ KGO_IOC_HAND_BACK, sizeof(struct kgo_hand_back_args), false, kgo_ioctl_hand_back },
#endif
	{}
};

/* Nothing needs undoing: the kfuncs go with the module, which every program holds. */
const struct kgo_user_extension * __init kgo_bpf_init(void)
{
	int err = 0;

	missing = what_is_missing();
	if (IS_ENABLED(CONFIG_KGO_BPF) && !missing) {
		err = kgo_bpf_admit_init() ?: kgo_bpf_kfuncs_init();
		extension.features = KGO_FEATURE_BPF;
	}
	extension.ioctls = ioctls;
	return err ? ERR_PTR(err) : &extension;
}
