// SPDX-License-Identifier: MIT
/* Recording kgo's tracepoints. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "events.h"

#define SYSTEM "kgo"
#define PREFIX "kgo_"

static struct tracefs_instance *instance;
static struct tep_handle *formats;
static json_object *known_runtimes;
static sigset_t stop_signals, first_mask;
static uint64_t stop_at_ns = UINT64_MAX;
static const char *program_name;
static pid_t program;
static int exit_status;

static void remove_instance(void)
{
	if (tracefs_instance_destroy(instance))
		warn("cannot remove the tracefs instance %s", tracefs_instance_get_name(instance));
}

static void set_file(const char *file, const char *value)
{
	if (tracefs_instance_file_write(instance, file, value) < 0)
		err(EXIT_FAILURE, "cannot set %s in tracefs to %s", file, value);
}

/* tracefs_local_events_system() would also read all symbols, which takes long. */
static void load_formats(void)
{
	char **names = tracefs_system_events(NULL, SYSTEM), *text;
	int size;

	formats = must(tep_alloc());
	text = tracefs_instance_file_read(NULL, "events/header_page", &size);
	if (!names || !text || tep_parse_header_page(formats, text, size, sizeof(long)))
		errx(EXIT_FAILURE, "tracefs has no events of kgo's");
	tep_set_long_size(formats, tep_get_header_page_size(formats));
	free(text);

	for (char **name = names; *name; name++) {
		text = tracefs_event_file_read(NULL, SYSTEM, *name, "format", &size);
		if (!text || tep_parse_event(formats, text, size, SYSTEM))
			errx(EXIT_FAILURE, "cannot read the format of %s", *name);
		free(text);
	}
	tracefs_list_free(names);
}

static void set_filter(json_object *runtimes)
{
	json_object *runtime;
	char *filter;
	size_t size;
	FILE *text = must(open_memstream(&filter, &size));

	for_each_element(runtime, i, runtimes)
		fprintf(text, "%sruntime == %" PRIu64, i ? " || " : "",
			get_number(runtime, "runtime"));
	fclose(text);
	set_file("events/" SYSTEM "/filter", must(filter));
	free(filter);
}

static void start_program(char **args)
{
	posix_spawnattr_t attributes;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &first_mask);
	program_name = args[0];
	errno = posix_spawnp(&program, program_name, NULL, &attributes, args, environ);
	if (errno)
		err(EXIT_FAILURE, "%s", program_name);
	posix_spawnattr_destroy(&attributes);
}

/* They are held off until exit, so that none leaves the events on. */
static void block_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGCHLD, 0 };

	sigemptyset(&stop_signals);
	for (const int *signal = signals; *signal; signal++)
		sigaddset(&stop_signals, *signal);
	sigprocmask(SIG_BLOCK, &stop_signals, &first_mask);
}

void events_prepare(const struct options *options, const char *only, uint64_t buffer_mib)
{
	char text[64];

	known_runtimes = options->pid || options->runtime ? choose_runtimes(options) :
							    read_runtimes(options);
	block_signals();
	sprintf(text, "kgoctl-%d", getpid());
	instance = tracefs_instance_create(text);
	if (!instance)
		errx(EXIT_FAILURE, "cannot record events: that takes root, and tracefs");
	atexit(remove_instance);
	load_formats();

	set_file("tracing_on", "0");
	set_file("trace_clock", "mono");
	set_file("options/overwrite", "0");
	sprintf(text, "%" PRIu64, buffer_mib * 1024 / sysconf(_SC_NPROCESSORS_CONF) + 1);
	set_file("buffer_size_kb", text);
	if (options->pid || options->runtime)
		set_filter(known_runtimes);
	if (only) {
		sprintf(text, "events/" SYSTEM "/" PREFIX "%s/enable", only);
		set_file(text, "1");
		set_file("events/" SYSTEM "/" PREFIX "create/enable", "1");
	} else {
		set_file("events/" SYSTEM "/enable", "1");
	}
}

void events_start(const struct options *options)
{
	set_file("tracing_on", "1");
	if (options->duration_ns)
		stop_at_ns = now_ns() + options->duration_ns;
	if (options->nr_args)
		start_program(options->args);
}

static bool program_has_exited(void)
{
	int status;

	if (!program || waitpid(program, &status, WNOHANG) != program)
		return false;
	if (status) {
		warnx("%s failed", program_name);
		exit_status = EXIT_FAILURE;
	}
	program = 0;
	return true;
}

