/* Every sample in turn, laid out as by perf-script(1) or as JSON lines. */
#ifndef ANALYSIS_FORMAT_EACH_SAMPLE_H
#define ANALYSIS_FORMAT_EACH_SAMPLE_H

#include "analysis/profile/sample_spool.h"
#include "analysis/view/report.h"

struct each_sample_style {
	bool json;
	bool leaf_only;
};

/*
 * Writes the spool's samples, and then the report's quality. It stops early
 * after a write error, which stays on the stream.
 */
int each_sample_write(const struct report *report, struct sample_spool *spool,
    struct each_sample_style style, struct writer *out);

#endif
