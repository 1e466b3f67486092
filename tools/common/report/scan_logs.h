/* Reads logs for a reader that follows the records, and needs no whole stacks.
 */
#ifndef TOOLS_REPORT_SCAN_LOGS_H
#define TOOLS_REPORT_SCAN_LOGS_H

#include "analysis/profile/builder.h"
#include "analysis/view/report.h"
#include "common/report/report_request.h"

/* Each call returns 0, or -1 after failure_set(). Only `finish' is needed. */
struct log_scan {
	/* Before each input, with its name. */
	int (*begin_input)(void *arg, const char *name);
	/* Each record that is no sample, after the builder has taken it. */
	int (*each_record)(void *arg, struct builder *builder,
	    const struct pmc_record *record);
	builder_sample_fn *each_sample;
	/* The report's stacks are only their leaves. */
	int (*finish)(void *arg, const struct report *report);
	void *arg;
	/* Finish with the samples that came before damage, and only then fail.
	 */
	bool keeps_partial;
};

int scan_logs(
    const struct report_request *request, const struct log_scan *scan);
/* Ends a reader's output with the `quality' line or the notes, and flushes. */
int scan_print_quality(
    const struct report *report, bool json, struct writer *out);

#endif
