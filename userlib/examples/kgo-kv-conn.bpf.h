/* SPDX-License-Identifier: MIT */
/*
 * kgo-kv's buffers. A command is a few short words, and a call of kgo's for each would
 * cost more than the rest of it. So they are in a kgo_local(), where the program reads
 * and writes them itself.
 *
 * The verifier knows only that an offset is within its buffer, not how much follows
 * it. So each buffer has room for the longest access after its end.
 */
#ifndef KGO_KV_CONN_BPF_H
#define KGO_KV_CONN_BPF_H

#include <kgo/bpf.h>

#define IN_SIZE		16384		/* also the longest inline command */
#define OUT_SIZE	12288
#define READ_MAX	OUT_SIZE	/* the verifier adds this to the highest offset */
#define PIECE_MAX	(1024 + 16)	/* the longest word or reply */

struct piece {
	char data[PIECE_MAX];
};

struct conn {
	kgo_handle file;
	unsigned long next, end;	/* of the unread input, which a NUL follows */
	unsigned long to_skip;		/* bytes that are yet to come, and not wanted */
	unsigned long out_len;
	char in[IN_SIZE + PIECE_MAX];
	char out[OUT_SIZE + PIECE_MAX];
};

static inline struct piece *input_at(struct conn *conn, unsigned long offset)
{
	return (struct piece *)&conn->in[offset % IN_SIZE];
}

static inline unsigned long unread(const struct conn *conn)
{
	return conn->end - conn->next;
}

/* Good until the next refill(). */
static inline kgo_str input_str(struct conn *conn, unsigned long offset, unsigned long len)
{
	return kgo_str_of(input_at(conn, offset), len);
}

static inline void skip(struct conn *conn, unsigned long len)
{
	conn->to_skip = len > unread(conn) ? len - unread(conn) : 0;
	conn->next += len - conn->to_skip;
}

static long flush(struct conn *conn)
{
	long len = conn->out_len;
	long sent = len ? kgo_write(conn->file, conn->out, len, KGO_FOREVER) : 0;

	conn->out_len = 0;
	return sent == len ? 0 : sent < 0 ? sent : -EPIPE;
}

/* Send the replies so far, and wait for more input. Fails as kgo_buf_read_line() does. */
static long refill(struct conn *conn)
{
	unsigned long kept = unread(conn), room;
	long got = flush(conn);

	if (got)
		return got;
	if (kept && conn->next)
		kgo_str_copy(conn->in, input_str(conn, conn->next, kept));
	barrier_var(kept);
	if (kept >= IN_SIZE)
		return -EMSGSIZE;

	room = IN_SIZE - kept;
	barrier_var(room);
	got = kgo_read(conn->file, &conn->in[kept], room < READ_MAX ? room : READ_MAX, KGO_FOREVER);
	if (got <= 0)
		return got ?: kept ? -EPROTO : -ENODATA;
	conn->next = 0;
	conn->end = kept + got;
	conn->in[kept + got] = '\0';
	if (conn->to_skip)
		skip(conn, conn->to_skip);
	return 0;
}

/* Where the next reply goes, or NULL if it is time to flush. The caller adds to out_len. */
static inline struct piece *next_reply(struct conn *conn)
{
	unsigned long offset = conn->out_len;

	return offset < OUT_SIZE ? (struct piece *)&conn->out[offset] : NULL;
}

#endif /* KGO_KV_CONN_BPF_H */
