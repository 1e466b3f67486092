/* Prints each sample of a request's logs, on its stream. */
#ifndef TOOLS_REPORT_LIST_SAMPLES_H
#define TOOLS_REPORT_LIST_SAMPLES_H

#include "analysis/format/each_sample.h"
#include "common/report/report_request.h"

int list_samples(
    const struct report_request *request, struct each_sample_style style);

#endif
