/* SPDX-License-Identifier: GPL-2.0 */
/* The rows for sockets and files. */
#ifndef BENCH_IO_BPF_H
#define BENCH_IO_BPF_H

#include "../read.h"
#include "row.bpf.h"

/* For the cases that have files. */
long file_in, file_out;

ROW(pass_messages, args)
{
	__u64 batches = args->arg / size;
	char message[64] = {};

	kgo_for(batch, batches) {
		kgo_for(i, size)
			if (kgo_write(file_out, message, sizeof(message), KGO_FOREVER) < 0)
				return -EIO;
		kgo_for(i, size)
			if (kgo_read(file_in, message, sizeof(message), KGO_FOREVER) < 0)
				return -EIO;
	}
	return batches * size;
}

KGO_FUNC(reader, args)
{
	struct { char data[READ_SIZE]; } *block = kgo_local(typeof(*block));

	if (!block)
		return -ENOMEM;
	kgo_for(i, args->arg)
		if (kgo_pread(file_in, block->data, READ_SIZE,
			      read_offset(args->arg2 + i * READ_DEPTH), KGO_FOREVER) != READ_SIZE)
			return -EIO;
	return 0;
}

ROW(read_disk, args)
{
	__u64 each = args->arg / READ_DEPTH;

	kgo_for(first, READ_DEPTH)
		if (kgo_spawn(tasks, reader, .arg = each, .arg2 = first))
			return -EAGAIN;
	return finish(tasks, each * READ_DEPTH);
}

#endif /* BENCH_IO_BPF_H */
