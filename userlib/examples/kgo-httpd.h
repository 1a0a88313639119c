/* SPDX-License-Identifier: MIT */
/* What kgo-httpd's goroutines and its process share. */
#ifndef KGO_HTTPD_H
#define KGO_HTTPD_H

#define HEADERS_MAX 8192	/* bytes of a request, up to its body */

/* What a reply says of its connection. */
enum persistence {
	PERSIST,
	PERSIST_AND_SAY_SO,	/* HTTP/1.0 assumes otherwise */
	CLOSE,
};

/*
 * The payload of a hand-over, up to the end of @path. The process hands back 0
 * if it has replied, the status of an error to report, or a negative errno.
 */
struct file_request {
	enum persistence persistence;
	bool head;
	char path[HEADERS_MAX];		/* percent-encoded, and with no NUL */
};

static inline const char *connection_header(enum persistence persistence)
{
	if (persistence == PERSIST)
		return "";
	return persistence == CLOSE ? "Connection: close\r\n" : "Connection: keep-alive\r\n";
}

#endif /* KGO_HTTPD_H */
