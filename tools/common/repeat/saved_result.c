#include "common/repeat/saved_result.h"

#include <errno.h>
#include <jansson.h>
#include <libpmc/catalog.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

#define VALUE_MAX 2e19
#define STEP_MIN 1e-30

enum { SAVED_BYTES_MAX = 64 << 20, SAVED_EVENTS_MAX = 4096 };

/* The strings and values belong to the document. */
struct saved_event {
	const char *spec, *event, *scope, *unit, *reason;
	enum count_status status;
	double step, error;
	json_t *values;
	bool metric; /* so its values may be below 0 */
};

struct saved_result {
	const char *path;
	json_t *document;
	const char *command, *cpuid;
	int shell;
	double memory_floor;
	struct saved_event *events;
	size_t nevents;
};

static int
refuse(const struct saved_result *saved, const char *place, const char *problem)
{
	return failure_set(FAILURE_BAD_INPUT,
	    "cannot use \"%s\" as a saved result: %s%s; mend it, or write a new one with %s --save",
	    saved->path, place, problem, front_end->compare);
}

static bool
is_amount(double value)
{
	return value >= 0 && value <= VALUE_MAX;
}

/* NULL if there is none. */
static const char *
problem_of_event(struct saved_event *e, const char *status)
{
	while (strcmp(status, status_name(e->status)) != 0)
		if (e->status++ == COUNT_UNAVAILABLE)
			return "\"status\" is not exact, scaled, incomplete, overflow, not-counted or unavailable";
	if (!is_amount(e->step) || e->step < STEP_MIN)
		return "\"step\" must be above 0, and below 2e19";
	if (e->error < 0 || e->error > VALUE_MAX * VALUE_MAX)
		return "\"error\" must be from 0 to 4e38";
	if (e->status > COUNT_INCOMPLETE)
		return NULL;
	if (json_array_size(e->values) < 2)
		return "\"values\" must be a list of two or more runs";
	for (size_t i = 0; i < json_array_size(e->values); i++) {
		const json_t *const value = json_array_get(e->values, i);

		if (!json_is_number(value) ||
		    !is_amount(e->metric ? fabs(json_number_value(value)) :
					   json_number_value(value)))
			return "\"values\" must be numbers from 0 to 2e19, without quotes";
	}
	return NULL;
}

static bool
same_event(const struct saved_event *a, const struct saved_event *b)
{
	return strcmp(a->spec, b->spec) == 0;
}

static int
take_event(struct saved_result *saved, json_t *object)
{
	struct saved_event *const e = &saved->events[saved->nevents++];
	const char *status, *problem;
	json_error_t error;
	char place[32];

	(void)snprintf(place, sizeof(place), "event %zu: ", saved->nevents);
	if (json_unpack_ex(object, &error, 0,
		"{s:s, s:s, s:s, s:s, s:s, s?s, s:F, s:F, s:o}", "spec",
		&e->spec, "event", &e->event, "scope", &e->scope, "unit",
		&e->unit, "status", &status, "reason", &e->reason, "step",
		&e->step, "error", &e->error, "values", &e->values) != 0)
		return refuse(saved, place, error.text);
	for (const struct saved_event *other = saved->events; other < e;
	     other++)
		if (same_event(other, e))
			return refuse(saved, place,
			    "an earlier event has the same \"spec\"");
	e->metric = json_is_true(json_object_get(object, "metric"));
	problem = problem_of_event(e, status);
	return problem != NULL ? refuse(saved, place, problem) : 0;
}

static int
take_document(struct saved_result *saved)
{
	const char *format =
	    json_string_value(json_object_get(saved->document, "format"));
	json_error_t error;
	json_t *events;
	double version;

	if (format == NULL || strcmp(format, SAVED_FORMAT) != 0)
		return refuse(
		    saved, "", "its \"format\" is not \"" SAVED_FORMAT "\"");
	if (json_number_value(json_object_get(saved->document, "version")) !=
	    SAVED_VERSION)
		return refuse(saved, "", "its \"version\" is not 1");
	if (json_unpack_ex(saved->document, &error, 0,
		"{s:s, s:F, s:s, s:b, s:s, s:F, s:o}", "format", &format,
		"version", &version, "command", &saved->command, "shell",
		&saved->shell, "cpuid", &saved->cpuid, "memory_floor",
		&saved->memory_floor, "events", &events) != 0)
		return refuse(saved, "", error.text);
	if (saved->memory_floor < 0 || saved->memory_floor > 1e15)
		return refuse(
		    saved, "", "\"memory_floor\" must be from 0 to 1e15");
	if (json_array_size(events) == 0 ||
	    json_array_size(events) > SAVED_EVENTS_MAX)
		return refuse(
		    saved, "", "\"events\" must be a list of 1 to 4096");
	if ((saved->events = calloc(
		 json_array_size(events), sizeof(*saved->events))) == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < json_array_size(events); i++)
		if (take_event(saved, json_array_get(events, i)) < 0)
			return -1;
	return 0;
}

