// SPDX-License-Identifier: MIT
/* kgoctl log. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"

#define BUFFER_MIB	4
#define POLL_NS		(100 * NS_PER_MS)

static void print_line(const struct event *event, void *context)
{
	const bool *json = context;
	json_object *line;
	char *text;

	if (strcmp(event->name, "log"))
		return;
	text = printable(event_string(event, "text"));
	if (*json) {
		line = runtime_identity(event->runtime);
		put_number(line, "ns", event->ns);
		put_number(line, "goroutine", event_number(event, "goid"));
		put_string(line, "text", text);
		print_json(line);
	} else {
		printf("[%12.6f] %s goroutine %" PRId64 ": %s\n", (double)event->ns / NS_PER_S,
		       runtime_title(event->runtime), event_number(event, "goid"), text);
	}
	free(text);
}

int cmd_log(const struct options *options)
{
	bool json = options->json, more;
	uint64_t told = 0, lost;

	events_prepare(options, "log", BUFFER_MIB);
	events_start(options);
	do {
		more = events_wait(POLL_NS);
		events_read(print_line, &json);
		flush_output();
		lost = events_lost();
		if (lost > told)
			warnx("%" PRIu64 " lines were lost", lost - told);
		told = lost;
	} while (more);
	return events_status();
}
