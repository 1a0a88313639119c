// SPDX-License-Identifier: MIT
/*
 * A web server. The goroutines of kgo-httpd.bpf.c read every request, and answer
 * all but those for files. Those they hand to this process, where a thread serves
 * each with ordinary system calls and hands the connection back.
 */
#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <libkgo_bpf.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/example.h"
#include "kgo-httpd.h"
#include "kgo-httpd.skel.h"

#define DEFAULT_TIMEOUT_S 30

/* Constant once the server has started. */
static struct kgo *kgo;
static const char *address;
static int root = -1;
static uint32_t rate;
static uint64_t timeout = DEFAULT_TIMEOUT_S * NSEC_PER_SEC;

static const struct {
	const char *suffix;
	const char *type;
} content_types[] = {
	{ ".html", "text/html" },	{ ".txt", "text/plain" },	{ ".css", "text/css" },
	{ ".js", "text/javascript" },	{ ".json", "application/json" },
	{ ".png", "image/png" },	{ ".jpg", "image/jpeg" },	{ ".svg", "image/svg+xml" },
};

static const char *content_type(const char *path)
{
	const char *suffix = strrchr(path, '.');

	for (size_t i = 0; suffix && i < sizeof(content_types) / sizeof(*content_types); i++)
		if (!strcasecmp(suffix, content_types[i].suffix))
			return content_types[i].type;
	return "application/octet-stream";
}

/* Undo percent-encoding in place. */
static bool decode(char *path)
{
	char *to = path;

	for (; *path; path++, to++) {
		*to = *path;
		if (*path != '%')
			continue;
		if (!isxdigit((unsigned char)path[1]) || !isxdigit((unsigned char)path[2]))
			return false;
		*to = strtol((char[]){ path[1], path[2], '\0' }, NULL, 16);
		if (!*to)
			return false;
		path += 2;
	}
	*to = '\0';
	return true;
}

/* Returns a descriptor for a regular file, or an HTTP status negated. */
static int open_file(char *path, struct stat *stat)
{
	/* Neither ".." nor a symbolic link leads out of the root, and a FIFO does not block. */
	struct open_how how = {
		.flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
		.resolve = RESOLVE_BENEATH,
	};
	int fd;

	if (!decode(path))
		return -400;
	fd = syscall(SYS_openat2, root, path + strspn(path, "/"), &how, sizeof(how));
	if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EAGAIN))
		return -503;
	if (fd < 0)
		return errno == EACCES || errno == EXDEV ? -403 : -404;
	if (!fstat(fd, stat) && S_ISREG(stat->st_mode))
		return fd;
	close(fd);
	return -404;
}

/* Returns 0, or an errno: after part of a reply, all that is left is to close. */
static int send_file(int sock, int file, off_t size, const struct file_request *req)
{
	const struct timeval patience = { timeout / NSEC_PER_SEC, timeout % NSEC_PER_SEC / 1000 };
	ssize_t sent;

	if (setsockopt(sock, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) ||
	    dprintf(sock, "HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %jd\r\n%s\r\n",
		    content_type(req->path), (intmax_t)size,
		    connection_header(req->persistence)) < 0)
		return -errno;
	for (; size && !req->head; size -= sent) {
		sent = sendfile(sock, file, NULL, size);
		if (sent <= 0)
			return sent ? -errno : -ENODATA;
	}
	return 0;
}

static int serve_file(int64_t conn, struct file_request *req)
{
	struct stat stat;
	int file = open_file(req->path, &stat);
	int sock, ret = 503;

	if (file < 0)
		return -file;
	sock = kgo_export(kgo, conn);
	if (sock >= 0) {
		ret = send_file(sock, file, stat.st_size, req);
		close(sock);
	}
	close(file);
	return ret;
}

/* The rest of a pipeline goes back as it came, for the goroutine to read next. */
static void hand_back(struct kgo_handover *handover, int result)
{
	if (kgo_hand_back(kgo, handover, result))
		kgo_call(kgo, kgo_op_close(handover->ticket));
	free(handover);
}

static void *file_thread(void *arg)
{
	struct kgo_handover *handover = arg;

	hand_back(handover, serve_file(handover->conn, handover->payload));
	return NULL;
}

/* A thread for each, so that a slow client holds up no other. */
static void take_over(const struct kgo_cqe *cqe)
{
	struct kgo_handover *handover;
	pthread_t thread;

	if (kgo_take_over(kgo, cqe, &handover))
		kgo_call(kgo, kgo_op_close(cqe->value));
	else if (pthread_create(&thread, NULL, file_thread, handover))
		hand_back(handover, 503);
	else
		pthread_detach(thread);
}

static void usage(int status)
{
	fprintf(status ? stderr : stdout,
		"Usage: kgo-httpd --listen HOST:PORT [OPTION]...\n"
		"  --root DIR         serve the files in DIR, for any path but /\n"
		"  --rate N           allow each client address N requests a second\n"
		"  --timeout SECONDS  wait this long for a request, or for a client to read; default %d\n",
		DEFAULT_TIMEOUT_S);
	exit(status);
}

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "listen", required_argument, NULL, 'l' },
		{ "root", required_argument, NULL, 'd' },
		{ "rate", required_argument, NULL, 'r' },
		{ "timeout", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int option;

	while ((option = getopt_long(argc, argv, "l:h", options, NULL)) != -1) {
		switch (option) {
		case 'l':
			address = optarg;
			break;
		case 'd':
			root = open(optarg, O_PATH | O_DIRECTORY | O_CLOEXEC);
			if (root < 0)
				err(1, "%s", optarg);
			break;
		case 'r':
			rate = parse_count("--rate", optarg);
			break;
		case 't':
			timeout = parse_seconds("--timeout", optarg);
			break;
		default:
			usage(option == 'h' ? 0 : 2);
		}
	}
	if (!address || optind < argc)
		usage(2);
	if (timeout < NSEC_PER_SEC / 1000)
		errx(2, "--timeout: expected at least a millisecond");
}

static void load_goroutines(void)
{
	struct kgo_httpd_bpf *skel = kgo_httpd_bpf__open();

	check(skel ? 0 : -errno, "open the goroutines");
	skel->rodata->timeout = timeout;
	skel->rodata->rate = rate;
	skel->rodata->serves_files = root >= 0;
	if (!rate)
		bpf_map__set_max_entries(skel->maps.clients, 1);
	check(kgo_load_skeleton(kgo, skel->skeleton), "load the goroutines");
	kgo_httpd_bpf__destroy(skel);
}

int main(int argc, char **argv)
{
	int64_t listener, server;
	struct kgo_cqe cqe;

	parse_options(argc, argv);
	signal(SIGPIPE, SIG_IGN);
	kgo = open_runtime();
	load_goroutines();

	listener = listen_on(kgo, address);
	server = check(kgo_call(kgo, kgo_op_serve(listener, kgo_lookup(kgo, "http"), 0, NULL, 0)),
		       "serve");
	check(kgo_spawn(kgo, kgo_op_server_wait(server)), "watch the server");
	for (;;) {
		check(kgo_wait(kgo, &cqe, 1, 1, KGO_DEADLINE_NONE), "wait");
		if (!(cqe.flags & KGO_CQE_HANDOVER))
			return check(cqe.result, "accept");
		take_over(&cqe);
	}
}
