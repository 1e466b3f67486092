#include "common/report/describe_logs.h"

#include <elf.h>
#include <inttypes.h>
#include <libpmc/event.h>
#include <sys/stat.h>
#include <time.h>

#include "analysis/util/failure.h"
#include "analysis/util/json.h"
#include "analysis/util/limit.h"
#include "analysis/util/number_text.h"
#include "analysis/view/inventory.h"
#include "common/output/grid.h"
#include "common/report/scan_logs.h"

enum { OBJECTS_SHOWN = 10, BUILD_ID_SHOWN = 16 };

struct description {
	const struct report_request *request;
	bool json;
	struct inventory inventory;

	/* Set once the logs are read. */
	const struct report *report;
	struct object_samples *objects;
	size_t processes, threads;
	const struct tracepoint_format **formats; /* by series */
};

/* The records that tell what else a log is good for. */
static const struct {
	uint32_t type;
	const char *key, *label;
} counted[] = {
	{ PMC_RECORD_SYMBOL, "symbols", "function names" },
	{ PMC_RECORD_MAP, "maps", "maps" },
	{ PMC_RECORD_FORK, "forks", "forks" },
	{ PMC_RECORD_EXEC, "execs", "execs" },
	{ PMC_RECORD_SWITCH, "switches", "context switches" },
	{ PMC_RECORD_WAKEUP, "wakeups", "wakeups" },
	{ PMC_RECORD_COUNT, "counts", "counts" },
	{ PMC_RECORD_USER, "user_records", "user records" },
	{ PMC_RECORD_AUX, "trace_pieces", "pieces of trace" },
};

static const char *
origin_name(uint32_t origin)
{
	static const char *const names[] = { [PMC_ORIGIN_LIBPMC] = "libpmc",
		[PMC_ORIGIN_FREEBSD] = "FreeBSD",
		[PMC_ORIGIN_PERF] = "perf" };

	return origin < nitems(names) ? names[origin] : NULL;
}

static const char *
machine_name(uint32_t machine)
{
	static const struct {
		uint32_t machine;
		const char *name;
	} names[] = { { EM_X86_64, "x86-64" }, { EM_386, "i386" },
		{ EM_AARCH64, "arm64" }, { EM_ARM, "arm" },
		{ EM_PPC64, "ppc64" }, { EM_PPC, "ppc" }, { EM_S390, "s390" },
		{ EM_RISCV, "riscv" }, { EM_MIPS, "mips" } };

	for (size_t i = 0; i < nitems(names); i++)
		if (names[i].machine == machine)
			return names[i].name;
	return NULL;
}

/* 0 unless it is a regular file. */
static uint64_t
size_of_input(const char *name)
{
	struct stat st;

	return strcmp(name, "-") != 0 && stat(name, &st) == 0 &&
		S_ISREG(st.st_mode) ?
	    (uint64_t)st.st_size :
	    0;
}

static const char *
scope_name(const struct profile *profile, const struct profile_event *event)
{
	if (profile->origin == PMC_ORIGIN_FREEBSD)
		return NULL;
	if (event->scope == PMC_SCOPE_USER)
		return "user";
	return event->scope == PMC_SCOPE_KERNEL ? "kernel" : "all";
}

static void
json_unless_zero(struct json *json, uint64_t value)
{
	if (value != 0)
		json_u64(json, value);
	else
		json_none(json);
}

static void
json_unless_empty(struct json *json, const char *text)
{
	json_text(json, text != NULL && text[0] != '\0' ? text : NULL);
}

static struct json
begin_line(struct writer *out, const char *type)
{
	struct json json = { .out = out };

	json_open(&json, '{');
	json_text(json_key(&json, "type"), type);
	return json;
}

static void
end_line(struct json *json)
{
	json_close(json, '}');
	put_char(json->out, '\n');
}

static void
put_json_recording(struct writer *out, const struct inventory_recording *r)
{
	struct json line = begin_line(out, "recording"), *j = &line;

	json_text(json_key(j, "file"), r->input);
	json_unless_zero(json_key(j, "bytes"), size_of_input(r->input));
	json_text(json_key(j, "origin"), origin_name(r->start.origin));
	json_unless_empty(json_key(j, "command"), r->start.command);
	json_unless_empty(json_key(j, "host"), r->start.host);
	json_text(json_key(j, "machine"), machine_name(r->start.machine));
	json_unless_zero(json_key(j, "cpus"), r->start.ncpu);
	json_unless_empty(json_key(j, "cpuid"), r->start.cpuid);
	json_unless_zero(json_key(j, "start_unix_ns"), r->start.wall_ns);
	end_line(j);
}

