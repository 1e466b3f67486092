/* The reports that are written once, at the end, and where each goes. */
#ifndef TOOLS_REPORT_OUTPUTS_H
#define TOOLS_REPORT_OUTPUTS_H

#include "analysis/util/outfile.h"
#include "analysis/view/report.h"
#include "common/report/progress.h"
#include "common/report/report_request.h"

enum { OUTPUT_KINDS = 8 };

struct outputs {
	const struct analyse_options *options;
	/* Pipes and devices, which stay open from the check to the writing. */
	struct outfile held[OUTPUT_KINDS];
};

bool outputs_wanted(const struct analyse_options *options);

/* Checks that each can be written. Needs outputs_close(), even if it fails. */
int outputs_open(
    struct outputs *outputs, const struct analyse_options *options);
/* Writes them and the statistics. One that fails does not cost the others. */
int outputs_write(struct outputs *outputs, const struct report *report,
    struct progress *progress);
void outputs_close(struct outputs *outputs);

/* Flushes the -o stream; fails if anything written to it was lost. */
int output_flush(FILE *stream);

#endif
