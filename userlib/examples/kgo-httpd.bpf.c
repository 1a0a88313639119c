// SPDX-License-Identifier: MIT
/* kgo-httpd's goroutine, one for each connection. */
#include <kgo/bpf.h>

#include "kgo-httpd.h"

#define BODY_MAX	(1 << 20)	/* the longest body that is worth skipping */
#define LINGER		(2 * KGO_SECOND)
#define TOKEN		"a-zA-Z0-9!#$%&'*+.^_`|~-"
#define HELLO		"Hello, World!"
#define HELLO_HEADERS	"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 13\r\n"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Set by the process before it loads this. */
const volatile __u64 timeout;
const volatile __u64 rate;
const volatile bool serves_files;

/* For each client address, the time until which it has used up its rate. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 65536);
	__type(key, struct kgo_ip);
	__type(value, __u64);
} clients SEC(".maps");

struct request {
	long header_bytes;
	long body_bytes;	/* or -1 if not given */
	long path_bytes;	/* or 0 for "/" */
	bool started;		/* the request line has been read */
	bool supported;		/* GET or HEAD */
	bool old;		/* HTTP/1.0 */
	bool closes;
	bool keeps_alive;
	bool expects;
	struct file_request file;
};

/* The functions that read a request return 0, a status to refuse it with, or an errno. */
static inline long read_line(kgo_buf buf, struct request *req, kgo_str *line)
{
	*line = kgo_buf_read_line(buf);
	req->header_bytes += kgo_len(*line) + 2;
	if (*line == -EMSGSIZE || (*line >= 0 && req->header_bytes > HEADERS_MAX))
		return 431;
	if (*line == -EPROTO)
		return 400;
	return *line < 0 ? *line : 0;
}

#define consists_of(text, set) (kgo_len(text) && kgo_span(text, set) == kgo_len(text))

static inline long parse_target(struct request *req, kgo_str target)
{
	if (kgo_equal(target, "/"))
		return 0;
	if (!consists_of(target, "!-~\x80-\xff"))
		return 400;

	target = kgo_before(target, '?');
	if (kgo_equal_fold(kgo_prefix(target, 7), "http://")) {
		target = kgo_skip(target, 7);
		target = kgo_skip(target, kgo_len(kgo_before(target, '/')));
	} else if (kgo_at(target, 0) != '/' && req->supported) {
		return 400;
	}
	if (kgo_len(target) > 1)
		req->path_bytes = kgo_str_copy(req->file.path, target);
	return 0;
}

static inline long parse_request_line(struct request *req, kgo_str line)
{
	kgo_str method = kgo_cut(&line, ' ');
	kgo_str target = kgo_cut(&line, ' ');
	bool get = kgo_equal(method, "GET");

	req->file.head = !get && kgo_equal(method, "HEAD");
	req->supported = get || req->file.head;
	if (!req->supported && !consists_of(method, TOKEN))
		return 400;

	req->old = !kgo_equal(line, "HTTP/1.1");
	if (!req->old || kgo_equal(line, "HTTP/1.0"))
		return parse_target(req, target);
	return kgo_has_prefix(line, "HTTP/") && consists_of(kgo_skip(line, 5), "0-9.") ? 505 : 400;
}

static void parse_connection(struct request *req, kgo_str options)
{
	kgo_loop {
		kgo_str option = kgo_trim(kgo_cut(&options, ','));

		if (kgo_equal_fold(option, "close"))
			req->closes = true;
		else if (kgo_equal_fold(option, "keep-alive"))
			req->keeps_alive = true;
		if (!kgo_len(options))
			break;
	}
}

static long parse_length(struct request *req, kgo_str value)
{
	long length;

	if (!consists_of(value, "0-9") || kgo_parse_int(value, 10, &length))
		return 400;
	if (req->body_bytes >= 0 && req->body_bytes != length)
		return 400;
	req->body_bytes = length;
	return length > BODY_MAX ? 413 : 0;
}

static inline long parse_header(struct request *req, kgo_str line)
{
	long colon = kgo_span(line, TOKEN);
	kgo_str name = kgo_prefix(line, colon);
	kgo_str value = kgo_skip(line, colon + 1);

	if (!colon || kgo_at(line, colon) != ':' ||
	    kgo_span(value, " -~\t\x80-\xff") != kgo_len(value))
		return 400;

	if (kgo_equal_fold(name, "content-length"))
		return parse_length(req, kgo_trim(value));
	if (kgo_equal_fold(name, "transfer-encoding"))
		return 501;
	if (kgo_equal_fold(name, "connection"))
		parse_connection(req, value);
	else if (kgo_equal_fold(name, "expect"))
		req->expects = true;
	return 0;
}

