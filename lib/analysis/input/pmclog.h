/* A pmclog of any generation, ours or FreeBSD's, as records. */
#ifndef ANALYSIS_INPUT_PMCLOG_H
#define ANALYSIS_INPUT_PMCLOG_H

#include "analysis/input/byte_source.h"

/* Whether a log can start with these bytes, of which there is at least one. */
bool pmclog_input_recognise(const uint8_t *head, size_t size);
int pmclog_input_read(
    struct input_source *source, pmc_record_fn *deliver, void *arg);

#endif
