#include "analysis/view/flat_metrics.h"

#include <libpmc/event.h>
#include <math.h>
#include <stdarg.h>

#include "analysis/metric/built_in.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

/* Beyond this share of lost samples, no interval can be trusted. */
#define LOST_SHARE_MAX 0.01
/* Beyond this share of lost or misplaced samples, nor can a value. */
#define SPOILED_SHARE 0.1

/* Samples of either clock measure the CPU time of the code that they fall in.
 */
static bool
stands_for(const char *recorded, const char *input)
{
	return metric_event_is(recorded, input) ||
	    (strcmp(input, "task-clock") == 0 &&
		metric_event_is(recorded, "cpu-clock")) ||
	    (strcmp(input, "cpu-clock") == 0 &&
		metric_event_is(recorded, "task-clock"));
}

/* A recording keeps an event's scope apart from its name. */
static bool
is_scoped(const struct profile_event *event, const char *input)
{
	const char *scope = strrchr(input, ':');
	char name[256];

	if (scope == NULL || event->scope == PMC_SCOPE_ALL ||
	    strcmp(scope, event->scope == PMC_SCOPE_USER ? ":u" : ":k") != 0)
		return false;
	(void)snprintf(name, sizeof(name), "%.*s", (int)(scope - input), input);
	return metric_event_is(event->name, name);
}

/* Gives one of the series that match best, and returns how many those are. */
static size_t
find_series(const struct report *report, const char *input, uint32_t *found)
{
	size_t count = 0;
	int best = 1;

	for (uint32_t i = 0; i < report->nseries; i++) {
		const struct profile_event *event = report->series[i].event;
		const char *name = event->name;
		const int rank = is_scoped(event, input) +
		    stands_for(name, input) + metric_event_is(name, input) +
		    (strcmp(name, input) == 0);

		if (rank < best)
			continue;
		count = rank > best ? 1 : count + 1;
		best = rank;
		*found = i;
	}
	return count;
}

static bool
is_recorded(void *arg, const char *name)
{
	uint32_t series;

	return find_series(((const struct flat_metrics *)arg)->report, name,
		   &series) != 0;
}

static bool
is_event(void *arg, const char *name)
{
	const struct metric_machine *host =
	    &((struct flat_metrics *)arg)->host.machine;

	return is_recorded(arg, name) || host->is_event(host->arg, name);
}

/* A recording has no topology, so this machine's stands in. */
static double
literal(void *arg, const char *name)
{
	struct flat_metrics *metrics = arg;

	metrics->of_host = true;
	return metrics->host.machine.literal(metrics->host.machine.arg, name);
}

PRINTF_LIKE(2, 3)
static int
set_problem(struct flat_metric *m, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vasprintf(&m->problem, format, args);
	va_end(args);
	if (length >= 0)
		return 0;
	m->problem = NULL;
	return failure_no_memory();
}

static int
set_unrecorded(struct flat_metric *m, const char *missing)
{
	char group[512] = "";

	for (size_t i = 0, used = 0; i < m->metric.ninputs;
	     i++, used = strlen(group))
		(void)snprintf(group + used, sizeof(group) - used, "%s%s",
		    i > 0 ? "," : "", m->metric.inputs[i].spec);
	return set_problem(m,
	    "needs %s, which was not sampled; record with %s '{%s}'", missing,
	    front_end->events, group);
}

static int
bind_inputs(struct flat_metric *m, const struct report *report)
{
	const struct metric_input *inputs = m->metric.inputs;

	if (m->metric.missing != NULL)
		return set_problem(m, "has no value: %s", m->metric.missing);
	if (m->metric.ninputs == 0)
		return set_problem(
		    m, "depends on no event; name one in its formula");
	for (size_t i = 0; i < m->metric.ninputs; i++)
		if (inputs[i].kind != METRIC_EVENT)
			return set_problem(m,
			    "needs %s, which only a whole run has; for CPU time, use task-clock",
			    inputs[i].spec);
	for (size_t i = 0; i < m->metric.ninputs; i++) {
		const size_t matches =
		    find_series(report, inputs[i].spec, &m->series[i]);

		if (matches == 0)
			return set_unrecorded(m, inputs[i].spec);
		if (matches > 1)
			return set_problem(m,
			    "needs %s, which was sampled in %zu ways; record it once, or name one in a formula, with :u or :k",
			    inputs[i].spec, matches);
		if (!series_has_weights(&report->series[m->series[i]]))
			return set_problem(m,
			    "needs the period of %s, which the recording does not give",
			    inputs[i].spec);
	}
	return 0;
}

