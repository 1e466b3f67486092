#include "common/count/display.h"

#include <string.h>

#include "analysis/util/failure.h"
#include "common/count/json_csv.h"
#include "common/count/metric_print.h"
#include "common/count/notices.h"
#include "common/count/summary.h"
#include "common/count/topdown_print.h"

#define DEFAULT_PERIOD_NS (5 * NS_PER_SECOND)

int
display_open(struct display *display, struct counting *counting,
    const struct accounting *accounting, struct output *output)
{
	const struct run_request *request = counting->request;

	*display = (struct display) { .request = request,
		.counting = counting,
		.output = output,
		.completeness = { .request = request,
		    .accounting = accounting },
		.fields = { output->stream,
		    .csv = request->count.format == COUNTS_CSV } };
	display->prints = counting->totals.count > 0 &&
	    (request->count.prometheus == NULL || request->count.format_named ||
		request->count.per_thread || request->count.topdown);
	display->intervals = display->prints && !request->report.top &&
	    (request->count.format == COUNTS_TABLE ||
		request->count.interval_ns != 0);
	if (request->count.prometheus == NULL)
		return 0;
	return prometheus_open(&display->prometheus, request->count.prometheus);
}

uint64_t
display_period_ns(const struct display *display)
{
	const struct run_request *request = display->request;

	if (!display->intervals && request->count.prometheus == NULL)
		return 0;
	return request->count.interval_ns != 0 ? request->count.interval_ns :
						 DEFAULT_PERIOD_NS;
}

static int
find_total_metrics(struct display *d, struct moment now)
{
	return metrics_of_totals(&d->metrics, d->counting,
	    d->completeness.accounting, now.measured_ns);
}

static int
write_prometheus(struct display *d, struct moment now, bool counting)
{
	if (find_total_metrics(d, now) < 0)
		return -1;
	return prometheus_write(
	    &d->prometheus, &d->counting->totals, &d->metrics, counting);
}

/* A service outlives a full disk: it says so once, and keeps trying. */
static void
refresh_prometheus(struct display *d, struct moment now)
{
	const bool was_failing = d->prometheus_failing;

	if (d->prometheus.path == NULL || d->prometheus.once)
		return;
	d->prometheus_failing = write_prometheus(d, now, now.measuring) < 0;
	if (d->prometheus_failing && !was_failing)
		warning("%s", failure_text());
}

/* Notices go beside the first counts, not above all of a command's output. */
static void
say_notices(const struct display *d, bool at_end)
{
	if (at_end == (display_period_ns(d) == 0))
		notices_print(d->request, d->output, &d->counting->totals);
}

int
display_begin(struct display *display, struct moment now)
{
	say_notices(display, false);
	if (display->prometheus.path == NULL)
		return 0;
	if (counting_read_totals(display->counting) < 0)
		return -1;
	refresh_prometheus(display, now);
	return 0;
}

static int
print_summary(
    struct display *d, const struct count_list *list, uint64_t elapsed_ns)
{
	if (d->request->verbosity <= 1) {
		if (count_list_sum(list, &d->sums) < 0)
			return -1;
		list = &d->sums;
	}
	return summary_print_counts(d->output->stream, list, elapsed_ns);
}

/* Under -C, an event's interval is all the time so far. */
static void
apply_cumulative(struct counting *c)
{
	for (size_t i = 0; i < c->totals.count; i++)
		if (c->totals.items[i].request->cumulative)
			c->intervals.items[i] = c->totals.items[i];
}

static int
print_interval(struct display *d, struct moment now)
{
	struct counting *c = d->counting;
	const uint64_t length = now.measured_ns - d->measured_ns;
	FILE *out = d->output->stream;

	if (counting_read_intervals(c) < 0)
		return -1;
	completeness_mark_interval(&d->completeness, &c->intervals);
	d->measured_ns = now.measured_ns;
	if (metrics_of_intervals(&d->metrics, c, length) < 0)
		return -1;
	if (d->request->count.format == COUNTS_SUMMARY) {
		(void)fprintf(
		    out, "\nInterval to %.3f s:\n", (double)now.time_ns / 1e9);
		if (print_summary(d, &c->intervals, length) < 0)
			return -1;
		return metrics_print(out, d->request, &d->metrics);
	}
	apply_cumulative(c);
	if (d->request->count.format == COUNTS_TABLE)
		return table_print_row(&d->table, out, &c->intervals);
	lines_print(&d->fields, "interval", &c->intervals, now.time_ns);
	lines_print_metrics(
	    &d->fields, "interval_metric", &d->metrics, now.time_ns);
	return 0;
}

