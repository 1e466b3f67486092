/* What the files of this directory know of an analysis. */
#ifndef TOOLS_REPORT_PIPELINE_H
#define TOOLS_REPORT_PIPELINE_H

#include "analysis/profile/builder.h"
#include "common/report/outputs.h"

struct pmclog_ev;

/* Each stage is NULL unless it is needed. */
struct analysis {
	const struct analyse_options *options;
	struct outputs outputs;
	struct progress progress;
	struct trace_decoder *decoder; /* feeds the builder and top mode */
	struct builder *builder, *baseline;
	struct top *top;
	struct writer *dump;
	struct trace_dump *packets;
};

/* Takes a pmclog's own event, for the plain dump. */
int analysis_dump(void *analysis, const struct pmclog_ev *event);

/* After the last record: passes on what a trace's decoder still holds. */
int analysis_drain(struct analysis *analysis);

#endif