static int
compile_chosen(struct flat_metrics *metrics, const struct metric_choice *choice)
{
	const struct metric_machine machine = { metrics,
		metrics->host.machine.cpuid, is_event, is_recorded,
		.literal = literal };
	size_t usable = 0;

	if (choice->count == 0)
		return failure_set(FAILURE_USAGE, "no metric was named");
	metrics->count = 0;
	if ((metrics->items =
		    calloc(choice->count + 1, sizeof(*metrics->items))) == NULL)
		return failure_no_memory();
	while (metrics->count < choice->count) {
		const struct metric_row *row =
		    &metrics->host.table.rows[choice->rows[metrics->count]];
		struct flat_metric *m = &metrics->items[metrics->count++];

		m->row = row;
		metrics->of_host |=
		    row->origin == METRIC_IMPORTED || row->level != 0;
		if (metric_compile(&m->metric, &metrics->host.table, row,
			row->formula, &machine) < 0 ||
		    bind_inputs(m, metrics->report) < 0)
			return -1;
		usable += m->problem == NULL;
	}
	if (usable > 0)
		return 0;
	return failure_set(FAILURE_BAD_INPUT, "%s %s",
	    metrics->items->row->name, metrics->items->problem);
}

static int
choose(struct flat_metrics *metrics)
{
	const struct flat_options *options = &metrics->report->options.flat;
	struct metric_choice choice = { 0 };
	int status = metric_host_open(&metrics->host, false, false);

	for (size_t i = 0; status == 0 && i < options->nmetrics; i++)
		status = metric_table_choose(
		    &metrics->host.table, options->metrics[i], &choice);
	if (status == 0)
		status = compile_chosen(metrics, &choice);
	free(choice.rows);
	return status;
}

static bool
is_in_use(const struct flat_metrics *metrics, uint32_t series)
{
	for (const struct flat_metric *m = metrics->items;
	     m < metrics->items + metrics->count; m++)
		for (size_t i = 0; m->problem == NULL && i < m->metric.ninputs;
		     i++)
			if (m->series[i] == series)
				return true;
	return false;
}

int
flat_metrics_prepare(struct flat_metrics *metrics, const struct report *report)
{
	*metrics = (struct flat_metrics) { report,
		.flat.by = report->options.flat.by,
		.runs = calloc(report->nseries + 1, sizeof(*metrics->runs)) };
	if (metrics->runs == NULL)
		return failure_no_memory();
	if (choose(metrics) < 0)
		return -1;
	/* The runs share the rows, and the last to be added stays in `flat'. */
	for (uint32_t i = (uint32_t)report->nseries; i-- > 0;) {
		const struct flat_source source = { report, i, NULL, false };
		int status;

		if (!is_in_use(metrics, i))
			continue;
		status = flat_profile_add(&metrics->flat, &source);
		metrics->runs[i] = metrics->flat.run;
		if (status < 0)
			return -1;
	}
	return 0;
}

void
flat_metrics_free(struct flat_metrics *metrics)
{
	for (size_t i = 0; i < metrics->count; i++) {
		metric_free(&metrics->items[i].metric);
		free(metrics->items[i].problem);
	}
	for (size_t i = 0;
	     metrics->runs != NULL && i < metrics->report->nseries; i++)
		free(metrics->runs[i].costs);
	flat_rows_free(&metrics->flat.rows);
	metric_host_close(&metrics->host);
	free(metrics->items);
	free(metrics->runs);
}

static const struct tally *
tally_in(const struct flat_metrics *metrics, uint32_t series, uint32_t row)
{
	const struct flat_run *run = &metrics->runs[series];

	return row == FLAT_ALL_ROWS ?
	    &run->whole :
	    flat_tally(run, row, metrics->report->options.flat.by_total);
}

bool
flat_metrics_cover(const struct flat_metrics *metrics, uint32_t row)
{
	for (uint32_t i = 0; i < metrics->report->nseries; i++)
		if (tally_in(metrics, i, row)->samples != 0)
			return true;
	return false;
}