static long read_request(kgo_buf buf, struct request *req)
{
	kgo_str line;
	long err;

	__builtin_memset(req, 0, offsetof(struct request, file.path));
	req->body_bytes = -1;

	kgo_loop {
		err = read_line(buf, req, &line);
		if (err)
			return err;
		if (req->started && !kgo_len(line))
			return 0;
		if (!kgo_len(line))
			continue;

		err = req->started ? parse_header(req, line) : parse_request_line(req, line);
		if (err)
			return err;
		req->started = true;
	}
	return -ECANCELED;
}

/* Get past the body, or else decide that nothing more will be read. */
static inline long finish_request(kgo_buf buf, struct request *req)
{
	/* A client that waits to be asked for its body may or may not send it anyway. */
	if (req->closes || (req->old && !req->keeps_alive) ||
	    (req->expects && req->body_bytes > 0)) {
		req->file.persistence = CLOSE;
		return 0;
	}
	req->file.persistence = req->old ? PERSIST_AND_SAY_SO : PERSIST;
	return req->body_bytes > 0 ? kgo_buf_skip(buf, req->body_bytes) : 0;
}

/* A client may run up to a second ahead of its rate. */
static bool within_rate(const struct kgo_ip *client)
{
	__u64 now = kgo_now();

	kgo_loop {
		__u64 *used = bpf_map_lookup_elem(&clients, client);
		__u64 before, after;

		if (!used) {
			bpf_map_update_elem(&clients, client, &now, BPF_NOEXIST);
			continue;
		}
		before = *used;
		after = (before > now ? before : now) + KGO_SECOND / rate;
		if (after > now + KGO_SECOND)
			return false;
		if (__sync_val_compare_and_swap(used, before, after) == before)
			return true;
	}
	return false;
}

static const char *status_text(long status)
{
	switch (status) {
	case 400: return "Bad Request";
	case 403: return "Forbidden";
	case 404: return "Not Found";
	case 405: return "Method Not Allowed\r\nAllow: GET, HEAD";
	case 413: return "Content Too Large";
	case 429: return "Too Many Requests\r\nRetry-After: 1";
	case 431: return "Request Header Fields Too Large";
	case 501: return "Not Implemented";
	case 503: return "Service Unavailable";
	case 505: return "HTTP Version Not Supported";
	default:  return "Internal Server Error";
	}
}

static long reply_error(kgo_buf buf, long status, enum persistence persistence)
{
	return kgo_buf_printf(buf, "HTTP/1.1 %d %s\r\nContent-Length: 0\r\n%s\r\n", status,
			      status_text(status), connection_header(persistence));
}

static inline long reply_hello(kgo_buf buf, const struct file_request *req)
{
	if (req->persistence == PERSIST && !req->head)
		return kgo_buf_write_str(buf, HELLO_HEADERS "\r\n" HELLO);
	return kgo_buf_printf(buf, HELLO_HEADERS "%s\r\n%s", connection_header(req->persistence),
			      req->head ? "" : HELLO);
}

/* Returns 0 if it has replied, the status to reply with, or an errno. */
static inline long route(kgo_buf buf, struct request *req, const struct kgo_ip *client)
{
	long ret;

	if (rate && !within_rate(client))
		return 429;
	if (!req->supported)
		return 405;
	if (!req->path_bytes)
		return reply_hello(buf, &req->file);
	if (!serves_files)
		return 404;

	ret = kgo_hand_over(buf, kgo_str_of(&req->file, offsetof(struct file_request, path) +
						    req->path_bytes), KGO_FOREVER);
	kgo_buf_set_deadline(buf, kgo_after(timeout));
	return ret;
}

/* Closing with input unread would reset the connection, and might lose the last reply. */
static long linger(kgo_buf buf, kgo_handle conn)
{
	long err = kgo_buf_flush(buf) ?: kgo_shutdown(conn, SHUT_WR);

	kgo_buf_set_deadline(buf, kgo_after(LINGER));
	if (!err)
		kgo_buf_skip(buf, 16 * BODY_MAX);
	return err;
}

KGO_FUNC(http, args)
{
	kgo_buf buf = kgo_buf_create(args->conn, HEADERS_MAX);
	struct request *req = kgo_local(struct request);
	struct kgo_address peer;
	long status;

	if (buf < 0 || !req)
		return -ENOMEM;
	kgo_peer_addr(args->conn, &peer);

	kgo_loop {
		kgo_buf_set_deadline(buf, kgo_after(timeout));
		status = read_request(buf, req);
		if (status)
			req->file.persistence = CLOSE;
		else
			status = finish_request(buf, req) ?: route(buf, req, &peer.ip);

		if (status > 0)
			status = reply_error(buf, status, req->file.persistence);
		if (status)
			return status == -ENODATA || status == -ETIMEDOUT ? 0 : status;
		if (req->file.persistence == CLOSE)
			return linger(buf, args->conn);
	}
	return -ECANCELED;
}
