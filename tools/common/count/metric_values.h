/* The values of a run's metrics, from its counts. */
#ifndef TOOLS_COUNT_METRIC_VALUES_H
#define TOOLS_COUNT_METRIC_VALUES_H

#include "analysis/metric/evaluate.h"
#include "common/accounting/accounting.h"
#include "common/count/counter_sets.h"

/* A metric in one place: the run's target, a cgroup or a thread. */
struct metric_result {
	const struct planned_metric *plan;
	struct metric_value v; /* times the row's scale; its reason is below */
	char reason[512];      /* why it has no value or no interval, or "" */
	uint32_t scope;        /* the narrowest of its inputs' */
	bool mixed_scopes;

	const char *cgroup;
	int32_t pid, tid;
	char thread[32];

	enum { FLAG_UNKNOWN, FLAG_CLEAR, FLAG_RAISED } flag; /* its threshold */
	/* It and its ancestors are each the largest suspect of their level. */
	bool on_path;
	bool bottleneck; /* the path ends here */
	bool too_close;  /* on the path, its interval overlaps a rival's */
};

/* For each place, one for each of the plan's metrics. */
struct metric_results {
	struct metric_result *items;
	size_t count, capacity;
	struct count_list sums;
};

/* Each of these refills the results. With no plan they are empty. */
int metrics_of_totals(struct metric_results *results,
    const struct counting *counting, const struct accounting *accounting,
    uint64_t elapsed_ns);
int metrics_of_intervals(struct metric_results *results,
    const struct counting *counting, uint64_t elapsed_ns);
int metrics_of_threads(struct metric_results *results,
    const struct counting *counting, uint64_t elapsed_ns);
void metric_results_free(struct metric_results *results);

static inline const char *
metric_reason(const struct metric_result *result)
{
	return result->reason[0] != '\0' ? result->reason : NULL;
}

#endif
