// SPDX-License-Identifier: MIT
/* kgo-kv's goroutine, one for each connection. */
#include "kgo-kv-command.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct value {
	long len;
	char data[VALUE_MAX];
};

struct short_value {
	__u64 words[4];
};

/* The process sets its size. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct key);
	__type(value, struct value);
} store SEC(".maps");

/* Held for the whole of a command, but not while its reply is sent. */
static kgo_handle store_lock;

/* Both have room for VALUE_MAX bytes. A short value is not worth a call. */
static inline void copy_value(void *to, const void *from, unsigned long len)
{
	if (len <= sizeof(struct short_value))
		*(struct short_value *)to = *(const struct short_value *)from;
	else
		kgo_memcpy(*(char (*)[VALUE_MAX])to, *(const char (*)[VALUE_MAX])from, len);
}

/* The functions that answer a command write a @reply, and return its length. */

#define reply_with(reply, literal) \
	(__builtin_memcpy((reply)->data, literal, sizeof(literal) - 1), (long)sizeof(literal) - 1)

static long reply_error(struct piece *reply, const char *message)
{
	return kgo_format(reply->data, "-ERR %s\r\n", message);
}

static long reply_bulk(struct piece *reply, const void *data, unsigned long len)
{
	unsigned long digits = len < 10 ? 1 : len < 100 ? 2 : len < 1000 ? 3 : 4, rest = len;
	char *text = reply->data;

	barrier_var(len);
	if (len > VALUE_MAX)
		return -E2BIG;
	text[0] = '$';
	for (unsigned long i = digits; i; i--, rest /= 10)
		text[i] = '0' + rest % 10;
	text += digits + 3;
	__builtin_memcpy(text - 2, "\r\n", 2);
	copy_value(text, data, len);
	__builtin_memcpy(text + len, "\r\n", 2);
	return digits + len + 5;
}

static inline long get(const struct command *cmd, struct piece *reply)
{
	const struct value *value = bpf_map_lookup_elem(&store, &cmd->key);

	return value ? reply_bulk(reply, value->data, value->len) : reply_with(reply, "$-1\r\n");
}

/* A new key's value is "0", or NULL if there is no room. */
static inline struct value *find_or_add(const struct key *key)
{
	static const struct value zero = { 1, "0" };
	struct value *value = bpf_map_lookup_elem(&store, key);

	if (value || bpf_map_update_elem(&store, key, &zero, BPF_NOEXIST))
		return value;
	return bpf_map_lookup_elem(&store, key);
}

static inline long set(struct conn *conn, const struct command *cmd, struct piece *reply)
{
	struct value *value = find_or_add(&cmd->key);

	if (!value)
		return reply_error(reply, "the store is full");
	value->len = cmd->last_len;
	copy_value(value->data, input_at(conn, cmd->last_at), cmd->last_len);
	return reply_with(reply, "+OK\r\n");
}

static long incr(const struct command *cmd, struct piece *reply)
{
	struct value *value = find_or_add(&cmd->key);
	kgo_str text;
	long number;

	if (!value)
		return reply_error(reply, "the store is full");
	/* Strings cannot refer to a map. */
	text = kgo_str_of(reply->data, kgo_memcpy(reply->data, value->data, value->len));
	if (kgo_parse_int(text, 10, &number) ||
	    kgo_format(reply->data, "%d", number) != kgo_len(text))
		return reply_error(reply, "value is not an integer or out of range");
	if (number == __LONG_MAX__)
		return reply_error(reply, "increment or decrement would overflow");
	value->len = kgo_format(value->data, "%d", number + 1);
	return kgo_format(reply->data, ":%d\r\n", number + 1);
}

/* Cancellation could stop this half way, but only the end of the server cancels. */
static long count_keys(struct command *cmd, struct piece *reply)
{
	cmd->number = 0;
	kgo_for(i, cmd->words - 1) {
		struct key *key = nth_key(i);

		if (key && (cmd->verb == DEL ? !bpf_map_delete_elem(&store, key) :
					       !!bpf_map_lookup_elem(&store, key)))
			cmd->number++;
	}
	return kgo_format(reply->data, ":%d\r\n", cmd->number);
}

static inline long use_store(struct conn *conn, struct command *cmd, struct piece *reply)
{
	long ret = kgo_mutex_lock(store_lock, KGO_FOREVER);

	if (ret)
		return ret;
	if (cmd->verb == GET)
		ret = get(cmd, reply);
	else if (cmd->verb == SET)
		ret = set(conn, cmd, reply);
	else
		ret = cmd->verb == INCR ? incr(cmd, reply) : count_keys(cmd, reply);
	kgo_mutex_unlock(store_lock);
	return ret;
}

static long echo(struct conn *conn, const struct command *cmd, struct piece *reply)
{
	if (cmd->words == 1)
		return reply_with(reply, "+PONG\r\n");
	return reply_bulk(reply, input_at(conn, cmd->last_at)->data, cmd->last_len);
}

static inline bool has_its_arguments(const struct command *cmd)
{
	switch (cmd->verb) {
	case PING:
		return cmd->words <= 2;
	case DEL:
	case EXISTS:
		return cmd->words >= 2;
	default:
		return cmd->words == (cmd->verb == SET ? 3 : 2);
	}
}

static long answer(struct conn *conn, struct command *cmd, struct piece *reply)
{
	/* A web page can make a browser send a request whose body reads as commands. */
	if (cmd->verb == HTTP)
		return -EPROTO;
	if (cmd->verb == UNKNOWN)
		return reply_error(reply, "unknown command");
	if (!has_its_arguments(cmd))
		return reply_error(reply, "wrong number of arguments");
	if (cmd->too_long)
		return reply_error(reply, "key or value too long, or too many keys");
	if (cmd->verb == PING || cmd->verb == ECHO)
		return echo(conn, cmd, reply);
	return use_store(conn, cmd, reply);
}

/* Read some words, and answer if that completes a command. */
static inline long step(struct conn *conn, struct command *cmd)
{
	long ret = read_more(conn, cmd);
	struct piece *reply;

	if (ret || cmd->words != cmd->count || !cmd->count)
		return ret == -EAGAIN ? refill(conn) : ret;
	cmd->count = 0;

	reply = next_reply(conn);
	ret = reply ? answer(conn, cmd, reply) : -ENOBUFS;
	if (ret < 0)
		return ret;
	conn->out_len += ret;
	return next_reply(conn) ? 0 : flush(conn);
}

struct client {
	struct command cmd;
	struct conn conn;
};

KGO_FUNC(kv, args)
{
	struct client *client = kgo_local(struct client);
	long err = 0;

	if (!client)
		return -ENOMEM;
	client->conn.file = args->conn;
	kgo_loop {
		err = step(&client->conn, &client->cmd);
		if (err)
			break;
	}

	if (!flush(&client->conn) && (err == -EBADMSG || err == -EMSGSIZE))
		kgo_write_str(args->conn, "-ERR Protocol error\r\n", KGO_FOREVER);
	return err == -ENODATA ? 0 : err ?: -ECANCELED;
}

KGO_FUNC(kv_init, args)
{
	store_lock = kgo_mutex_make();
	return store_lock < 0 ? store_lock : 0;
}
