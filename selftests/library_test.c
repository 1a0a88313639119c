// SPDX-License-Identifier: GPL-2.0
/* What libkgo says when it cannot start, and how it finds the CPU quota. */
#include <linux/major.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "common/fixture.h"

/* The last of those that are set aside for local use. */
#define UNUSED_MINOR	254

static unsigned int ops_withheld;

/* In place of libc's, to make the module look older than it is. */
int ioctl(int fd, unsigned long cmd, ...)
{
	struct kgo_setup_args *args;
	va_list list;
	int ret;

	va_start(list, cmd);
	args = va_arg(list, void *);
	va_end(list);
	ret = syscall(SYS_ioctl, fd, cmd, args);
	if (!ret && cmd == KGO_IOC_SETUP)
		args->ops -= ops_withheld;
	return ret;
}

static bool open_fails(const struct kgo_options *options, int error, const char *advice)
{
	struct kgo *kgo;

	return kgo_open(&kgo, options) == error && !kgo && strstr(kgo_open_error(error), advice);
}

static void make_mounts_private(void)
{
	must_sys(unshare(CLONE_NEWNS));
	must_sys(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
}

static void cover(const char *dir)
{
	must_sys(mount("tmpfs", dir, "tmpfs", 0, NULL));
}

TEST(a_missing_device_says_to_load_the_module)
{
	make_mounts_private();
	cover("/dev");
	EXPECT_TRUE(open_fails(NULL, -ENOENT, "modprobe kgo"));
}

/* As in a container that was given the device before kgo was unloaded. */
TEST(a_stale_device_says_to_load_the_module)
{
	make_mounts_private();
	cover("/dev");
	must_sys(mknod("/dev/kgo", S_IFCHR | 0600, makedev(MISC_MAJOR, UNUSED_MINOR)));
	EXPECT_TRUE(open_fails(NULL, -ENODEV, "modprobe kgo"));
}

TEST(a_forbidden_device_says_how_to_get_access)
{
	become_nobody();
	EXPECT_TRUE(open_fails(NULL, -EACCES, "group kgo"));
}

TEST(a_device_with_another_abi_says_which_module_to_load)
{
	make_mounts_private();
	must_sys(mount("/dev/null", "/dev/kgo", NULL, MS_BIND, NULL));
	EXPECT_TRUE(open_fails(NULL, -EPROTO, "built with this library"));
}

TEST(a_module_that_lacks_an_operation_says_which_to_load)
{
	ops_withheld = 1;
	EXPECT_TRUE(open_fails(NULL, -EPROTO, "built with this library"));
}

TEST(bad_options_are_explained)
{
	EXPECT_TRUE(open_fails(&(struct kgo_options){ .sq_entries = 100 }, -EINVAL, "of two"));
	EXPECT_TRUE(open_fails(&(struct kgo_options){ .reserved = { 1 } }, -EINVAL, "kgo_options"));
}

TEST(the_largest_rings_work)
{
	struct kgo *kgo = open_with((struct kgo_options){ .sq_entries = KGO_SQ_ENTRIES_MAX });

	EXPECT_EQ(via_ring(kgo, kgo_op_nop()), 0);
	kgo_close(kgo);
}

/* As in a container on a version 1 host, which is shown only its own part of the hierarchy. */
TEST(the_quota_is_found_in_a_partly_mounted_v1_hierarchy)
{
	make_mounts_private();
	cover("/proc");
	EXPECT_EQ(kgo_cpu_quota(), 0);

	must_sys(mkdir("/proc/self", 0755));
	must_sys(mkdir("/proc/my cpu", 0755));
	must_sys(mkdir("/proc/my cpu/job", 0755));
	write_text("/proc/self", "cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/pod/job\n0::/v2\n");
	write_text("/proc/self", "mountinfo",
		   "30 1 0:1 / /proc/none rw - cgroup2 none rw\n"
		   "31 1 0:2 / /proc/none rw - cgroup none rw,cpuset\n"
		   "32 1 0:3 /po /proc/none rw - cgroup none rw,cpu,cpuacct\n"
		   "33 1 0:3 /pod /proc/my\\040cpu rw shared:9 - cgroup none rw,cpu,cpuacct\n");
	write_text("/proc/my cpu/job", "cpu.cfs_quota_us", "-1\n");
	write_text("/proc/my cpu/job", "cpu.cfs_period_us", "100000\n");
	EXPECT_EQ(kgo_cpu_quota(), 0);
	write_text("/proc/my cpu", "cpu.cfs_quota_us", "150000\n");
	write_text("/proc/my cpu", "cpu.cfs_period_us", "100000\n");
	EXPECT_EQ(kgo_cpu_quota(), 2);
}

TEST_HARNESS_MAIN
