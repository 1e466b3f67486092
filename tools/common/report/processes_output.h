/* A recording's processes, as a tree or as JSON lines. */
#ifndef TOOLS_REPORT_PROCESSES_OUTPUT_H
#define TOOLS_REPORT_PROCESSES_OUTPUT_H

#include "analysis/view/report.h"

struct processes_request {
	uint64_t min_ns;
	bool json, no_arguments;
	bool only_chain;
	bool partial; /* a filter leaves out processes, so there is no chain */
};

/* A report_show_fn whose argument is a struct processes_request. */
int processes_show(void *request, struct report *report, FILE *out);

#endif
