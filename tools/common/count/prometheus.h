/* Counts as a file for node_exporter's textfile collector. */
#ifndef TOOLS_COUNT_PROMETHEUS_H
#define TOOLS_COUNT_PROMETHEUS_H

#include "common/count/metric_values.h"

struct prometheus {
	const char *path;
	bool once;         /* it goes to standard output, so only at the end */
	uint64_t *highest; /* each count's, since an estimate can fall */
	size_t count, capacity;
};

/* Checks that the file can be written, and leaves it as it is. */
int prometheus_open(struct prometheus *prometheus, const char *path);
/* Replaces the file in one step. */
int prometheus_write(struct prometheus *prometheus,
    const struct count_list *totals, const struct metric_results *metrics,
    bool counting);
void prometheus_close(struct prometheus *prometheus);

#endif
