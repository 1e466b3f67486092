#include "common/repeat/results.h"

#include "analysis/util/failure.h"
#include "base/array.h"

static bool
describe(struct metric *metric, const struct count *count, size_t ncommands)
{
	*metric = (struct metric) { .event = strdup(count->info.name),
		.label = strdup(count_name(count)),
		.unit = strdup(count->info.unit),
		.spec = count->request->typed,
		.cgroup = count->cgroup,
		.group = count->request->group,
		.scope = count->info.scope,
		.optional = count->request->flags & PMC_EVENT_OPTIONAL,
		.outcomes = calloc(ncommands, sizeof(*metric->outcomes)) };
	return metric->event != NULL && metric->label != NULL &&
	    metric->unit != NULL && metric->outcomes != NULL;
}

static int
add_value(struct outcome *outcome, const struct count *count)
{
	const struct pmc_reading *r = &count->reading;
	struct series *s = &outcome->series;

	if (count_status(count) > outcome->status) {
		outcome->status = count_status(count);
		free(outcome->reason);
		outcome->reason = NULL;
		if (outcome->status >= COUNT_INCOMPLETE &&
		    (outcome->reason = strdup(count_caveat(count))) == NULL)
			return failure_no_memory();
	}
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
    const struct count_list *sums, uint64_t elapsed_ns)
{
	static char name[] = ELAPSED_NAME;
	static const struct event_request clock = { .typed = name,
		.flags = PMC_EVENT_OPTIONAL };
	const struct count elapsed = { .request = &clock,
		.info = { .name = name, .unit = "ns" },
		.reading = {
		    .status = PMC_STATUS_EXACT, .value = elapsed_ns } };

	if (results->metrics == NULL &&
	    (results->metrics =
		    calloc(sums->count + 1, sizeof(struct metric))) == NULL)
		return failure_no_memory();
	for (size_t i = 0; i <= sums->count; i++) {
		const struct count *count =
		    i < sums->count ? &sums->items[i] : &elapsed;
		struct metric *metric = &results->metrics[i];

		if (metric->outcomes == NULL) {
			results->nmetrics++;
			if (!describe(metric, count, results->ncommands))
				return failure_no_memory();
		}
		if (add_value(&metric->outcomes[command], count) < 0)
			return -1;
	}
	return 0;
}

void
results_trim(struct results *results)
{
	for (size_t i = 0; i < results->nmetrics; i++)
		for (size_t c = 0; c < results->ncommands; c++)
			results->metrics[i].outcomes[c].series.count =
			    results->rounds;
}

void
results_free(struct results *results)
{
	for (size_t i = 0; i < results->nmetrics; i++) {
		const struct metric *m = &results->metrics[i];

		for (size_t c = 0;
		     m->outcomes != NULL && c < results->ncommands; c++) {
			free(m->outcomes[c].series.values);
			free(m->outcomes[c].reason);
		}
		free(m->outcomes);
		free(m->event);
		free(m->label);
		free(m->unit);
	}
	free(results->metrics);
	*results = (struct results) { 0 };
}
