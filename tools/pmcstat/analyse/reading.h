/* Reads one log, showing progress on a terminal once that takes a second. */
#ifndef PMCSTAT_READING_H
#define PMCSTAT_READING_H

#include <stdbool.h>

#include "analysis/input/input.h"

struct reading {
	pmc_record_fn *deliver;
	int (*native)(void *arg, const struct pmclog_ev *event); /* or NULL */
	void *arg;
	bool show_progress;
};

int reading_run(const struct reading *reading, const char *name);
/* The same for a log that is open already, and stays so. */
int reading_run_fd(const struct reading *reading, const char *name, int fd);

#endif
