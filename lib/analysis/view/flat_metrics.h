/*
 * Metrics for each row of a table, such as a function's IPC. Each event is
 * sampled by itself, so its samples in a row estimate the row's own count.
 */
#ifndef ANALYSIS_VIEW_FLAT_METRICS_H
#define ANALYSIS_VIEW_FLAT_METRICS_H

#include "analysis/metric/evaluate.h"
#include "analysis/metric/host.h"
#include "analysis/view/flat_profile.h"

/* With fewer samples of an input, a figure's interval is wider than half of it.
 */
enum { FLAT_METRIC_SAMPLES_MIN = 20 };

/* In place of a row: all the samples. */
#define FLAT_ALL_ROWS UINT32_MAX

struct flat_metric {
	const struct metric_row *row;
	struct metric metric;
	uint32_t series[METRIC_INPUTS_MAX]; /* by input */
	char *problem; /* why the recording cannot give it; or NULL */
};

struct flat_metrics {
	const struct report *report;
	struct metric_host host;
	bool of_host; /* a formula, or a fact in one, is this machine's */
	struct flat_metric *items; /* those that were asked for */
	size_t count;
	struct flat_run *runs; /* by series; empty unless a metric uses it */
	/* Its run is that of the first event in use, which orders the rows. */
	struct flat_profile flat;
};

/* Scaled to the metric's unit. A withheld one has no value, but may have
 * bounds. */
struct flat_figure {
	struct metric_value v;
	bool withheld;
	bool spoiled; /* withheld for lost or misplaced samples, not for few */
};

/*
 * Follows the report's options. Fails unless the recording gives at least one
 * of the metrics. Whatever the result, they are to be freed.
 */
int flat_metrics_prepare(
    struct flat_metrics *metrics, const struct report *report);
void flat_metrics_free(struct flat_metrics *metrics);

/* Whether an event in use has a sample in the row. */
bool flat_metrics_cover(const struct flat_metrics *metrics, uint32_t row);
/* The metric must have no `problem'. */
int flat_metrics_evaluate(const struct flat_metrics *metrics,
    const struct flat_metric *metric, uint32_t row, struct flat_figure *figure);

#endif
