/* Reads one log by its name, showing the progress. */
#ifndef TOOLS_REPORT_READ_LOG_H
#define TOOLS_REPORT_READ_LOG_H

#include "analysis/input/input.h"
#include "common/report/progress.h"

struct reading {
	pmc_record_fn *deliver;
	int (*native)(void *arg, const struct pmclog_ev *event); /* or NULL */
	void *arg;
	struct progress *progress; /* or NULL */
};

int reading_run(const struct reading *reading, const char *name);
/* The same for a log that is open already, and stays so. */
int reading_run_fd(const struct reading *reading, const char *name, int fd);

#endif
