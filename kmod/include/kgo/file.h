/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_FILE_H
#define _KGO_FILE_H

#include <kgo/select.h>

#include <linux/ktime.h>
#include <linux/types.h>
#include <linux/uio.h>

/**
 * DOC: Files
 *
 * A struct kgo_file is a socket, pipe, eventfd, timerfd, regular file or block
 * device. Any number of goroutines and threads may use one at once.
 *
 * Calls that make a file take a group, which closes the file when it ends if
 * nobody has by then. With NULL, closing it is up to the caller. They fail with
 * -ECANCELED if the group has ended.
 *
 * Besides a safe point's errors and those of the matching system call, every
 * call fails with -EBADF once the file is closed. With the deadline %KGO_NOW a
 * call does what it can without waiting, and otherwise returns -ETIMEDOUT.
 */

struct file;
struct kgo_file;
struct kgo_group;

#define KGO_AT_POS ((loff_t)-1)	/* the offset that means the file's own position */

/**
 * kgo_open() - open a regular file, block device or FIFO by name
 * @group: its owner, or NULL
 * @path: as for filp_open()
 * @flags: as for filp_open()
 * @mode: as for filp_open()
 *
 * Context: May park.
 * Return: the file, or an ERR_PTR() as for filp_open() and kgo_file_import().
 */
struct kgo_file *kgo_open(struct kgo_group *group, const char *path, int flags, umode_t mode);

/**
 * kgo_file_import() - use a file that is already open
 * @group: the owner of the result, or NULL
 * @filp: the file; kgo takes a reference of its own
 *
 * Context: Process. May sleep.
 * Return: the file, or an ERR_PTR(): -EOPNOTSUPP unless it is a TCP, UDP or Unix
 * socket, a pipe, an eventfd, a timerfd, a block device, or a regular file that
 * stores data, unlike those of procfs and sysfs.
 */
struct kgo_file *kgo_file_import(struct kgo_group *group, struct file *filp);

/**
 * kgo_file_export() - get at the kernel's file, to install or configure it
 * @file: the file
 *
 * Context: Process.
 * Return: a reference for fput(), or an ERR_PTR(): -EOPNOTSUPP if borrowed.
 */
struct file *kgo_file_export(struct kgo_file *file);

/**
 * kgo_close() - close a file
 * @file: the file, which is freed unless kgo_file_get() keeps it
 *
 * Calls that wait on it fail with -EBADF. Unless the kernel's file has other
 * users it is released now, so a connection's FIN goes at once.
 *
 * Context: Process. May sleep, but never parks.
 */
void kgo_close(struct kgo_file *file);

/**
 * kgo_file_get() - keep a pointer to a file usable after the file is closed
 * @file: the file
 *
 * Needed by whoever may start a call, or be in a select, while another closes
 * the file. Closing it again does nothing.
 *
 * Context: Any.
 * Return: @file.
 */
struct kgo_file *kgo_file_get(struct kgo_file *file);

/**
 * kgo_file_put() - undo kgo_file_get()
 * @file: the file
 *
 * Context: Any but NMI.
 */
void kgo_file_put(struct kgo_file *file);

/**
 * kgo_read() - wait for data, and read what there is
 * @file: the file
 * @data: where to
 * @len: the most to read
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: how many bytes, or 0 at the end of the file.
 */
ssize_t kgo_read(struct kgo_file *file, void *data, size_t len, ktime_t deadline);

/**
 * kgo_write() - write all of a buffer
 * @file: the file
 * @data: what to write
 * @len: how much
 * @deadline: when to give up
 *
 * Writes to one struct kgo_file take turns, so they never interleave. From
 * kernel memory, an eventfd takes only the value 1.
 *
 * Context: May park.
 * Return: @len; or, if something stopped it, how many bytes went; or the error,
 * if none did. The error of a broken connection is then left for the next call.
 */
ssize_t kgo_write(struct kgo_file *file, const void *data, size_t len, ktime_t deadline);

/**
 * kgo_read_iter() - kgo_read() into any kind of memory, at any offset
 * @file: the file
 * @iter: where to; advanced past what was read
 * @offset: where from, in a regular file or block device, or %KGO_AT_POS
 * @deadline: when to give up. A request that a disk or file system has been
 *	given is waited for regardless.
 *
 * Context: May park.
 * Return: as kgo_read(), or -ESPIPE for an offset in a stream.
 */
ssize_t kgo_read_iter(struct kgo_file *file, struct iov_iter *iter, loff_t offset,
		      ktime_t deadline);

/**
 * kgo_write_iter() - kgo_write() from any kind of memory, at any offset
 * @file: the file
 * @iter: what to write; advanced past what was written
 * @offset: as for kgo_read_iter()
 * @deadline: as for kgo_read_iter()
 *
 * Context: May park.
 * Return: as kgo_write(), or -ESPIPE for an offset in a stream.
 */
ssize_t kgo_write_iter(struct kgo_file *file, struct iov_iter *iter, loff_t offset,
		       ktime_t deadline);

/**
 * kgo_fsync() - write a regular file or block device out
 * @file: the file
 * @data_only: as fdatasync()
 *
 * Context: May park.
 * Return: 0.
 */
int kgo_fsync(struct kgo_file *file, bool data_only);

/**
 * kgo_wait_readable() - wait until a read or accept would not have to
 * @file: the file
 * @deadline: when to give up
 *
 * A handler calls this between requests, to hear when its server drains.
 *
 * Context: May park.
 * Return: 0, or -ESHUTDOWN if there is nothing to read and kgo_draining().
 */
int kgo_wait_readable(struct kgo_file *file, ktime_t deadline);

/*
 * For select, with a file as the object: ready when a read or accept, or a
 * write, would not wait. A connection that is draining counts as readable.
 */
extern const struct kgo_source kgo_file_readable_source;
extern const struct kgo_source kgo_file_writable_source;

/**
 * kgo_case_readable() - a case of a select, ready when a read or accept would not wait
 * @file: the file
 *
 * Return: the case.
 */
static inline struct kgo_case kgo_case_readable(struct kgo_file *file)
{
	return kgo_case_source(&kgo_file_readable_source, file);
}

/**
 * kgo_case_writable() - a case of a select, ready when a write would not wait
 * @file: the file
 *
 * Return: the case.
 */
static inline struct kgo_case kgo_case_writable(struct kgo_file *file)
{
	return kgo_case_source(&kgo_file_writable_source, file);
}

#endif /* _KGO_FILE_H */
