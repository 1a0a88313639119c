// SPDX-License-Identifier: MIT
/*
 * kgoctl trace, which writes the JSON Trace Event Format. A runtime is a process
 * there, a P is a thread, and each run of a goroutine is a slice.
 *
 * Perfetto joins an arrow to the slice that it saw last on the track. So each end
 * is written right after its slice, with the same time.
 */
#include <err.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"

/* Tracks that are not a P. Events give the first as their P. */
#define TRACK_OUTSIDE	(-1)
#define TRACK_WORLD	(-2)

/* Thread ids must differ across processes, and from theirs. */
#define FIRST_TID		(1 << 30)
#define TRACKS_PER_RUNTIME	(1 << 14)
#define RUNTIMES_NUMBERED	(1 << 16)

struct track {
	uint64_t key;
	uint64_t pid, tid;
	/* The slice that is open, if @name is not empty. */
	char name[160];
	uint64_t start_ns;
	uint64_t goroutine;
	struct arrow {
		uint64_t goroutine;	/* at its head */
		uint64_t id;
		const char *name;
	} arrow;
};

struct timeline {
	FILE *file;
	void *tracks;
	void *arrows;		/* to goroutines that have yet to run */
	uint64_t first_ns, last_ns;
	uint64_t last_arrow;
	uint64_t events, written;
};

static void put_microseconds(json_object *object, const char *key, uint64_t ns)
{
	char text[32];

	sprintf(text, "%" PRIu64 ".%03" PRIu64, ns / 1000, ns % 1000);
	json_object_object_add(object, key, must(json_object_new_double_s(ns / 1e3, text)));
}

static json_object *new_record(const struct timeline *timeline, const struct track *track,
			       const char *phase, const char *category, const char *name,
			       uint64_t ns)
{
	json_object *record = must(json_object_new_object());

	put_string(record, "ph", phase);
	put_string(record, "cat", category);
	put_string(record, "name", name);
	put_number(record, "pid", track->pid);
	put_number(record, "tid", track->tid);
	put_microseconds(record, "ts", ns - timeline->first_ns);
	return record;
}

/* Drops the references to @record and to @args, which may be NULL. */
static void write_record(struct timeline *timeline, json_object *record, json_object *args)
{
	if (args)
		json_object_object_add(record, "args", args);
	fputs(timeline->written++ ? ",\n" : "\n", timeline->file);
	fputs(json_text(record), timeline->file);
	json_object_put(record);
}

static void write_name(struct timeline *timeline, const struct track *track, const char *kind,
		       const char *name)
{
	json_object *record = new_record(timeline, track, "M", "", kind, timeline->first_ns);
	json_object *args = must(json_object_new_object());

	put_string(args, "name", name);
	write_record(timeline, record, args);
}

static void write_slice(struct timeline *timeline, const struct track *track, const char *category,
			const char *name, uint64_t start_ns, json_object *args)
{
	json_object *record = new_record(timeline, track, "X", category, name, start_ns);

	put_microseconds(record, "dur", timeline->last_ns - start_ns);
	write_record(timeline, record, args);
}

static void write_arrow_end(struct timeline *timeline, const struct track *track,
			    const struct arrow *arrow, bool is_head, uint64_t ns)
{
	json_object *record = new_record(timeline, track, is_head ? "f" : "s", "arrow",
					 arrow->name, ns);

	put_number(record, "id", arrow->id);
	if (is_head)
		put_string(record, "bp", "e");
	write_record(timeline, record, NULL);
}

static struct track *track_of(struct timeline *timeline, const struct event *event, int p)
{
	uint64_t runtime = get_number(event->runtime, "runtime");
	uint64_t key = runtime * TRACKS_PER_RUNTIME + p - TRACK_WORLD;
	struct track *track = tree_find(&key, &timeline->tracks, compare_ids);
	char name[16];

	if (track)
		return track;
	track = must(calloc(1, sizeof(*track)));
	track->key = key;
	track->pid = runtime % FIRST_TID;
	track->tid = FIRST_TID + key % ((uint64_t)RUNTIMES_NUMBERED * TRACKS_PER_RUNTIME);
	must(tsearch(track, &timeline->tracks, compare_ids));

	sprintf(name, "P%d", p);
	write_name(timeline, track, "process_name", runtime_title(event->runtime));
	write_name(timeline, track, "thread_name",
		   p == TRACK_WORLD ? "world" : p == TRACK_OUTSIDE ? "outside" : name);
	return track;
}

/* The event's fields, but for those that the track shows and for addresses. */
static json_object *args_of(const struct event *event)
{
	json_object *args = must(json_object_new_object());
	struct tep_format_field *field;
	char *text;

	for (field = event->format->format.fields; field; field = field->next) {
		if (!strcmp(field->name, "runtime") || !strcmp(field->name, "p") ||
		    field->flags & TEP_FIELD_IS_POINTER)
			continue;
		if (field->flags & TEP_FIELD_IS_STRING) {
			text = printable(event_string(event, field->name));
			put_string(args, field->name, text);
			free(text);
		} else {
			put_number(args, field->name, event_number(event, field->name));
		}
	}
	return args;
}

