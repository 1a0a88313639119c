// SPDX-License-Identifier: GPL-2.0
/*
 * The idle connections of the echo-idle case. Each is used once, so that its
 * handler is surely waiting. Prints a line when all are, and holds them until
 * its input ends.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "net.h"

/* One address has too few ports, and finding a free one slows down as they fill. */
#define CONNS_PER_ADDRESS 5000

int main(int argc, char **argv)
{
	struct rlimit files;
	char from[32], byte = 0;
	long count;

	if (argc != 3)
		errx(1, "usage: bench-echo-idle HOST:PORT COUNT");
	count = parse_count(argv[2]);
	files.rlim_cur = count + 16;
	files.rlim_max = files.rlim_cur;
	if (setrlimit(RLIMIT_NOFILE, &files))
		err(1, "setrlimit");

	for (long i = 0; i < count; i++) {
		int fd;

		snprintf(from, sizeof(from), "127.0.1.%ld", 1 + i / CONNS_PER_ADDRESS);
		fd = net_connect_from(from, argv[1]);
		if (write(fd, &byte, 1) != 1 || read(fd, &byte, 1) != 1)
			errx(1, "no reply on connection %ld", i);
	}
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
