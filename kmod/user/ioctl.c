// SPDX-License-Identifier: GPL-2.0
/* The table of ioctls, and those that run no operation. */
#include <linux/file.h>

#include "user/user.h"

static int signal_goroutine(struct kgo_user *user, const struct kgo_id_args *args,
			    void (*signal)(struct kgo_g *g))
{
	struct kgo_handle *handle;

	if (args->reserved)
		return -EINVAL;
	handle = kgo_handle_get(&user->handles, args->id, &kgo_goroutine_handle);
	if (IS_ERR(handle))
		return -ESRCH;
	signal(handle->object);
	kgo_handle_put(handle);
	return 0;
}

static void resume_or_unpark(struct kgo_g *g)
{
	if (!kgo_g_resume(g))
		kgo_unpark(g);
}

static int ioctl_park(struct kgo_user *user, void *args)
{
	return signal_goroutine(user, args, kgo_g_suspend);
}

static int ioctl_unpark(struct kgo_user *user, void *args)
{
	return signal_goroutine(user, args, resume_or_unpark);
}

static int ioctl_cancel(struct kgo_user *user, void *args)
{
	return signal_goroutine(user, args, kgo_cancel);
}

static int ioctl_import(struct kgo_user *user, void *data)
{
	struct kgo_fd_args *args = data;
	struct file *filp = fget(args->fd);
	struct kgo_handle *handle;
	long id;

	if (!filp)
		return -EBADF;
	handle = kgo_handle_reserve(&user->handles);
	id = PTR_ERR_OR_ZERO(handle) ?:
	     kgo_handle_install(handle, &kgo_file_handle, kgo_policy_import(&user->policy, filp));
	fput(filp);
	args->handle = id;
	return min(id, 0L);
}

static int ioctl_export(struct kgo_user *user, void *data)
{
	struct kgo_fd_args *args = data;
	struct kgo_handle *handle = kgo_handle_get(&user->handles, args->handle, &kgo_file_handle);
	struct file *filp;

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	filp = kgo_file_export(handle->object);
	kgo_handle_put(handle);
	if (IS_ERR(filp))
		return PTR_ERR(filp);

	args->fd = get_unused_fd_flags(O_CLOEXEC);
	if (args->fd < 0) {
		fput(filp);
		return args->fd;
	}
	fd_install(args->fd, filp);
	return 0;
}

static int ioctl_lookup(struct kgo_user *user, void *data)
{
	struct kgo_lookup_args *args = data;
	int ret = kgo_func_lookup(&user->funcs, args->name);

	args->func = ret;
	return min(ret, 0);
}

static int ioctl_maxprocs(struct kgo_user *user, void *data)
{
	struct kgo_maxprocs_args *args = data;
	int ret = args->reserved ? -EINVAL : kgo_set_maxprocs(user->rt, args->maxprocs);

	args->previous = ret;
	return min(ret, 0);
}

static struct kgo_counters abi_counters(const struct kgo_p_counters *counters)
{
	return (struct kgo_counters){
		.runs = counters->runs,
		.spawns = counters->spawns,
		.steals = counters->steals,
		.stolen = counters->stolen,
		.global_gets = counters->global_gets,
		.overflows = counters->overflows,
		.inbox_gets = counters->inbox_gets,
		.preemptions = counters->preemptions,
		.stack_copies = counters->stack_copies,
	};
}

static int ioctl_stats(struct kgo_user *user, void *data)
{
	struct kgo_stats_args *args = data;
	struct kgo_runtime_stats stats;

	kgo_runtime_stats(user->rt, &stats);
	args->ps = stats.ps;
	args->procs = stats.procs;
	args->idle_procs = stats.idle_procs;
	args->threads = stats.threads;
	args->idle_threads = stats.idle_threads;
	args->global_queued = stats.global_queued;
	args->goroutines = stats.goroutines;
	args->stacks = stats.stacks;
	args->handles = READ_ONCE(user->handles.count);
	args->wakeups = stats.wakeups;
	args->handoffs = stats.handoffs;
	args->world_stops = stats.world_stops;
	args->total = abi_counters(&stats.total);
	return 0;
}

static int ioctl_p_stats(struct kgo_user *user, void *data)
{
	struct kgo_p_stats_args *args = data;
	struct kgo_p_stats stats;
	int err = args->reserved ? -EINVAL : kgo_p_stats(user->rt, args->index, &stats);

	if (err)
		return err;
	args->cpu = stats.cpu;
	args->queued = stats.queued;
	args->flags = (stats.active ? KGO_P_IS_ACTIVE : 0) | (stats.running ? KGO_P_IS_RUNNING : 0);
	args->counters = abi_counters(&stats.counters);
	return 0;
}

/* The most frequent first. */
const struct kgo_ioctl kgo_ioctls[] = {
	{ KGO_IOC_ENTER,	sizeof(struct kgo_enter_args),		false,	kgo_ioctl_enter },
	{ KGO_IOC_CALL,		sizeof(struct kgo_run_args),		true,	kgo_ioctl_call },
	{ KGO_IOC_SPAWN,	sizeof(struct kgo_run_args),		true,	kgo_ioctl_spawn },
	{ KGO_IOC_UNPARK,	sizeof(struct kgo_id_args),		false,	ioctl_unpark },
	{ KGO_IOC_PARK,		sizeof(struct kgo_id_args),		false,	ioctl_park },
	{ KGO_IOC_CANCEL,	sizeof(struct kgo_id_args),		false,	ioctl_cancel },
	{ KGO_IOC_IMPORT,	sizeof(struct kgo_fd_args),		true,	ioctl_import },
	{ KGO_IOC_EXPORT,	sizeof(struct kgo_fd_args),		true,	ioctl_export },
	{ KGO_IOC_LOOKUP,	sizeof(struct kgo_lookup_args),		true,	ioctl_lookup },
	{ KGO_IOC_MAXPROCS,	sizeof(struct kgo_maxprocs_args),	true,	ioctl_maxprocs },
	{ KGO_IOC_STATS,	sizeof(struct kgo_stats_args),		true,	ioctl_stats },
	{ KGO_IOC_P_STATS,	sizeof(struct kgo_p_stats_args),	true,	ioctl_p_stats },
	{}
};
