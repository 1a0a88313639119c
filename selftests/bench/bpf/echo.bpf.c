// SPDX-License-Identifier: GPL-2.0
#include <kgo/bpf.h>

char LICENSE[] SEC("license") = "GPL";

KGO_FUNC(echo, args)
{
	struct { char data[4096]; } *buf = kgo_local(typeof(*buf));

	if (!buf)
		return -ENOMEM;
	kgo_loop {
		long n = kgo_read(args->conn, buf->data, sizeof(buf->data), KGO_FOREVER);

		if (n <= 0 || kgo_write(args->conn, buf->data, n, KGO_FOREVER) != n)
			break;
	}
	return 0;
}
