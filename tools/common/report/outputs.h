/* The reports that are written once, at the end, and where each goes. */
#ifndef TOOLS_REPORT_OUTPUTS_H
#define TOOLS_REPORT_OUTPUTS_H

#include "analysis/util/outfile.h"
#include "common/report/progress.h"
#include "common/report/report_request.h"

struct report;

struct outputs {
	/* A copy, with an output for the gmon map if only the files were
	 * wanted. */
	struct report_request request;
	/* Pipes and devices, which stay open from the check to the writing. */
	struct outfile held[REPORT_FORMATS_MAX];
};

/* Checks that each can be written. Needs outputs_close(), even if it fails. */
int outputs_open(struct outputs *outputs, const struct report_request *request);
/* Writes them and the statistics. One that fails does not cost the others. */
int outputs_write(struct outputs *outputs, const struct report *report,
    struct progress *progress);
void outputs_close(struct outputs *outputs);

/* Flushes the request's stream; fails if anything written to it was lost. */
int output_flush(FILE *stream);

#endif
