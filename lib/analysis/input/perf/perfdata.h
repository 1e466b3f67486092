/* A perf.data, in its file or pipe form, as records in time order. */
#ifndef ANALYSIS_INPUT_PERF_PERFDATA_H
#define ANALYSIS_INPUT_PERF_PERFDATA_H

#include "analysis/input/byte_source.h"

/* Whether one can start with these bytes, of which there is at least one. */
bool perfdata_recognise(const uint8_t *head, size_t size);
int perfdata_read(
    struct input_source *source, pmc_record_fn *deliver, void *arg);

#endif
