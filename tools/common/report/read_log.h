/* Reads one log by its name, showing the progress. */
#ifndef TOOLS_REPORT_READ_LOG_H
#define TOOLS_REPORT_READ_LOG_H

#include "analysis/input/input.h"
#include "common/report/progress.h"

struct log_reader {
	pmc_record_fn *deliver;
	int (*native)(void *arg, const struct pmclog_ev *event); /* or NULL */
	void *arg;
	struct progress *progress; /* or NULL */
	bool watched;              /* as in struct input_options */
};

int read_log(const struct log_reader *reader, const char *name);
/* Reads a log that is open already, and leaves it open. */
int read_log_fd(const struct log_reader *reader, const char *name, int fd);

#endif
