#include "common/count/prometheus.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/outfile.h"
#include "analysis/util/text.h"
#include "base/array.h"
#include "base/clock.h"

enum series_family {
	EVENTS,
	RAW,
	LOW,
	HIGH,
	ENABLED,
	RUNNING,
	STATUS,
	METRICS
};

static const struct {
	const char *name, *type, *help;
} families[METRICS] = {
	[EVENTS] = { "pmc_events_total", "counter",
	    "Events since counting started, estimated where counters took turns." },
	[RAW] = { "pmc_raw_events_total", "counter",
	    "Events seen while the event had a counter." },
	[LOW] = { "pmc_events_lower_bound", "gauge",
	    "Low end of the 95% interval of an estimate." },
	[HIGH] = { "pmc_events_upper_bound", "gauge",
	    "High end of the 95% interval of an estimate." },
	[ENABLED] = { "pmc_enabled_seconds_total", "counter",
	    "Time for which the event was to be counted." },
	[RUNNING] = { "pmc_running_seconds_total", "counter",
	    "Time for which the event had a counter." },
	[STATUS] = { "pmc_event_status", "gauge",
	    "1 for the status that the count has, 0 for the others." },
};

struct exposition {
	FILE *out;
	const char *file;
	bool failed;
};

static void
put_label(struct exposition *w, const char *lead, const char *text)
{
	char *clean = text_clean(text, NULL);

	w->failed |= clean == NULL;
	(void)fprintf(w->out, "%s=\"", lead);
	for (const char *at = clean; at != NULL && *at != '\0'; at++) {
		if (*at == '"' || *at == '\\')
			(void)fputc('\\', w->out);
		(void)fputc(*at, w->out);
	}
	(void)fputc('"', w->out);
	free(clean);
}

/* node_exporter refuses a series that two files share, hence the label. */
static void
begin_series(struct exposition *w, const char *name)
{
	(void)fputs(name, w->out);
	put_label(w, "{file", w->file);
}

/* Its place in its group, so that no two series are alike. */
static size_t
member_number(const struct event_request *request)
{
	size_t number = 1;

	for (; request->role == GROUP_MEMBER; request--)
		number++;
	return number;
}

static void
begin_count(
    struct exposition *w, enum series_family metric, const struct count *count)
{
	begin_series(w, families[metric].name);
	put_label(w, ",event", count->info.name);
	put_label(w, ",scope", scope_name(count->info.scope));
	(void)fprintf(w->out, ",group=\"%u\",member=\"%zu\"",
	    count->request->group, member_number(count->request));
	if (count->cpu >= 0)
		(void)fprintf(w->out, ",cpu=\"%d\"", count->cpu);
	if (count->cgroup != NULL)
		put_label(w, ",cgroup", count->cgroup);
	if (count->info.unit[0] != '\0')
		put_label(w, ",unit", count->info.unit);
}

static void
put_events(struct exposition *w, enum series_family metric,
    const struct count *count, uint64_t value)
{
	begin_count(w, metric, count);
	if (count_in_unit(count, 1) == 1)
		(void)fprintf(w->out, "} %" PRIu64 "\n", value);
	else
		(void)fprintf(w->out, "} %.17g\n", count_in_unit(count, value));
}

static void
end_with_seconds(struct exposition *w, uint64_t ns)
{
	(void)fprintf(w->out, "} %" PRIu64 ".%09" PRIu64 "\n",
	    ns / NS_PER_SECOND, ns % NS_PER_SECOND);
}

static void
put_metric(struct exposition *w, enum series_family metric,
    const struct count *count, uint64_t highest)
{
	const struct pmc_reading *r = &count->reading;

	if (metric == EVENTS && count_has_value(count)) {
		put_events(w, metric, count, highest);
	} else if (metric == RAW && r->status != PMC_STATUS_UNAVAILABLE) {
		put_events(w, metric, count, r->raw);
	} else if ((metric == LOW || metric == HIGH) &&
	    count_has_bounds(count)) {
		put_events(w, metric, count, metric == LOW ? r->low : r->high);
	} else if (metric == ENABLED || metric == RUNNING) {
		begin_count(w, metric, count);
		end_with_seconds(
		    w, metric == ENABLED ? r->enabled_ns : r->running_ns);
	} else if (metric == STATUS) {
		for (enum count_status s = 0; s <= COUNT_UNAVAILABLE; s++) {
			begin_count(w, metric, count);
			put_label(w, ",status", status_name(s));
			(void)fprintf(
			    w->out, "} %d\n", s == count_status(count));
		}
	}
}