/* @event is what ends the slice, if anything does. */
static void close_slice(struct timeline *timeline, struct track *track, const struct event *event)
{
	json_object *args;

	if (!*track->name)
		return;
	args = event ? args_of(event) : must(json_object_new_object());
	if (track->goroutine)
		put_number(args, "goid", track->goroutine);
	if (event)
		put_string(args, "end", event->name);
	write_slice(timeline, track, track->goroutine ? "goroutine" : "world", track->name,
		    track->start_ns, args);
	if (track->arrow.id)
		write_arrow_end(timeline, track, &track->arrow, true, track->start_ns);
	*track->name = '\0';
}

static void open_run(struct timeline *timeline, struct track *track, const struct event *event)
{
	const char *function = event_function(event, "fn");
	struct arrow *arrow;

	close_slice(timeline, track, NULL);
	track->start_ns = timeline->last_ns;
	track->goroutine = event_number(event, "goid");
	snprintf(track->name, sizeof(track->name), "G%" PRIu64 "%s%s", track->goroutine,
		 function ? " " : "", function ?: "");

	arrow = tree_find(&track->goroutine, &timeline->arrows, compare_ids);
	track->arrow = arrow ? *arrow : (struct arrow){};
	tdelete(&track->goroutine, &timeline->arrows, compare_ids);
	free(arrow);
}

static void start_arrow(struct timeline *timeline, const struct track *track,
			const struct event *event)
{
	uint64_t goroutine = event_number(event, "goid");
	struct arrow *arrow = tree_find(&goroutine, &timeline->arrows, compare_ids);

	if (!arrow) {
		arrow = must(malloc(sizeof(*arrow)));
		arrow->goroutine = goroutine;
		must(tsearch(arrow, &timeline->arrows, compare_ids));
	}
	arrow->id = ++timeline->last_arrow;
	arrow->name = event->name;
	write_arrow_end(timeline, track, arrow, false, timeline->last_ns);
}

static bool is_one_of(const struct event *event, const char *const *names)
{
	while (*names && strcmp(*names, event->name))
		names++;
	return *names;
}

static void add_world_event(struct timeline *timeline, const struct event *event)
{
	struct track *track = track_of(timeline, event, TRACK_WORLD);

	if (!strcmp(event->name, "start_world")) {
		close_slice(timeline, track, event);
	} else if (!*track->name && event_number(event, "procs")) {
		/* With no Ps yet, it is only being made. */
		strcpy(track->name, "stop the world");
		track->start_ns = timeline->last_ns;
	}
}

static void add_event(const struct event *event, void *context)
{
	static const char *const world[] = { "stop_world", "start_world", NULL };
	static const char *const stops[] = { "park", "yield", "preempt", "exit", "handoff", NULL };
	static const char *const wakes[] = { "spawn", "ready", NULL };
	struct timeline *timeline = context;
	int p = event_number(event, "p");
	struct track *track;

	if (!timeline->events++)
		timeline->first_ns = event->ns;
	if (event->ns > timeline->last_ns)
		timeline->last_ns = event->ns;
	if (is_one_of(event, world))
		return add_world_event(timeline, event);

	track = track_of(timeline, event, p);
	if (!strcmp(event->name, "run") && p != TRACK_OUTSIDE)
		return open_run(timeline, track, event);
	if (is_one_of(event, stops) && *track->name)
		return close_slice(timeline, track, event);

	write_slice(timeline, track, "event", event->name, timeline->last_ns, args_of(event));
	if (is_one_of(event, wakes))
		start_arrow(timeline, track, event);
}

static void close_last_slice(const void *node, VISIT visit, void *timeline)
{
	if (visit == postorder || visit == leaf)
		close_slice(timeline, *(struct track *const *)node, NULL);
}

static void report(const struct options *options, uint64_t events, uint64_t lost)
{
	json_object *summary;
	char *name;

	if (lost)
		warnx("the buffer filled up, and %" PRIu64 " events were lost; see --buffer", lost);
	name = printable(options->output);
	if (options->json) {
		summary = must(json_object_new_object());
		put_string(summary, "file", name);
		put_number(summary, "events", events);
		put_number(summary, "lost", lost);
		print_json(summary);
	} else {
		printf("%s has %" PRIu64 " events; open it at https://ui.perfetto.dev\n", name,
		       events);
	}
	free(name);
}

int cmd_trace(const struct options *options)
{
	struct timeline timeline = {};

	/* First, so that an older trace is not lost to one that cannot be recorded. */
	events_prepare(options, NULL, options->buffer_mib);
	timeline.file = fopen(options->output, "we");
	if (!timeline.file)
		err(EXIT_FAILURE, "%s", options->output);
	if (!options->duration_ns && !options->nr_args)
		warnx("recording until Ctrl-C");
	events_start(options);
	while (events_wait(60 * NS_PER_S))
		;

	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", timeline.file);
	events_read(add_event, &timeline);
	twalk_r(timeline.tracks, close_last_slice, &timeline);
	fputs("\n]}\n", timeline.file);
	if (ferror(timeline.file) | fclose(timeline.file))
		err(EXIT_FAILURE, "%s", options->output);
	tdestroy(timeline.tracks, free);
	tdestroy(timeline.arrows, free);

	report(options, timeline.events, events_lost());
	return events_status();
}
