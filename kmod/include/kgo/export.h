/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_EXPORT_H
#define _KGO_EXPORT_H

#include <linux/ktime.h>
#include <linux/types.h>

struct kgo_chan;
struct kgo_export;
struct kgo_file;

/**
 * struct kgo_args - what a user program passed to a function, none of it checked
 * @arg: a number
 * @handle: a handle, or 0; see kgo_handle_chan() and kgo_handle_file()
 * @addr: a buffer in the program's memory; NULL for a server's handler
 * @data: for a server's handler, the server's copy of that buffer; else NULL
 * @len: the size of either
 * @deadline: when the program wants it to give up
 * @conn: if it handles a connection for a server, the connection; else NULL
 * @user_data: what its completions carry
 * @value: the function may set this, as a second result
 */
struct kgo_args {
	u64 arg;
	u64 handle;
	void __user *addr;
	const void *data;
	u32 len;
	ktime_t deadline;
	struct kgo_file *conn;
	u64 user_data;
	s64 value;
};

/**
 * typedef kgo_export_fn_t - a function that user programs can spawn
 * @args: what the program passed
 *
 * It runs as a goroutine in the program's runtime, with its memory and
 * credentials. If it spawns others, it must do so in a group that it destroys.
 *
 * Return: the result for its completion.
 */
typedef long (*kgo_export_fn_t)(struct kgo_args *args);

/**
 * kgo_export() - offer a function to every program that can open /dev/kgo
 * @name: what they look it up by; copied
 * @fn: the function
 *
 * Context: Process. May sleep.
 * Return: the export, or an ERR_PTR(): -EEXIST, -ENOMEM, -EINVAL for an empty
 * name, or -ENAMETOOLONG past 63 bytes.
 */
struct kgo_export *kgo_export(const char *name, kgo_export_fn_t fn);

/**
 * kgo_unexport() - withdraw a function, cancel its goroutines and wait for them
 * @export: what kgo_export() returned; an ERR_PTR() or NULL does nothing
 *
 * Afterwards the function does not run, and spawns of it complete with -ENOENT.
 *
 * Context: Process. May sleep. Not from the function itself.
 */
void kgo_unexport(struct kgo_export *export);

/**
 * kgo_post() - post a completion that reports progress, with %KGO_CQE_MORE
 * @args: what the calling function was given
 * @result: for the completion
 * @value: for the completion
 *
 * Context: May park, until @args->deadline, if the completion ring is full.
 * Return: 0, -ENOMEM, or -EPERM outside a user program's runtime.
 */
int kgo_post(const struct kgo_args *args, s64 result, s64 value);

/**
 * kgo_handle_chan() - the channel behind one of the program's handles
 * @handle: the handle
 *
 * Check kgo_chan_elem_size() before use: the program chose it.
 *
 * Context: Process. Never parks.
 * Return: a reference for kgo_chan_put(), or an ERR_PTR(): -EBADF, -EBADFD for
 * another kind of handle, or -EPERM outside a user program's runtime.
 */
struct kgo_chan *kgo_handle_chan(u64 handle);

/**
 * kgo_handle_file() - the file behind one of the program's handles
 * @handle: the handle
 *
 * Context: Process. Never parks.
 * Return: a reference for kgo_file_put(), or an ERR_PTR() as for kgo_handle_chan().
 */
struct kgo_file *kgo_handle_file(u64 handle);

#endif /* _KGO_EXPORT_H */