static void
put_family(const struct exposition *w, const char *name, const char *type,
    const char *help)
{
	(void)fprintf(
	    w->out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void
begin_derived(
    struct exposition *w, const char *family, const struct metric_result *r)
{
	const struct metric_row *row = r->plan->row;

	begin_series(w, family);
	put_label(w, ",metric", row->name);
	put_label(w, ",scope", scope_name(r->scope));
	if (row->origin == METRIC_IMPORTED)
		put_label(w, ",imported", "true");
	if (row->pmu != NULL)
		put_label(w, ",pmu", row->pmu);
	if (r->cgroup != NULL)
		put_label(w, ",cgroup", r->cgroup);
	if (row->unit != NULL)
		put_label(w, ",unit", row->unit);
}

/* The metrics of -M. One with no value has only its status. */
static void
put_derived(struct exposition *w, const struct metric_results *metrics)
{
	static const char *const gauges[][2] = {
		{ "pmc_metric",
		    "A metric, over the time since counting started." },
		{ "pmc_metric_lower_bound", "Low end of its 95% interval." },
		{ "pmc_metric_upper_bound", "High end of its 95% interval." }
	};
	const struct metric_result *const end = metrics->items + metrics->count;

	for (size_t g = 0; g < nitems(gauges); g++) {
		put_family(w, gauges[g][0], "gauge", gauges[g][1]);
		for (const struct metric_result *r = metrics->items; r < end;
		     r++) {
			const double figures[] = { r->v.value, r->v.low,
				r->v.high };

			if (isnan(figures[g]))
				continue;
			begin_derived(w, gauges[g][0], r);
			(void)fprintf(w->out, "} %.17g\n", figures[g]);
		}
	}
	put_family(w, "pmc_metric_status", "gauge",
	    "1 for the status that the metric has, 0 for the others.");
	for (const struct metric_result *r = metrics->items; r < end; r++) {
		for (enum metric_status s = 0; s <= METRIC_UNAVAILABLE; s++) {
			begin_derived(w, "pmc_metric_status", r);
			put_label(w, ",status", metric_status_name(s));
			(void)fprintf(w->out, "} %d\n", s == r->v.status);
		}
	}
}

static void
put_state(struct exposition *w, bool counting)
{
	put_family(w, "pmc_counting", "gauge",
	    "1 while counting, 0 when it is paused or has ended.");
	begin_series(w, "pmc_counting");
	(void)fprintf(w->out, "} %d\n", counting);
	put_family(w, "pmc_update_timestamp_seconds", "gauge",
	    "When these metrics were written.");
	begin_series(w, "pmc_update_timestamp_seconds");
	end_with_seconds(w, clock_ns(CLOCK_REALTIME));
}

int
prometheus_open(struct prometheus *prometheus, const char *path)
{
	struct outfile file;

	*prometheus = (struct prometheus) { .once = strcmp(path, "-") == 0 };
	prometheus->path = prometheus->once ? "/dev/stdout" : path;
	if (outfile_open(&file, prometheus->path) < 0)
		return -1;
	outfile_discard(&file);
	return 0;
}

int
prometheus_write(struct prometheus *prometheus, const struct count_list *totals,
    const struct metric_results *metrics, bool counting)
{
	struct exposition w = { .file = basename(prometheus->path) };
	struct outfile file;

	if (!ARRAY_RESERVE(
		prometheus->highest, prometheus->capacity, totals->count))
		return failure_no_memory();
	while (prometheus->count < totals->count)
		prometheus->highest[prometheus->count++] = 0;
	for (size_t i = 0; i < totals->count; i++)
		if (count_has_value(&totals->items[i]))
			prometheus->highest[i] = max_u64(prometheus->highest[i],
			    totals->items[i].reading.value);
	if (outfile_open(&file, prometheus->path) < 0)
		return -1;
	w.out = file.stream;
	for (enum series_family m = 0; m < METRICS; m++) {
		put_family(
		    &w, families[m].name, families[m].type, families[m].help);
		for (size_t i = 0; i < totals->count; i++)
			put_metric(
			    &w, m, &totals->items[i], prometheus->highest[i]);
	}
	if (metrics->count > 0)
		put_derived(&w, metrics);
	put_state(&w, counting);
	if (!w.failed)
		return outfile_commit(&file);
	outfile_discard(&file);
	return failure_no_memory();
}

void
prometheus_close(struct prometheus *prometheus)
{
	free(prometheus->highest);
	*prometheus = (struct prometheus) { 0 };
}
