#include "common/repeat/threshold.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "analysis/util/failure.h"

static bool
names(const struct threshold *threshold, const char *event)
{
	return strlen(event) == threshold->event_length &&
	    strncasecmp(event, threshold->event, threshold->event_length) == 0;
}

int
gate_check_names(const struct options *options)
{
	for (size_t t = 0; t < options->nthresholds; t++) {
		const struct threshold *threshold = &options->thresholds[t];
		bool found = threshold->event_length == 0 ||
		    names(threshold, ELAPSED_NAME);

		for (size_t i = 0; i < options->events.count; i++)
			found |=
			    names(threshold, options->events.items[i].typed);
		if (!found)
			return failure_set(FAILURE_USAGE,
			    "--threshold names \"%.*s\", which is not counted; "
			    "spell it as for -p",
			    (int)threshold->event_length, threshold->event);
	}
	return 0;
}

double
gate_limit(const struct options *options, const struct metric *metric)
{
	/* One who names events means those, and not the elapsed time too. */
	const bool general = metric->group != 0 || options->default_events;
	double limit = NAN, own = NAN;

	for (size_t t = 0; t < options->nthresholds; t++) {
		const struct threshold *threshold = &options->thresholds[t];

		if (threshold->event_length == 0 && general &&
		    !(metric->optional &&
			metric->outcomes[0].status == COUNT_UNAVAILABLE))
			limit = threshold->percent;
		else if (names(threshold, metric->spec))
			own = threshold->percent;
	}
	return isnan(own) ? limit : own;
}

static int
judge(const struct metric *metric, size_t command, double limit,
    const char *line, bool quiet)
{
	const struct outcome *before = &metric->outcomes[0];
	const struct outcome *after = &metric->outcomes[command];
	const char *reason =
	    before->reason != NULL ? before->reason : after->reason;
	struct change change;

	if (reason != NULL)
		return failure_set(FAILURE_UNSUPPORTED,
		    "cannot hold %s to its threshold: %s", metric->label,
		    reason);
	change = statistics_change(&before->series, &after->series);
	if (!statistics_exceeds(&change, limit))
		return 0;
	if (!quiet)
		warning("regression: %s rose by more than %g%% with '%s'",
		    metric->label, limit, line);
	return STATUS_REGRESSION;
}

int
gate_judge(const struct options *options, const struct lineup *lineup,
    const struct results *results)
{
	const bool quiet =
	    options->output == NULL && options_for_programs(options);
	int status = 0;

	for (size_t i = 0; i < results->nmetrics; i++) {
		const struct metric *metric = &results->metrics[i];
		const double limit = gate_limit(options, metric);

		for (size_t c = 1; !isnan(limit) && c < lineup->count; c++) {
			const int rc = judge(
			    metric, c, limit, lineup->items[c].line, quiet);

			if (rc < 0)
				return -1;
			status |= rc;
		}
	}
	return status;
}
