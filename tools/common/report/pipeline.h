/*
 * Takes records, live or from logs, through the stages that a request needs. A
 * call that fails records why with failure_set() and returns -1 or NULL. Calls
 * on one pipeline must not overlap.
 */
#ifndef TOOLS_REPORT_PIPELINE_H
#define TOOLS_REPORT_PIPELINE_H

#include "analysis/profile/builder.h"
#include "common/report/outputs.h"

struct pmclog_ev;

/* Each stage is NULL unless it is needed. */
struct pipeline {
	const struct report_request *request;
	struct outputs outputs;
	struct progress progress;
	struct trace_decoder *decoder; /* feeds the builder and top mode */
	struct builder *builder, *baseline;
	struct top *top;
	struct writer *dump;
	struct trace_dump *packets;
};

/*
 * Checks that every output can be written, and replaces none. The request must
 * outlive the pipeline.
 */
struct pipeline *pipeline_open(const struct report_request *request);
/* A pmc_record_fn whose argument is the pipeline. */
int pipeline_add(void *pipeline, const struct pmc_record *record);
/* Takes a pmclog's own event, for the plain dump. */
int pipeline_dump(void *pipeline, const struct pmclog_ev *event);
/* The keyboard, for the caller to poll; or -1. Ask again before each poll. */
int pipeline_fd(const struct pipeline *pipeline);
/*
 * Handles keys, a resize and a refresh that is due; cheap if there is none.
 * Call it after each poll, and at least ten times a second. Returns 1 once the
 * user has quit, otherwise 0 or -1.
 */
int pipeline_service(struct pipeline *pipeline);
/* After the last record: passes on what a trace's decoder still holds. */
int pipeline_drain(struct pipeline *pipeline);
/* Drains, gives the terminal back, and writes the reports and statistics. */
int pipeline_finish(struct pipeline *pipeline);
/* Gives the terminal back, and discards unfinished outputs. Takes NULL. */
void pipeline_free(struct pipeline *pipeline);

/* For a reader that feeds a builder itself. */
struct builder_options pipeline_builder_options(
    const struct report_request *request);
void pipeline_warn_of_gaps(const struct profile_quality *quality);

#endif
