// SPDX-License-Identifier: MIT
/* kgo-kv's goroutine, one for each connection. */
#include <kgo/bpf.h>

#define KEY_MAX		64
#define VALUE_MAX	1024
#define KEYS_MAX	1024		/* in one DEL or EXISTS */
#define BUFFER		16384		/* also the longest inline command */
#define BULK_MAX	(512 << 20)	/* as in Redis, a longer argument is a protocol error */

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct key {
	char data[KEY_MAX];	/* padded with zeroes */
	long len;
};

struct value {
	long len;
	char data[VALUE_MAX];
};

/* The process sets its size. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct key);
	__type(value, struct value);
} store SEC(".maps");

/* Held for the whole of a command, but not for its reply, which may wait for the client. */
static kgo_handle store_lock;

enum verb { UNKNOWN, GET, SET, INCR, DEL, EXISTS, PING, ECHO, HTTP };

struct command {
	enum verb verb;
	unsigned long words;	/* read so far, with the verb */
	bool too_long;		/* one of them did not fit */
	struct key key;
	struct value value;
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

static enum verb parse_verb(kgo_str word)
{
	if (kgo_equal_fold(word, "get"))
		return GET;
	if (kgo_equal_fold(word, "set"))
		return SET;
	if (kgo_equal_fold(word, "incr"))
		return INCR;
	if (kgo_equal_fold(word, "del"))
		return DEL;
	if (kgo_equal_fold(word, "exists"))
		return EXISTS;
	if (kgo_equal_fold(word, "ping"))
		return PING;
	if (kgo_equal_fold(word, "post") || kgo_equal_fold(word, "host:"))
		return HTTP;
	return kgo_equal_fold(word, "echo") ? ECHO : UNKNOWN;
}

static long set_key(struct key *key, kgo_str word)
{
	if (!key)
		return -E2BIG;
	*key = (struct key){};
	key->len = kgo_str_copy(key->data, word);
	return key->len;
}

static long set_value(struct value *value, kgo_str word)
{
	value->len = kgo_str_copy(value->data, word);
	return value->len;
}

static void add_word(struct command *cmd, kgo_str word)
{
	long ret = 0;

	if (!cmd->words)
		cmd->verb = parse_verb(word);
	else if (cmd->verb == DEL || cmd->verb == EXISTS)
		ret = set_key(nth_key(cmd->words - 1), word);
	else if (cmd->words == 1 && cmd->verb != PING && cmd->verb != ECHO)
		ret = set_key(&cmd->key, word);
	else
		ret = set_value(&cmd->value, word);
	cmd->too_long |= ret < 0;
	cmd->words++;
}

/* The functions that read a command return 0 or an errno, which is -EBADMSG for bad syntax. */
static long read_bulk(kgo_buf buf, struct command *cmd)
{
	kgo_str line = kgo_buf_read_line(buf), word;
	long len;

	if (line < 0)
		return line;
	if (kgo_at(line, 0) != '$' || kgo_parse_int(kgo_skip(line, 1), 10, &len) || len < 0 ||
	    len > BULK_MAX)
		return -EBADMSG;

	word = kgo_buf_next(buf, len + 2);
	if (word < 0 && word != -EMSGSIZE)
		return word;
	add_word(cmd, kgo_prefix(word, len));
	return word < 0 ? kgo_buf_skip(buf, len + 2) : 0;
}

/* An inline command's word, as it is taken out of its quotes. */
struct word {
	long quote;		/* the one that is open, or 0 */
	unsigned long len;
	char data[VALUE_MAX + 1];
};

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

static long read_word(kgo_str *line, struct word *word)
{
	word->quote = 0;
	word->len = 0;

	kgo_loop {
		long c = kgo_at(*line, 0);
		char *next;

		*line = kgo_skip(*line, 1);
		if (word->quote ? c < 0 : ends_word(c))
			return word->quote ? -EBADMSG : 0;
		if (word->quote && c == word->quote)
			return ends_word(kgo_at(*line, 0)) ? 0 : -EBADMSG;
		if (!word->quote && (c == '"' || c == '\'')) {
			word->quote = c;
			continue;
		}
		if (word->quote && c == '\\')
			c = unescape(line, word->quote);

		next = kgo_element(word->data, word->len);
		if (next) {
			*next = c;
			word->len++;
		}
	}
	return -ECANCELED;
}

static long parse_inline(kgo_str line, struct command *cmd)
{
	struct word *word = kgo_local(struct word);
	long err;

	if (!word)
		return -ENOMEM;
	kgo_loop {
		line = kgo_skip(line, kgo_span(line, " \t-\r"));
		if (!kgo_len(line))
			return 0;
		err = read_word(&line, word);
		if (err)
			return err;
		add_word(cmd, kgo_str_of(word->data, word->len));
	}
	return -ECANCELED;
}

static long read_command(kgo_buf buf, struct command *cmd)
{
	kgo_str line = kgo_buf_read_line(buf);
	long count, err;

	cmd->words = 0;
	cmd->too_long = false;
	if (line < 0)
		return line;
	if (kgo_at(line, 0) != '*')
		return parse_inline(line, cmd);
	if (kgo_parse_int(kgo_skip(line, 1), 10, &count))
		return -EBADMSG;

	kgo_loop {
		if ((long)cmd->words >= count)
			return 0;
		err = read_bulk(buf, cmd);
		if (err)
			return err;
	}
	return -ECANCELED;
}

/* The functions that run a command hold store_lock, and return a result or an errno. */
static long get(struct command *cmd)
{
	struct value *value = bpf_map_lookup_elem(&store, &cmd->key);

	if (!value)
		return -ENOENT;
	cmd->value.len = kgo_memcpy(cmd->value.data, value->data, value->len);
	return 0;
}

static long set(struct command *cmd)
{
	struct value *value = bpf_map_lookup_elem(&store, &cmd->key);

	if (!value)
		return bpf_map_update_elem(&store, &cmd->key, &cmd->value, BPF_ANY) ? -ENOSPC : 0;
	value->len = kgo_memcpy(value->data, cmd->value.data, cmd->value.len);
	return 0;
}

/* Leaves the new number as the command's value. */
static long incr(struct command *cmd)
{
	long number = 0;

	if (!get(cmd)) {
		kgo_str text = kgo_str_of(cmd->value.data, cmd->value.len);
		char canonical[24];

		if (kgo_parse_int(text, 10, &number) ||
		    kgo_format(canonical, "%d", number) != kgo_len(text))
			return -EINVAL;
		if (number == __LONG_MAX__)
			return -ERANGE;
	}
	cmd->value.len = kgo_format(cmd->value.data, "%d", number + 1);
	return set(cmd);
}

/* Cancellation could stop this half way, but only the end of the server cancels. */
static long count_keys(struct command *cmd)
{
	cmd->value.len = 0;
	kgo_for(i, cmd->words - 1) {
		struct key *key = nth_key(i);

		if (key && (cmd->verb == DEL ? !bpf_map_delete_elem(&store, key) :
					       !!bpf_map_lookup_elem(&store, key)))
			cmd->value.len++;
	}
	return cmd->value.len;
}

static long run(struct command *cmd)
{
	long ret = kgo_mutex_lock(store_lock, KGO_FOREVER);

	if (ret)
		return ret;
	if (cmd->verb == GET)
		ret = get(cmd);
	else if (cmd->verb == SET)
		ret = set(cmd);
	else
		ret = cmd->verb == INCR ? incr(cmd) : count_keys(cmd);
	kgo_mutex_unlock(store_lock);
	return ret;
}

static bool has_its_arguments(const struct command *cmd)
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

static long reply_error(kgo_buf buf, const char *message)
{
	return kgo_buf_printf(buf, "-ERR %s\r\n", message);
}

static long answer(kgo_buf buf, struct command *cmd)
{
	kgo_str value;
	long ret;

	/* A web page can make a browser send a request whose body reads as commands. */
	if (cmd->verb == HTTP)
		return -EPROTO;
	if (cmd->verb == UNKNOWN)
		return reply_error(buf, "unknown command");
	if (!has_its_arguments(cmd))
		return reply_error(buf, "wrong number of arguments");
	if (cmd->too_long)
		return reply_error(buf, "key or value too long, or too many keys");
	if (cmd->verb == PING && cmd->words == 1)
		return kgo_buf_write_str(buf, "+PONG\r\n");

	ret = cmd->verb == PING || cmd->verb == ECHO ? 0 : run(cmd);
	if (ret == -ENOENT)
		return kgo_buf_write_str(buf, "$-1\r\n");
	if (ret == -ENOSPC)
		return reply_error(buf, "the store is full");
	if (ret == -EINVAL)
		return reply_error(buf, "value is not an integer or out of range");
	if (ret == -ERANGE)
		return reply_error(buf, "increment or decrement would overflow");
	if (ret < 0)
		return ret;

	if (cmd->verb == SET)
		return kgo_buf_write_str(buf, "+OK\r\n");
	if (cmd->verb == DEL || cmd->verb == EXISTS)
		return kgo_buf_printf(buf, ":%d\r\n", ret);
	value = kgo_str_of(cmd->value.data, cmd->value.len);
	if (cmd->verb == INCR)
		return kgo_buf_printf(buf, ":%s\r\n", value);
	return kgo_buf_printf(buf, "$%d\r\n%s\r\n", kgo_len(value), value);
}

KGO_FUNC(kv, args)
{
	kgo_buf buf = kgo_buf_create(args->conn, BUFFER);
	struct command *cmd = kgo_local(struct command);
	long err;

	if (buf < 0 || !cmd)
		return -ENOMEM;
	kgo_loop {
		err = read_command(buf, cmd);
		if (err == -EBADMSG || err == -EMSGSIZE)
			reply_error(buf, "Protocol error");
		if (!err && cmd->words)
			err = answer(buf, cmd);
		if (err)
			return err == -ENODATA ? 0 : err;
	}
	return -ECANCELED;
}

KGO_FUNC(kv_init, args)
{
	store_lock = kgo_mutex_make();
	return store_lock < 0 ? store_lock : 0;
}