bool events_wait(uint64_t ns)
{
	uint64_t now = now_ns(), left = stop_at_ns > now ? stop_at_ns - now : 0;
	int signal;

	ns = ns < left ? ns : left;
	signal = sigtimedwait(&stop_signals, NULL,
			      &(struct timespec){ ns / NS_PER_S, ns % NS_PER_S });
	if (signal == SIGCHLD ? !program_has_exited() : signal < 0 && now_ns() < stop_at_ns)
		return true;
	set_file("tracing_on", "0");
	if (program)
		kill(program, SIGTERM);
	return false;
}

int events_status(void)
{
	return exit_status;
}

int64_t event_number(const struct event *event, const char *name)
{
	struct tep_format_field *field = tep_find_field(event->format, name);
	unsigned long long number;

	if (!field || tep_read_number_field(field, event->record->data, &number))
		errx(EXIT_FAILURE, "%s has no number called %s", event->format->name, name);
	return field->size == sizeof(int) && field->flags & TEP_FIELD_IS_SIGNED ? (int)number :
										  (int64_t)number;
}

const char *event_string(const struct event *event, const char *name)
{
	int size;
	const char *string = tep_get_field_raw(NULL, event->format, name, event->record, &size, 0);

	if (!string || !memchr(string, '\0', size))
		errx(EXIT_FAILURE, "%s has no text called %s", event->format->name, name);
	return string;
}

/* Goroutines' bodies are in modules, and parsing the kernel's own symbols takes long. */
static void load_module_symbols(void)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char *line = NULL, *end, *rest;
	size_t room;

	while (file && getline(&line, &room, file) > 0) {
		unsigned long long address = strchr(line, '[') ? strtoull(line, &end, 16) : 0;

		if (!address || (strncmp(end, " t ", 3) && strncmp(end, " T ", 3)))
			continue;
		rest = end + 3;
		tep_register_function(formats, strsep(&rest, "\t"), address, NULL);
	}
	free(line);
	if (file)
		fclose(file);
}

const char *event_function(const struct event *event, const char *field)
{
	unsigned long long address = event_number(event, field);
	static bool loaded;

	if (!loaded)
		load_module_symbols();
	loaded = true;
	/* If it is not at a symbol, its module has gone. */
	return tep_find_function_address(formats, address) == address ?
	       tep_find_function(formats, address) : NULL;
}

/* One that has ended since goes by what its first event says. */
static const json_object *runtime_of(const struct event *event)
{
	struct options just_it = { .runtime = event_number(event, "runtime") };
	json_object *runtime = find_runtime(known_runtimes, just_it.runtime), *live;
	bool is_first = !strcmp(event->name, "create");
	char *name;

	if (runtime)
		return runtime;
	live = read_runtimes(&just_it);
	runtime = json_object_get(find_runtime(live, just_it.runtime));
	json_object_put(live);
	if (!runtime) {
		runtime = must(json_object_new_object());
		name = printable(is_first ? event_string(event, "name") : "?");
		put_number(runtime, "runtime", just_it.runtime);
		put_number(runtime, "pid", is_first ? event_number(event, "owner") : 0);
		put_string(runtime, "name", name);
		free(name);
	}
	json_object_array_add(known_runtimes, runtime);
	return runtime;
}

struct reader {
	event_handler_t *handler;
	void *context;
};

static int read_one(struct tep_event *format, struct tep_record *record,
		    int cpu __attribute__((unused)), void *arg)
{
	const struct reader *reader = arg;
	struct event event = {
		.name = format->name + strlen(PREFIX),
		.ns = record->ts,
		.format = format,
		.record = record,
	};

	event.runtime = runtime_of(&event);
	reader->handler(&event, reader->context);
	return 0;
}

void events_read(event_handler_t *handler, void *context)
{
	struct reader reader = { handler, context };

	if (tracefs_iterate_raw_events(formats, instance, NULL, 0, read_one, &reader) < 0)
		err(EXIT_FAILURE, "cannot read events from tracefs");
}

uint64_t events_lost(void)
{
	static const char label[] = "dropped events: ";
	uint64_t lost = 0;
	char path[64];

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		char *stats, *line;

		sprintf(path, "per_cpu/cpu%ld/stats", cpu);
		stats = tracefs_instance_file_read(instance, path, NULL);
		line = stats ? strstr(stats, label) : NULL;
		if (line)
			lost += atoll(line + strlen(label));
		free(stats);
	}
	return lost;
}