static int
take_text(struct saved_result *saved, const char *text, size_t size)
{
	const size_t mark =
	    size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	json_error_t error;
	char place[48];

	if (size == mark)
		return refuse(saved, "", "it is empty");
	if (size > SAVED_BYTES_MAX)
		return refuse(saved, "", "it is larger than 64 MiB");
	if (memchr(text, '\0', size) != NULL)
		return refuse(
		    saved, "", "it is UTF-16 or binary, and not UTF-8");
	saved->document = json_loadb(text + mark, size - mark,
	    JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
	if (saved->document != NULL)
		return take_document(saved);
	(void)snprintf(place, sizeof(place), "line %d, column %d: ", error.line,
	    error.column);
	return refuse(saved, place, error.text);
}

struct saved_result *
saved_result_parse(const char *path, const char *text, size_t size)
{
	struct saved_result *const saved = calloc(1, sizeof(*saved));

	if (saved == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	saved->path = path;
	if (take_text(saved, text, size) == 0)
		return saved;
	saved_result_free(saved);
	return NULL;
}

struct saved_result *
saved_result_read(const char *path)
{
	FILE *const in = fopen(path, "re");
	char *const text = in != NULL ? malloc(SAVED_BYTES_MAX + 1) : NULL;
	const size_t size =
	    text != NULL ? fread(text, 1, SAVED_BYTES_MAX + 1, in) : 0;
	struct saved_result *saved = NULL;

	if (text == NULL || ferror(in))
		(void)failure_set(FAILURE_NO_INPUT,
		    "cannot read \"%s\": %s; %s --save writes such a file",
		    path, strerror(errno), front_end->compare);
	else
		saved = saved_result_parse(path, text, size);
	if (in != NULL)
		(void)fclose(in);
	free(text);
	return saved;
}

const char *
saved_result_command(const struct saved_result *saved)
{
	return saved->command;
}

void
saved_result_warn(
    const struct saved_result *saved, const struct command_list *commands)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };

	(void)pmc_catalog_cpu(&cpu);
	warning(
	    "the saved runs were not interleaved with these, so a change in the machine or its load shows as a difference; where you can, give both commands");
	if (strcmp(saved->cpuid, cpu.cpuid) != 0)
		warning("the saved runs were on the CPU %s, and these on %s",
		    saved->cpuid, cpu.cpuid);
	if ((saved->shell != 0) != commands->shell)
		warning(
		    "only %s runs went through a shell, whose cost is in their counts",
		    commands->shell ? "these" : "the saved");
}

static int
fill_runs(struct command_runs *runs, const struct saved_event *e)
{
	const size_t count =
	    e->status <= COUNT_INCOMPLETE ? json_array_size(e->values) : 0;

	runs->status = e->status;
	runs->series = (struct run_values) { calloc(count + 1, sizeof(double)),
		count, e->step, e->error };
	if (runs->series.values == NULL ||
	    (e->status >= COUNT_INCOMPLETE &&
		(runs->reason = strdup(e->reason != NULL ?
			 e->reason :
			 "so it was in the saved result")) == NULL))
		return failure_no_memory();
	for (size_t i = 0; i < count; i++)
		runs->series.values[i] =
		    json_number_value(json_array_get(e->values, i));
	return 0;
}

static struct saved_event
counterpart(const struct saved_result *saved, const struct event_results *m)
{
	struct saved_event none = {
		.spec = m->spec,
		.status = COUNT_UNAVAILABLE,
		.reason =
		    "it is not in the saved result; name the same events as then"
	};

	for (const struct saved_event *e = saved->events;
	     e < saved->events + saved->nevents; e++) {
		if (!same_event(e, &none))
			continue;
		if (e->status > COUNT_INCOMPLETE ||
		    (strcmp(e->event, m->event) == 0 &&
			strcmp(e->unit, m->unit) == 0 &&
			strcmp(e->scope, scope_name(m->scope)) == 0))
			return *e;
		none.reason =
		    "the saved result has another event, unit or scope by this name; save it again, with the same machine and privileges";
	}
	return none;
}

int
saved_result_apply(const struct saved_result *saved, struct results *results)
{
	results->memory_floor =
	    max_u64(results->memory_floor, (uint64_t)saved->memory_floor);
	for (size_t i = 0; i < results->nevents; i++) {
		const struct saved_event e =
		    counterpart(saved, &results->events[i]);

		if (fill_runs(&results->events[i].by_command[0], &e) < 0)
			return -1;
	}
	return 0;
}

void
saved_result_free(struct saved_result *saved)
{
	if (saved == NULL)
		return;
	json_decref(saved->document);
	free(saved->events);
	free(saved);
}
