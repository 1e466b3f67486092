#include "common/repeat/results.h"

#include <math.h>

#include "analysis/util/failure.h"
#include "base/array.h"

/* The kernel counts resident pages in batches of 32 or more. */
#define RESIDENT_STEP (128 << 10)
/* Values of a metric that are closer than this, as a fraction, are alike. */
#define METRIC_STEP 1e-9

static bool
describe(
    struct event_results *measured, const struct count *count, size_t ncommands)
{
	*measured = (struct event_results) { .event = strdup(count->info.name),
		.label = strdup(count_name(count)),
		.unit = strdup(count->info.unit),
		.spec = count->request->typed,
		.cgroup = count->cgroup,
		.group = count->request->group,
		.scope = count->info.scope,
		.optional = count->request->flags & PMC_EVENT_OPTIONAL,
		.for_metric = count->request->for_metric,
		.by_command =
		    calloc(ncommands, sizeof(*measured->by_command)) };
	return measured->event != NULL && measured->label != NULL &&
	    measured->unit != NULL && measured->by_command != NULL;
}

/* Keeps the worst status of the runs, with its reason. */
static int
add_status(
    struct command_runs *outcome, enum count_status status, const char *reason)
{
	if (status <= outcome->status)
		return 0;
	outcome->status = status;
	free(outcome->reason);
	outcome->reason = NULL;
	if (status >= COUNT_INCOMPLETE &&
	    (outcome->reason = strdup(reason)) == NULL)
		return failure_no_memory();
	return 0;
}

static int
add_value(struct command_runs *outcome, const struct count *count)
{
	const struct pmc_reading *r = &count->reading;
	struct run_values *s = &outcome->series;

	if (add_status(outcome, count_status(count), count_caveat(count)) < 0)
		return -1;
	if (count->left_out != NULL && outcome->left_out == NULL &&
	    (outcome->left_out = strdup(count->left_out)) == NULL)
		return failure_no_memory();
	if (!ARRAY_RESERVE(s->values, outcome->capacity, s->count + 1))
		return failure_no_memory();
	s->values[s->count++] = count_in_unit(count, r->value);
	s->step = count_in_unit(count, 1);
	/* With no bounds, the part that was not seen may be off by all of
	 * itself. */
	if (count_has_bounds(count))
		s->error += statistics_variance(count_in_unit(count, r->low),
		    count_in_unit(count, r->high));
	else if (r->status == PMC_STATUS_SCALED)
		s->error += statistics_variance(count_in_unit(count, r->raw),
		    2 * count_in_unit(count, r->value) -
			count_in_unit(count, r->raw));
	return 0;
}

static int
add_count(struct results *results, size_t index, size_t command,
    const struct count *count)
{
	struct event_results *measured = &results->events[index];

	if (measured->by_command == NULL) {
		results->nevents++;
		if (!describe(measured, count, results->ncommands))
			return failure_no_memory();
	}
	return add_value(&measured->by_command[command], count);
}

static int
add_metric_value(struct command_runs *outcome, const struct metric_result *r)
{
	static const enum count_status statuses[] = { [METRIC_EXACT] =
							  COUNT_EXACT,
		[METRIC_SCALED] = COUNT_SCALED,
		[METRIC_INCOMPLETE] = COUNT_INCOMPLETE,
		[METRIC_UNDEFINED] = COUNT_UNAVAILABLE,
		[METRIC_NOT_COUNTED] = COUNT_NOT_COUNTED,
		[METRIC_UNAVAILABLE] = COUNT_UNAVAILABLE };
	const double value = metric_has_value(&r->v) ? r->v.value : 0;
	struct run_values *s = &outcome->series;

	if (!ARRAY_RESERVE(s->values, outcome->capacity, s->count + 1))
		return failure_no_memory();
	s->values[s->count++] = value;
	s->step = fmax(fabs(value) * METRIC_STEP, 1e-30);
	/* With no bounds, it may be off by all of itself. */
	if (r->v.status == METRIC_SCALED)
		s->error += isnan(r->v.low) ?
		    statistics_variance(0, 2 * fabs(value)) :
		    statistics_variance(r->v.low, r->v.high);
	return add_status(outcome, statuses[r->v.status], r->reason);
}