static void
put_json_contents(struct writer *out, const struct description *d)
{
	struct json line = begin_line(out, "contents"), *j = &line;

	json_u64(json_key(j, "samples"), d->report->profile->quality.samples);
	json_u64(json_key(j, "with_callers"), d->inventory.with_callers);
	json_u64(json_key(j, "deepest"), d->inventory.deepest);
	json_u64(json_key(j, "processes"), d->processes);
	json_u64(json_key(j, "threads"), d->threads);
	for (size_t i = 0; i < nitems(counted); i++)
		json_u64(json_key(j, counted[i].key),
		    d->inventory.records[counted[i].type]);
	end_line(j);
}

static void
put_json_event(struct writer *out, const struct description *d, size_t index)
{
	const struct series *series = &d->report->series[index];
	const struct profile_event *event = series->event;
	const struct tracepoint_format *format = d->formats[index];
	struct json line = begin_line(out, "event"), *j = &line;

	json_text(json_key(j, "event"), series->title);
	json_u64(json_key(j, "samples"), series->samples);
	json_u64(json_key(j, "weight"),
	    series_weight(series, series->samples, series->weight));
	json_text(json_key(j, "unit"), series_weight_unit(series));
	json_unless_zero(json_key(j, "period"), event->period);
	json_unless_zero(json_key(j, "frequency"), event->frequency);
	json_text(json_key(j, "scope"), scope_name(d->report->profile, event));
	json_open(json_key(j, "fields"), '[');
	for (size_t i = 0; format != NULL && i < format->nfields; i++)
		json_text(j, format->fields[i].name);
	json_close(j, ']');
	end_line(j);
}

static void
put_json(struct writer *out, const struct description *d)
{
	for (size_t i = 0; i < d->inventory.nrecordings; i++)
		put_json_recording(out, &d->inventory.recordings[i]);
	put_json_contents(out, d);
	for (size_t i = 0; i < d->report->nseries; i++)
		put_json_event(out, d, i);
	for (size_t i = 0; i < d->report->profile->nobjects; i++) {
		const struct object_samples *use = &d->objects[i];
		struct json line = begin_line(out, "object"), *j = &line;

		json_text(json_key(j, "path"), use->object->path);
		json_unless_empty(
		    json_key(j, "build_id"), use->object->build_id);
		json_u64(json_key(j, "samples"), use->samples);
		json_u64(json_key(j, "unnamed"), use->unnamed);
		end_line(j);
	}
}

/* A fact that is not known gets no row. */
static void
add_fact(struct grid *grid, const char *label, const char *text)
{
	if (text == NULL || text[0] == '\0')
		return;
	grid_add(grid, GRID_LEFT, "%s", label);
	grid_add(grid, GRID_NAME, "%s", text);
	grid_end_row(grid);
}

static void
add_count(struct grid *grid, const char *label, uint64_t count)
{
	add_fact(grid, label, count != 0 ? number_count(count).text : NULL);
}

static void
add_recording(struct grid *grid, const struct inventory_recording *r)
{
	const time_t seconds = (time_t)(r->start.wall_ns / NS_PER_SECOND);
	char date[64] = "";
	struct tm local;

	if (seconds != 0 && localtime_r(&seconds, &local) != NULL)
		(void)strftime(date, sizeof(date), "%F %T %z", &local);
	add_fact(grid, "file", r->input);
	add_count(grid, "bytes", size_of_input(r->input));
	add_fact(grid, "recorded by", origin_name(r->start.origin));
	add_fact(grid, "command", r->start.command);
	add_fact(grid, "started", date);
	add_fact(grid, "host", r->start.host);
	add_fact(grid, "machine", machine_name(r->start.machine));
	add_count(grid, "CPUs", r->start.ncpu);
	add_fact(grid, "CPU id", r->start.cpuid);
}

static int
print_facts(const struct description *d, FILE *out)
{
	const struct inventory *v = &d->inventory;
	struct grid grid = { 0 };

	for (size_t i = 0; i < v->nrecordings; i++) {
		add_recording(&grid, &v->recordings[i]);
		if (v->nrecordings > 1 &&
		    (grid_print(&grid, out) < 0 || fputc('\n', out) == EOF))
			return -1;
	}
	add_fact(&grid, "samples",
	    number_count(d->report->profile->quality.samples).text);
	add_fact(&grid, "with callers", number_count(v->with_callers).text);
	add_count(&grid, "deepest stack", v->deepest);
	add_count(&grid, "processes", d->processes);
	add_count(&grid, "threads", d->threads);
	for (size_t i = 0; i < nitems(counted); i++)
		add_count(&grid, counted[i].label, v->records[counted[i].type]);
	return grid_print(&grid, out);
}

