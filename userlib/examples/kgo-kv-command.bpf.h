/* SPDX-License-Identifier: MIT */
/* Reading Redis's commands, in either of their forms. */
#ifndef KGO_KV_COMMAND_BPF_H
#define KGO_KV_COMMAND_BPF_H

#include "kgo-kv-conn.bpf.h"

#define KEY_MAX		64
#define VALUE_MAX	1024
#define KEYS_MAX	1024		/* in one DEL or EXISTS */
#define BULK_MAX	(512 << 20)	/* as in Redis, a longer argument is a protocol error */
#define DIGITS_MAX	10
#define WORDS_PER_STEP	3		/* the verifier follows each */

struct key {
	__u64 words[KEY_MAX / 8];	/* padded with zeroes */
	long len;
};

enum verb { UNKNOWN, GET, SET, INCR, DEL, EXISTS, PING, ECHO, HTTP };

struct command {
	enum verb verb;
	bool too_long;		/* one of its words did not fit */
	long count;		/* of its words, with the verb; 0 between commands */
	long words;		/* read so far */
	long number;		/* on the line that read_number() saw last */
	long number_line;	/* that line's length */
	unsigned long last_at;	/* where its last word is in the input */
	unsigned long last_len;
	struct key key;
};

struct keys {
	struct key key[KEYS_MAX];
};

/* Apart from the command, so that only connections which need this many have room for them. */
static struct key *nth_key(unsigned long n)
{
	struct keys *keys = kgo_local(struct keys);

	return keys ? kgo_element(keys->key, n) : NULL;
}

/* The first @len bytes of @word, which are fewer than 8. */
static inline __u64 first_bytes(__u64 word, unsigned long len)
{
	return word & ((1ULL << 8 * len) - 1);
}

#define WORD(literal) (((union { char bytes[8]; __u64 word; }){ literal }).word)

static inline enum verb parse_verb(const __u64 *data, unsigned long len)
{
	/* This makes letters small, and nothing else into a letter. */
	__u64 word = len < 8 ? first_bytes(*data | WORD("        "), len) : 0;

	return word == WORD("get") ? GET : word == WORD("set") ? SET :
	       word == WORD("incr") ? INCR : word == WORD("del") ? DEL :
	       word == WORD("exists") ? EXISTS : word == WORD("ping") ? PING :
	       word == WORD("echo") ? ECHO :
	       word == WORD("post") ? HTTP :
	       word == WORD("host:") && ((const char *)data)[4] == ':' ? HTTP : UNKNOWN;
}

static inline bool set_key(struct key *key, const __u64 *data, unsigned long len)
{
	if (!key || len > KEY_MAX)
		return false;
	*key = (struct key){ .len = len };
#pragma unroll
	for (int i = 0; i < KEY_MAX / 8; i++, len -= 8) {
		if (len < 8) {
			key->words[i] = first_bytes(data[i], len);
			break;
		}
		key->words[i] = data[i];
	}
	return true;
}

static bool add_key(struct command *cmd, const __u64 *data, unsigned long len)
{
	return set_key(nth_key(cmd->words - 1), data, len);
}

static void add_word(struct conn *conn, struct command *cmd, unsigned long at, unsigned long len)
{
	const __u64 *data = (const __u64 *)input_at(conn, at);
	bool fits = len <= VALUE_MAX;

	cmd->last_at = at;
	cmd->last_len = len;
	if (!cmd->words)
		cmd->verb = parse_verb(data, len);
	else if (cmd->verb == DEL || cmd->verb == EXISTS)
		fits = add_key(cmd, data, len);
	else if (cmd->words == 1 && cmd->verb != PING && cmd->verb != ECHO)
		fits = set_key(&cmd->key, data, len);
	if (!fits)
		cmd->too_long = true;
	cmd->words++;
}

static inline unsigned long digit_value(__u8 byte)
{
	return byte - (unsigned long)'0';
}

/* The byte at @offset in the unread input is not as it should be, perhaps for not being there. */
static inline long bad_line(const struct conn *conn, unsigned long offset)
{
	return offset < unread(conn) ? -EBADMSG : -EAGAIN;
}

/*
 * The functions that read return 0 or an errno: -EBADMSG for bad syntax, or -EAGAIN,
 * having taken nothing, if they need more input.
 *
 * This one only looks, at a line such as "$12\r\n". What it finds goes through memory,
 * or the verifier would follow each count of digits to the end of the command.
 */
static long read_number(struct conn *conn, struct command *cmd, unsigned long skipped)
{
	const char *line = input_at(conn, conn->next)->data;
	unsigned long len = skipped, number = digit_value(line[len]);

	if (number > 9)
		return bad_line(conn, len);
#pragma nounroll
	while (digit_value(line[++len]) <= 9 && len <= DIGITS_MAX)
		number = 10 * number + digit_value(line[len]);

	if (line[len] != '\r')
		return bad_line(conn, len);
	cmd->number = number;
	cmd->number_line = len + 2;
	return line[len + 1] == '\n' ? 0 : bad_line(conn, len + 1);
}

