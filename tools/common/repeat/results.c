#include "common/repeat/results.h"

#include "analysis/util/failure.h"
#include "base/array.h"

/* The kernel counts resident pages in batches of 32 or more. */
#define RESIDENT_STEP (128 << 10)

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
		.by_command =
		    calloc(ncommands, sizeof(*measured->by_command)) };
	return measured->event != NULL && measured->label != NULL &&
	    measured->unit != NULL && measured->by_command != NULL;
}

static int
add_value(struct command_runs *outcome, const struct count *count)
{
	const struct pmc_reading *r = &count->reading;
	struct run_values *s = &outcome->series;

	if (count_status(count) > outcome->status) {
		outcome->status = count_status(count);
		free(outcome->reason);
		outcome->reason = NULL;
		if (outcome->status >= COUNT_INCOMPLETE &&
		    (outcome->reason = strdup(count_caveat(count))) == NULL)
			return failure_no_memory();
	}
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

int
results_add(struct results *results, size_t command,
    const struct count_list *sums, const struct run_usage *usage)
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

	if (results->events == NULL &&
	    (results->events = calloc(sums->count + nitems(own),
		 sizeof(struct event_results))) == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < sums->count + 1 + (usage->peak_bytes != 0);
	     i++) {
		const struct count *count =
		    i < sums->count ? &sums->items[i] : &own[i - sums->count];
		struct event_results *measured = &results->events[i];

		if (measured->by_command == NULL) {
			results->nevents++;
			if (!describe(measured, count, results->ncommands))
				return failure_no_memory();
		}
		if (add_value(&measured->by_command[command], count) < 0)
			return -1;
		if (count->request == &memory)
			measured->by_command[command].series.step =
			    RESIDENT_STEP;
	}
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
