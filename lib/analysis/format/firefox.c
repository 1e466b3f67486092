/*
 * The Firefox Profiler's processed format. Unlike its Gecko format, that gives
 * samples weights. The profiler upgrades old versions as it loads them, so the
 * version is fixed. A track has one unit, so each thread has one for each
 * event.
 */
#include <inttypes.h>

#include "analysis/format/firefox_track.h"
#include "analysis/format/format.h"
#include "analysis/util/failure.h"

enum { GECKO_VERSION = 24, PROCESSED_VERSION = 49 };

/* In the order of enum firefox_category. */
static const char categories[] =
    "[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"State\",\"color\":\"blue\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Region\",\"color\":\"green\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Missing\",\"color\":\"red\",\"subcategories\":[\"Other\"]}]";

#define FIELD(key, label, format)                                           \
	"{\"key\":\"" key "\",\"label\":\"" label "\",\"format\":\"" format \
	"\",\"searchable\":true}"
#define SCHEMA(name, places, label, fields)                        \
	"{\"name\":\"" name                                        \
	"\",\"display\":[\"marker-chart\",\"marker-table\"" places \
	"],\"chartLabel\":\"" label "\",\"tableLabel\":\"" label   \
	"\",\"data\":[" fields "]}"
#define ON_TRACK ",\"timeline-overview\""

/* clang-format off */
static const char marker_schemas[] = "["
    SCHEMA("State", "", "{marker.data.waker}",
	FIELD("cpu", "CPU", "integer") ","
	FIELD("waker", "Woken by", "string") ","
	FIELD("wakerStack", "Waker's stack", "unique-string") ","
	FIELD("lock", "Futex", "string") ","
	FIELD("cut", "Cut", "string")) ","
    SCHEMA("Wakeup", "", "{marker.data.woken}",
	FIELD("woken", "Woke", "string")) ","
    SCHEMA("Program", "", "{marker.data.command}",
	FIELD("command", "Command", "string")) ","
    SCHEMA("Region", ON_TRACK, "{marker.name}", "") ","
    SCHEMA("Missing", ON_TRACK, "{marker.name}",
	FIELD("count", "Count", "integer") ","
	FIELD("cpu", "CPU", "integer")) "]";
/* clang-format on */

/* The time that one sample of the main event stands for, if it is a clock. */
static uint64_t
sampling_interval(const struct timed_stacks *t)
{
	const struct series *series;

	if (t->main_series == PROFILE_NONE)
		return NS_PER_MS;
	series = &t->report->series[t->main_series];
	if (!event_is_time(series->event) || event_is_weighed(series->event) ||
	    !series_has_weights(series))
		return NS_PER_MS;
	return max_u64(series->weight / series->samples, 1);
}

static void
put_notes(const struct notes *notes, struct json *json)
{
	put_string(json_raw(json_key(json, "extra")),
	    "[{\"label\":\"Quality\",\"entries\":[{\"label\":\"Notes\","
	    "\"format\":\"list\",\"value\":");
	json->after_value = false;
	json_open(json, '[');
	for (size_t i = 0; i < notes->count; i++)
		json_text(json, notes->lines[i]);
	json_close(json, ']');
	put_string(json->out, "}]}]");
}