static int
add_metric(struct results *results, size_t index, size_t command,
    const struct metric_result *r)
{
	struct event_results *measured = &results->events[index];
	const struct metric_row *row = r->plan->row;

	if (measured->by_command == NULL) {
		results->nevents++;
		*measured = (struct event_results) { .event = strdup(row->name),
			.label = strdup(r->plan->label),
			.unit = strdup(row->unit != NULL ? row->unit : ""),
			.spec = r->plan->spec,
			.cgroup = r->cgroup,
			.metric = r->plan,
			.scope = r->scope,
			.by_command = calloc(results->ncommands,
			    sizeof(*measured->by_command)) };
	}
	if (measured->event == NULL || measured->label == NULL ||
	    measured->unit == NULL || measured->by_command == NULL)
		return failure_no_memory();
	return add_metric_value(&measured->by_command[command], r);
}

int
results_add(struct results *results, size_t command,
    const struct count_list *sums, const struct metric_results *metrics,
    const struct run_usage *usage)
{
	static char name[] = ELAPSED_NAME, peak_name[] = PEAK_MEMORY_NAME;
	static const struct event_request clock = { .typed = name,
		.flags = PMC_EVENT_OPTIONAL };
	static const struct event_request memory = { .typed = peak_name,
		.flags = PMC_EVENT_OPTIONAL };
	const struct count own[] = {
		{ .request = &clock,
		    .info = { .name = name, .unit = "ns" },
		    .reading = { .status = PMC_STATUS_EXACT,
			.value = usage->elapsed_ns } },
		{ .request = &memory,
		    .info = { .name = peak_name, .unit = PEAK_MEMORY_UNIT },
		    .reading = { .status = PMC_STATUS_EXACT,
			.value = usage->peak_bytes,
			.flags = usage->peak_caveat != NULL ?
			    PMC_READING_INCOMPLETE :
			    0,
			.reason = usage->peak_caveat } },
	};
	size_t at = 0;

	if (results->events == NULL &&
	    (results->events =
		    calloc(sums->count + metrics->count + nitems(own),
			sizeof(struct event_results))) == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < sums->count; i++)
		if (add_count(results, at++, command, &sums->items[i]) < 0)
			return -1;
	for (size_t i = 0; i < metrics->count; i++)
		if (add_metric(results, at++, command, &metrics->items[i]) < 0)
			return -1;
	if (add_count(results, at++, command, &own[0]) < 0)
		return -1;
	if (usage->peak_bytes == 0)
		return 0;
	if (add_count(results, at, command, &own[1]) < 0)
		return -1;
	results->events[at].by_command[command].series.step = RESIDENT_STEP;
	return 0;
}

void
results_apply_floor(struct results *results)
{
	const struct event_results *const last =
	    &results->events[results->nevents - 1];
	const double least = (double)results->memory_floor;

	if (last->group != 0 || strcmp(last->event, PEAK_MEMORY_NAME) != 0)
		return;
	for (size_t c = 0; c < results->ncommands; c++) {
		struct command_runs *const runs = &last->by_command[c];

		for (size_t i = 0; i < runs->series.count; i++) {
			if (runs->series.values[i] > least)
				continue;
			runs->series.values[i] = least;
			runs->at_most = true;
		}
	}
}

struct change
results_change(const struct results *results,
    const struct event_results *measured, size_t command)
{
	return statistics_change_by(&measured->by_command[0].series,
	    &measured->by_command[command].series, results->design);
}

void
results_trim(struct results *results)
{
	for (size_t i = 0; i < results->nevents; i++)
		for (size_t c = !results->design.paired; c < results->ncommands;
		     c++)
			results->events[i].by_command[c].series.count =
			    results->rounds;
}

void
results_free(struct results *results)
{
	for (size_t i = 0; i < results->nevents; i++) {
		const struct event_results *m = &results->events[i];

		for (size_t c = 0;
		     m->by_command != NULL && c < results->ncommands; c++) {
			free(m->by_command[c].series.values);
			free(m->by_command[c].reason);
			free(m->by_command[c].left_out);
		}
		free(m->by_command);
		free(m->event);
		free(m->label);
		free(m->unit);
	}
	free(results->events);
	*results = (struct results) { 0 };
}
