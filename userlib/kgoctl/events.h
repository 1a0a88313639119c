/* SPDX-License-Identifier: MIT */
/* Recording kgo's tracepoints, in a tracefs instance that is removed at exit. */
#ifndef KGOCTL_EVENTS_H
#define KGOCTL_EVENTS_H

#include <tracefs.h>

#include "kgoctl.h"

struct event {
	const char *name;		/* without "kgo_" */
	uint64_t ns;			/* CLOCK_MONOTONIC */
	const json_object *runtime;	/* as from runtime_identity() */
	struct tep_event *format;
	struct tep_record *record;
};

typedef void event_handler_t(const struct event *event, void *context);

/* Get ready to record the event called @only, or else all. */
void events_prepare(const struct options *options, const char *only, uint64_t buffer_mib);

/* Start recording, and then the program that the options name, if any. */
void events_start(const struct options *options);

/* Wait for up to @ns. Returns false once it is time to stop, and recording has stopped. */
bool events_wait(uint64_t ns);

/* Take what has been recorded, in the order of time. */
void events_read(event_handler_t *handler, void *context);

/* How many events found the buffer full. */
uint64_t events_lost(void);

/* The exit status that the program calls for. */
int events_status(void);

int64_t event_number(const struct event *event, const char *field);
const char *event_string(const struct event *event, const char *field);
/* The name of the function that the field points into, or NULL. */
const char *event_function(const struct event *event, const char *field);

#endif /* KGOCTL_EVENTS_H */