static void
add_field_names(struct grid *grid, const struct tracepoint_format *format)
{
	char names[TRACEPOINT_FIELDS_MAX * (TRACEPOINT_DECLARATION_MAX + 1)];
	char *end = names;

	for (size_t i = 0; i < format->nfields; i++)
		end = stpcpy(
		    stpcpy(end, i > 0 ? " " : ""), format->fields[i].name);
	*end = '\0';
	grid_add(grid, GRID_NAME, "%s", names);
}

static int
print_events(const struct description *d, FILE *out)
{
	static const char *const titles[] = { ">samples", ">total", "event",
		"fields" };
	struct grid grid = { 0 };
	bool fields = false;

	for (size_t i = 0; i < d->report->nseries; i++)
		fields |= d->formats[i] != NULL;
	(void)fputc('\n', out);
	grid_headings(&grid, titles, nitems(titles) - !fields);
	for (size_t i = 0; i < d->report->nseries; i++) {
		const struct series *series = &d->report->series[i];

		grid_add(&grid, GRID_RIGHT, "%s",
		    number_count(series->samples).text);
		grid_add(&grid, GRID_RIGHT, "%s",
		    series_weight_text(series, series->weight).text);
		grid_add(&grid, GRID_LEFT, "%s", series->title);
		if (d->formats[i] != NULL)
			add_field_names(&grid, d->formats[i]);
		grid_end_row(&grid);
	}
	return grid_print(&grid, out);
}

static int
print_objects(const struct description *d, FILE *out)
{
	static const char *const titles[] = { ">samples", ">unnamed",
		"build id", "object" };
	const bool verbose = d->request->verbosity > 1;
	const size_t count = d->report->profile->nobjects;
	const size_t shown = verbose ? count : min_u64(count, OBJECTS_SHOWN);
	struct grid grid = { 0 };

	(void)fputc('\n', out);
	grid_headings(&grid, titles, nitems(titles));
	for (const struct object_samples *use = d->objects;
	     use < d->objects + shown; use++) {
		const char *id = use->object->build_id;

		grid_add(
		    &grid, GRID_RIGHT, "%s", number_count(use->samples).text);
		grid_add(
		    &grid, GRID_RIGHT, "%s", number_count(use->unnamed).text);
		grid_add(&grid, GRID_LEFT, "%.*s",
		    verbose ? 2 * PMC_BUILD_ID_MAX : BUILD_ID_SHOWN,
		    id[0] != '\0' ? id : "-");
		grid_add(&grid, GRID_NAME, "%s", use->object->path);
		grid_end_row(&grid);
	}
	if (grid_print(&grid, out) < 0)
		return -1;
	if (shown < count)
		(void)fprintf(
		    out, "and %zu more, which -v lists\n", count - shown);
	return 0;
}

static int
print_text(const struct description *d, FILE *out)
{
	if (print_facts(d, out) < 0 ||
	    (d->report->nseries > 0 && print_events(d, out) < 0) ||
	    (d->report->profile->nobjects > 0 && print_objects(d, out) < 0))
		return -1;
	(void)fputc('\n', out);
	return 0;
}

static int
print(void *description, const struct report *report)
{
	struct description *d = description;
	struct inventory *v = &d->inventory;
	struct writer out;

	d->report = report;
	d->objects = inventory_objects(report->profile);
	d->formats = calloc(report->nseries + 1, sizeof(*d->formats));
	if (d->objects == NULL || d->formats == NULL ||
	    !inventory_count_tasks(report->profile, &d->processes, &d->threads))
		return failure_no_memory();
	for (size_t i = 0; i < v->nevents; i++)
		if (v->event_formats[i] != NULL)
			d->formats[report->series_of[i]] = v->event_formats[i];
	format_table_warn_of_limit(&v->formats);
	limit_warn(&v->excess_recordings, "recordings are not described",
	    INVENTORY_RECORDINGS_MAX, "recordings");
	writer_start(&out, d->request->stream);
	if (d->json)
		put_json(&out, d);
	else if (print_text(d, d->request->stream) < 0)
		return -1;
	return scan_print_quality(report, d->json, &out);
}

static int
begin_input(void *description, const char *name)
{
	((struct description *)description)->inventory.input = name;
	return 0;
}

static int
add_record(void *arg, struct builder *builder, const struct pmc_record *record)
{
	(void)builder;
	return inventory_add_record(
	    &((struct description *)arg)->inventory, record);
}

static int
add_sample(void *arg, const struct builder_sample *sample)
{
	return inventory_add_sample(
	    &((struct description *)arg)->inventory, sample);
}

int
describe_logs(const struct report_request *request, bool json)
{
	struct description d = { .request = request, .json = json };
	const struct log_scan scan = { begin_input, add_record, add_sample,
		print, &d, .keeps_partial = true };
	const int status = scan_logs(request, &scan);

	inventory_free(&d.inventory);
	free(d.objects);
	free(d.formats);
	return status;
}
