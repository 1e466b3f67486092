#include "common/repeat/threshold.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

static bool
names(const struct threshold *threshold, const char *event)
{
	return strlen(event) == threshold->event_length &&
	    strncasecmp(event, threshold->event, threshold->event_length) == 0;
}

int
threshold_check_names(const struct run_request *request)
{
	const struct metric_plan *metrics = request->prepared.metrics;

	for (size_t t = 0; t < request->repeat.nthresholds; t++) {
		const struct threshold *threshold =
		    &request->repeat.thresholds[t];
		bool found = threshold->event_length == 0 ||
		    names(threshold, ELAPSED_NAME) ||
		    (request->repeat.peak_memory &&
			names(threshold, PEAK_MEMORY_NAME));

		for (size_t i = 0; i < request->events.count; i++)
			found |=
			    names(threshold, request->events.items[i].typed);
		for (size_t i = 0; metrics != NULL && i < metrics->count; i++)
			found |= names(threshold, metrics->items[i].row->name);
		if (!found)
			return failure_set(FAILURE_USAGE,
			    "%s names \"%.*s\", which is not counted; "
			    "spell it as for %s",
			    front_end->threshold, (int)threshold->event_length,
			    threshold->event, front_end->count);
	}
	return 0;
}

/* Whether the user asked for it, and a rise in it is for the worse. */
static bool
is_chosen_cost(const struct event_results *measured)
{
	if (measured->metric != NULL)
		return !measured->metric->row->rise_is_good;
	return measured->group != 0 && !measured->for_metric;
}

double
threshold_of(const struct run_request *request, const struct results *results,
    const struct event_results *measured)
{
	/* One who names events means those, and not the elapsed time too. */
	const bool general =
	    is_chosen_cost(measured) || request->default_events;
	double limit = NAN, own = NAN;

	for (size_t t = 0; t < request->repeat.nthresholds; t++) {
		const struct threshold *threshold =
		    &request->repeat.thresholds[t];

		if (threshold->event_length == 0 && general &&
		    !(measured->optional &&
			measured->by_command[!results->design.paired].status ==
			    COUNT_UNAVAILABLE))
			limit = threshold->percent;
		else if (names(threshold,
			     measured->metric != NULL ? measured->event :
							measured->spec))
			own = threshold->percent;
	}
	return isnan(own) ? limit : own;
}

static int
check_change(const struct results *results,
    const struct event_results *measured, size_t command, double limit,
    const char *line, bool quiet)
{
	const struct command_runs *before = &measured->by_command[0];
	const struct command_runs *after = &measured->by_command[command];
	const char *reason =
	    before->reason != NULL ? before->reason : after->reason;
	struct change change;

	if (reason != NULL)
		return failure_set(FAILURE_UNSUPPORTED,
		    "cannot hold %s to its threshold: %s", measured->label,
		    reason);
	change = results_change(results, measured, command);
	if (!statistics_exceeds(&change, limit))
		return 0;
	if (!quiet)
		warning("regression: %s rose by more than %g%% with '%s'",
		    measured->label, limit, line);
	return STATUS_REGRESSION;
}

int
threshold_check_results(const struct run_request *request,
    const struct command_list *commands, const struct results *results)
{
	const bool quiet =
	    request->output == NULL && request_is_for_programs(request);
	int status = 0;

	for (size_t i = 0; i < results->nevents; i++) {
		const struct event_results *measured = &results->events[i];
		const double limit = threshold_of(request, results, measured);

		for (size_t c = 1; !isnan(limit) && c < commands->count; c++) {
			const int rc = check_change(results, measured, c, limit,
			    commands->items[c].line, quiet);

			if (rc < 0)
				return -1;
			status |= rc;
		}
	}
	return status;
}

/* With no threshold: the events that were named, or else the elapsed time. */
static bool
decides(const struct run_request *request, const struct event_results *measured,
    double limit)
{
	if (request->repeat.nthresholds > 0)
		return !isnan(limit);
	return request->default_events ?
	    strcmp(measured->spec, ELAPSED_NAME) == 0 :
	    is_chosen_cost(measured) || measured->metric != NULL;
}

bool
threshold_verdict_is_sure(
    const struct run_request *request, const struct results *results)
{
	bool sure = true;

	for (size_t i = 0; i < results->nevents; i++) {
		const struct event_results *measured = &results->events[i];
		const double limit = threshold_of(request, results, measured);

		for (size_t c = 1; decides(request, measured, limit) &&
		     c < results->ncommands;
		     c++) {
			struct change change;

			if (measured->by_command[0].reason != NULL ||
			    measured->by_command[c].reason != NULL) {
				sure = false;
				continue;
			}
			change = results_change(results, measured, c);
			if (isnan(limit))
				sure &= change.verdict != VERDICT_NONE;
			else if (statistics_exceeds(&change, limit))
				return true;
			else
				sure &= change.percent_high <= limit;
		}
	}
	return sure;
}
