/* SPDX-License-Identifier: GPL-2.0 */
/* The workload of the cases that read and write blocks, which go/read.go repeats. */
#ifndef BENCH_READ_H
#define BENCH_READ_H

#define READ_DISK	"/dev/nullb0"
#define SCRATCH_DIR	"/dev/shm"
#define READ_SIZE	4096
#define READ_BLOCKS	1024
#define READ_DEPTH	32

/* Where read number @n goes. The odd stride visits every block, and never two in a row. */
static inline long read_offset(unsigned long n)
{
	return n * 389 % READ_BLOCKS * READ_SIZE;
}

#endif /* BENCH_READ_H */