static inline long read_bulk(struct conn *conn, struct command *cmd)
{
	unsigned long len;
	long err;

	if (input_at(conn, conn->next)->data[0] != '$' || !unread(conn))
		return unread(conn) ? -EBADMSG : -EAGAIN;
	err = read_number(conn, cmd, 1);
	if (err)
		return err;

	len = cmd->number_line + cmd->number + 2;
	if (len <= unread(conn)) {
		conn->next += len;
	} else {
		if (cmd->number <= VALUE_MAX || cmd->number > BULK_MAX)
			return cmd->number <= VALUE_MAX ? -EAGAIN : -EBADMSG;
		/* It is too long anyway, so its command need not wait for the rest. */
		skip(conn, len);
	}
	add_word(conn, cmd, conn->next - cmd->number - 2, cmd->number);
	return 0;
}

static bool ends_word(long c)
{
	return c < 0 || c == ' ' || (c >= '\t' && c <= '\r');
}

/* Take what follows a backslash off the line, and return the byte that it stands for. */
static long unescape(kgo_str *line, long quote)
{
	kgo_str digits = kgo_prefix(kgo_skip(*line, 1), 2);
	long c = kgo_at(*line, 0), letter;

	if (c < 0 || (quote == '\'' && c != quote))
		return '\\';
	if (c == 'x' && kgo_span(digits, "0-9a-fA-F") == 2) {
		*line = kgo_skip(*line, 3);
		kgo_parse_int(digits, 16, &c);
		return c;
	}
	*line = kgo_skip(*line, 1);
	letter = kgo_index_byte("nrtba", c);
	return letter < 0 ? c : kgo_at("\n\r\t\b\a", letter);
}

/* Take a word off the line, and out of its quotes. It goes over what has been read. */
static long unquote(struct conn *conn, struct command *cmd, kgo_str *line)
{
	long quote = 0;

	cmd->last_len = 0;
	kgo_loop {
		long c = kgo_at(*line, 0);

		*line = kgo_skip(*line, 1);
		if (quote ? c < 0 : ends_word(c))
			return quote ? -EBADMSG : 0;
		if (quote && c == quote)
			return ends_word(kgo_at(*line, 0)) ? 0 : -EBADMSG;
		if (!quote && (c == '"' || c == '\'')) {
			quote = c;
			continue;
		}
		if (quote && c == '\\')
			c = unescape(line, quote);
		input_at(conn, cmd->last_at + cmd->last_len++)->data[0] = c;
	}
	return -ECANCELED;
}

static long read_inline(struct conn *conn, struct command *cmd)
{
	kgo_str line = input_str(conn, conn->next, unread(conn));
	long len = kgo_index_byte(line, '\n');

	if (len < 0)
		return len == -ENOENT ? -EAGAIN : len;
	line = kgo_prefix(line, len);
	cmd->last_at = conn->next;
	conn->next += len + 1;

	kgo_loop {
		long err;

		line = kgo_skip(line, kgo_span(line, " \t-\r"));
		cmd->count = cmd->words;
		if (!kgo_len(line))
			return 0;
		err = unquote(conn, cmd, &line);
		if (err)
			return err;
		add_word(conn, cmd, cmd->last_at, cmd->last_len);
	}
	return -ECANCELED;
}

/* A negative count, like zero, stands for no command. */
static long skip_negative_count(struct conn *conn, struct command *cmd)
{
	long err = read_number(conn, cmd, 2);

	if (!err)
		conn->next += cmd->number_line;
	return err;
}

/* Read a few words. The command is whole once it has as many as its count, unless that is 0. */
static long read_more(struct conn *conn, struct command *cmd)
{
	if (!cmd->count) {
		const char *line = input_at(conn, conn->next)->data;
		long err;

		cmd->words = 0;
		cmd->too_long = false;
		if (!unread(conn))
			return -EAGAIN;
		if (line[0] != '*')
			return read_inline(conn, cmd);
		if (line[1] == '-')
			return skip_negative_count(conn, cmd);
		err = read_number(conn, cmd, 1);
		if (err)
			return err;
		conn->next += cmd->number_line;
		cmd->count = cmd->number;
		if (!cmd->count)
			return 0;
	}

#pragma nounroll
	for (int i = 0; i < WORDS_PER_STEP; i++) {
		long err = read_bulk(conn, cmd);

		if (err || cmd->words == cmd->count)
			return err;
	}
	return 0;
}

#endif /* KGO_KV_COMMAND_BPF_H */
