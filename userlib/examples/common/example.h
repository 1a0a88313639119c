/* SPDX-License-Identifier: MIT */
/* What the example servers share. On failure, each of these says why and exits. */
#ifndef KGO_EXAMPLE_H
#define KGO_EXAMPLE_H

#include <kgo.h>

#define NSEC_PER_SEC UINT64_C(1000000000)

/* Returns @result, unless it is a negative errno. */
int64_t check(int64_t result, const char *what);

/* Make a runtime, and allow the process as many files as it may have. */
struct kgo *open_runtime(void);

/*
 * HOST:PORT is a name, an IPv4 address or [an IPv6 one], and a number or a
 * service. An empty HOST is every address to listen on, and loopback to dial.
 */

/* A handle for a listening TCP socket. Reports the address on stderr. */
int64_t listen_on(struct kgo *kgo, const char *host_port);

/* Fill in up to @max addresses to dial, and return how many. */
size_t resolve(const char *host_port, struct kgo_sockaddr *addrs, size_t max);

/* The value of an option that is a number of seconds, in nanoseconds. */
uint64_t parse_seconds(const char *option, const char *text);

/* The value of an option that is a positive whole number. */
uint32_t parse_count(const char *option, const char *text);

#endif /* KGO_EXAMPLE_H */