static void
put_meta(const struct timed_stacks *t, struct json *json, uint32_t selected)
{
	json_open(json, '{');
	json_u64(json_key(json, "version"), GECKO_VERSION);
	json_u64(
	    json_key(json, "preprocessedProfileVersion"), PROCESSED_VERSION);
	json_text(json_key(json, "product"), timed_title(t));
	json_text(json_key(json, "importedFrom"), "libpmc");
	json_u64(json_key(json, "processType"), 0);
	firefox_put_ms(json_key(json, "interval"), sampling_interval(t));
	firefox_put_ms(
	    json_key(json, "startTime"), t->report->profile->start_wall_ns);
	firefox_put_ms(
	    json_key(json, "profilingStartTime"), t->timeline->start_ns);
	/* The profiler's ranges exclude their ends. */
	firefox_put_ms(json_key(json, "profilingEndTime"),
	    t->timeline->end_ns + NS_PER_US);
	json_bool(json_key(json, "symbolicated"), true);
	json_bool(json_key(json, "symbolicationNotSupported"), true);
	json_bool(json_key(json, "usesOnlyOneStackType"), true);
	json_bool(json_key(json, "sourceCodeIsNotOnSearchfox"), true);
	put_string(json_raw(json_key(json, "sampleUnits")),
	    "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
	put_string(json_raw(json_key(json, "categories")), categories);
	put_string(json_raw(json_key(json, "markerSchema")), marker_schemas);
	put_format(json_raw(json_key(json, "initialSelectedThreads")),
	    "[%" PRIu32 "]", selected);
	put_notes(&t->report->notes, json);
	json_close(json, '}');
}

/* The first track holds the markers, and the samples of the main event. */
static void
put_task(struct firefox_writer *w, uint32_t task)
{
	const struct key_span all = items_of_task(&w->stacks.samples, task);
	const uint32_t main_series = w->stacks.main_series;
	struct key_span rest = all, first = { 0 };

	while (rest.count > 0) {
		const struct key_span run = samples_take_series(&rest);

		if (run.keys[0].rank == main_series)
			first = run;
	}
	if (first.count > w->most_samples) {
		w->most_samples = first.count;
		w->busiest_track = w->ntracks;
	}
	firefox_put_track(w, task, first, true);
	for (rest = all; rest.count > 0;) {
		const struct key_span run = samples_take_series(&rest);

		if (run.keys[0].rank != main_series)
			firefox_put_track(w, task, run, false);
	}
}

static void
put_profile(struct firefox_writer *w)
{
	const struct timed_stacks *t = &w->stacks;
	const uint32_t ntasks = (uint32_t)t->timeline->ntasks;
	struct json *json = &w->json;

	json_open(json, '{');
	put_string(json_raw(json_key(json, "libs")), "[]");
	json_open(json_key(json, "threads"), '[');
	for (uint32_t i = 0; i < ntasks && !w->failed; i++)
		if (timed_task_is_shown(t, i))
			put_task(w, i);
	/* The profiler refuses a file with no track. */
	if (w->ntracks == 0 || items_of_task(&t->marks, ntasks).count != 0)
		put_task(w, ntasks);
	json_close(json, ']');
	put_meta(t, json_key(json, "meta"), w->busiest_track);
	json_close(json, '}');
	put_char(json->out, '\n');
}

static int
write_firefox(const struct report *report, struct writer *out)
{
	struct firefox_writer w = { .json = { .out = out } };
	int status = timed_stacks_prepare(&w.stacks, report);

	if (status == 0) {
		put_profile(&w);
		status = w.failed ? failure_no_memory() : 0;
	}
	firefox_writer_free(&w);
	return status;
}

static void
explain_firefox(const struct report *report, struct writer *out)
{
	size_t sampled = 0;

	for (size_t i = 0; i < report->nseries; i++) {
		const struct series *series = &report->series[i];

		if (series->samples == 0)
			continue;
		sampled++;
		if (series_is_weighed(series) && !event_is_time(series->event))
			put_format(out,
			    " %s: what the Firefox Profiler calls samples are %s\n",
			    series->title, event_counts(series->event));
		if ((series->event->flags & PMC_DECLARED_OFF_CPU) != 0)
			put_format(out,
			    " %s: a selection in the Firefox Profiler holds the whole of each wait that ends in it\n",
			    series->title);
	}
	if (sampled > 1)
		put_string(out,
		    " each event has tracks of its own; the Firefox Profiler adds up those selected together, whatever their units\n");
	explain_arguments(report, out);
}

const struct report_format format_firefox = {
	.name = "firefox",
	.help = "a timeline for the Firefox Profiler",
	.extensions = { { ".firefox.json", "the Firefox Profiler", NULL },
	    { ".firefox.json.gz", "the Firefox Profiler", NULL } },
	.settings = FORMAT_USES_FRAMES | FORMAT_USES_ARGUMENTS,
	.needs_time = true,
	.gzip_by_name = true,
	.json = true,
	.write = write_firefox,
	.explain = explain_firefox,
};