int
display_tick(struct display *display, struct moment now)
{
	if (counting_read_totals(display->counting) < 0 ||
	    completeness_check(
		&display->completeness, &display->counting->totals) < 0 ||
	    (display->intervals && print_interval(display, now) < 0))
		return -1;
	refresh_prometheus(display, now);
	return output_sync(display->output);
}

static int
print_totals_for_people(struct display *d, struct moment now)
{
	const struct counting *c = d->counting;
	FILE *out = d->output->stream;

	(void)fputs("\nTotals for ", out);
	summary_print_subject(out, d->request);
	(void)fputs(":\n", out);
	if (print_summary(d, &c->totals, now.measured_ns) < 0)
		return -1;
	if (d->request->count.topdown &&
	    topdown_print(out, d->request, &d->sums) < 0)
		return -1;
	if (find_total_metrics(d, now) < 0 ||
	    metrics_print(out, d->request, &d->metrics) < 0)
		return -1;
	if (c->threads.count == 0)
		return 0;
	(void)fputc('\n', out);
	if (summary_print_threads(out, &c->totals, &c->threads) < 0 ||
	    metrics_of_threads(&d->metrics, c, now.measured_ns) < 0)
		return -1;
	return metrics_print(out, d->request, &d->metrics);
}

static int
print_totals(struct display *d, struct moment now)
{
	const struct counting *c = d->counting;

	if (d->request->count.per_thread &&
	    counting_read_threads(d->counting) < 0)
		return -1;
	completeness_mark_threads(&d->completeness, &d->counting->threads);
	if (d->request->count.topdown &&
	    count_list_sum(&c->totals, &d->sums) < 0)
		return -1;
	if (d->request->count.format == COUNTS_SUMMARY)
		return print_totals_for_people(d, now);
	lines_print(&d->fields, "thread", &c->threads, 0);
	if (metrics_of_threads(&d->metrics, c, now.measured_ns) < 0)
		return -1;
	lines_print_metrics(&d->fields, "thread_metric", &d->metrics, 0);
	if (d->request->count.topdown)
		topdown_print_fields(&d->fields, d->request, &d->sums);
	lines_print(&d->fields, "total", &c->totals, 0);
	if (find_total_metrics(d, now) < 0)
		return -1;
	lines_print_metrics(&d->fields, "metric", &d->metrics, 0);
	return 0;
}

void
display_add_recording(
    struct display *display, const uint64_t *gaps, bool reported)
{
	memcpy(display->recording_gaps, gaps, sizeof(display->recording_gaps));
	display->recording_reported = reported;
}

/* The summary and the lines give each count's reason beside it. */
static int
read_last_totals(struct display *d)
{
	if (counting_read_totals(d->counting) < 0)
		return -1;
	if (!d->prints || d->request->count.format == COUNTS_TABLE)
		notices_print_incomplete(&d->counting->totals);
	return completeness_check(&d->completeness, &d->counting->totals);
}

static void
say_gaps(struct display *d)
{
	uint64_t gaps[GAP_CAUSES];

	for (size_t i = 0; i < GAP_CAUSES; i++)
		gaps[i] =
		    max_u64(d->completeness.gaps[i], d->recording_gaps[i]);
	notices_print_gaps(d->request, &d->fields, gaps,
	    d->recording_reported ? d->recording_gaps : NULL);
}

int
display_end(struct display *display, struct moment now)
{
	const bool table = display->request->count.format == COUNTS_TABLE;

	say_notices(display, true);
	if (read_last_totals(display) < 0 ||
	    (display->prints && (display->intervals || table) &&
		print_interval(display, now) < 0) ||
	    (display->prints && !table && print_totals(display, now) < 0) ||
	    (display->prometheus.path != NULL &&
		write_prometheus(display, now, false) < 0))
		return -1;
	say_gaps(display);
	return output_sync(display->output);
}

void
display_close(struct display *display)
{
	table_close(&display->table);
	prometheus_close(&display->prometheus);
	completeness_free(&display->completeness);
	count_list_free(&display->sums);
	metric_results_free(&display->metrics);
}