/* Why the series' samples may misplace or miss events; or NULL. */
static const char *
why_incomplete(
    const struct series *series, const struct profile_quality *quality)
{
	const struct profile_event *event = series->event;

	if (!event_is_weighed(event) && event->period == 0 &&
	    event->frequency == 0)
		return "an event was read at another's samples, so its counts include the code that ran before each; sample every event of the group";
	if (quality->throttled != 0 ||
	    (double)quality->lost >
		LOST_SHARE_MAX * (double)(quality->samples + quality->filtered))
		return "samples were lost or throttled, and perhaps more of one event than of another; record at a lower rate";
	return NULL;
}

/* An event's samples at no known address may belong to any row of code. */
static bool
may_lack_samples(const struct flat_metrics *metrics, uint32_t series,
    uint32_t row, double share)
{
	const struct flat_run *run = &metrics->runs[series];

	return row != FLAT_ALL_ROWS &&
	    flat_groupings[metrics->flat.by].of_frame != NULL &&
	    (double)run->unmapped.amount > share * (double)run->whole.amount;
}

/* Why the row may lack too much of the series for any value; or NULL. */
static const char *
why_spoiled(const struct flat_metrics *metrics, uint32_t series, uint32_t row)
{
	const struct profile_quality *q = &metrics->report->profile->quality;

	if ((double)q->lost >
	    SPOILED_SHARE * (double)(q->samples + q->filtered + q->lost))
		return "over a tenth of the samples were lost; record at a lower rate";
	if (may_lack_samples(metrics, series, row, SPOILED_SHARE))
		return "over a tenth of an event is in no known code, and may belong to any row; see the plain report for which event";
	return NULL;
}

static struct metric_value
input_value(const struct flat_metrics *metrics, uint32_t index, uint32_t row)
{
	const struct series *series = &metrics->report->series[index];
	const struct tally *tally = tally_in(metrics, index, row);
	struct metric_value v = { METRIC_EXACT, (double)tally->amount,
		.turns = 1,
		.reason = why_incomplete(
		    series, &metrics->report->profile->quality) };

	if (v.reason == NULL &&
	    may_lack_samples(metrics, index, row, LOST_SHARE_MAX))
		v.reason =
		    "many samples are in no known code, and may belong to any row; see the plain report for which event's";
	if (v.reason != NULL) {
		v.status = METRIC_INCOMPLETE;
	} else if (metrics->runs[index].sampled) {
		v.status = METRIC_SCALED;
		amount_interval(tally,
		    max_u64(
			max_u64(series->max_weight, series->event->period), 1),
		    &v.low, &v.high);
	}
	return v;
}

static double
correlation(void *arg, size_t a, size_t b)
{
	const uint32_t *series = arg;

	return series[a] == series[b];
}

int
flat_metrics_evaluate(const struct flat_metrics *metrics,
    const struct flat_metric *m, uint32_t row, struct flat_figure *figure)
{
	const double scale = m->row->scale != 0 ? m->row->scale : 1;
	struct metric_value inputs[METRIC_INPUTS_MAX];
	uint32_t series[METRIC_INPUTS_MAX];
	const char *spoiled = NULL;

	figure->withheld = false;
	for (size_t i = 0; i < m->metric.ninputs; i++) {
		series[i] = m->series[i];
		inputs[i] = input_value(metrics, series[i], row);
		if (spoiled == NULL)
			spoiled = why_spoiled(metrics, series[i], row);
		figure->withheld |= metrics->runs[series[i]].sampled &&
		    tally_effective_samples(tally_in(metrics, series[i], row)) <
			FLAT_METRIC_SAMPLES_MIN;
	}
	if (metric_evaluate(
		&m->metric, inputs, correlation, series, &figure->v) < 0)
		return -1;
	figure->v.value *= scale;
	figure->v.low *= scale;
	figure->v.high *= scale;
	figure->spoiled = spoiled != NULL;
	if (figure->spoiled) {
		figure->withheld = true;
		figure->v.value = figure->v.low = figure->v.high = NAN;
		figure->v.reason = spoiled;
	} else if (figure->withheld) {
		figure->v.value = NAN;
		figure->v.reason = "it rests on too few samples";
	}
	return 0;
}
