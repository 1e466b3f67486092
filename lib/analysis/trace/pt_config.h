/* libipt's configuration for a segment of a stream. */
#ifndef ANALYSIS_TRACE_PT_CONFIG_H
#define ANALYSIS_TRACE_PT_CONFIG_H

#include <intel-pt.h>

#include "analysis/trace/pt.h"

/* The segment is not empty. */
struct pt_config pt_configure(const struct tracer *tracer,
    const struct stream *stream, const struct segment *segment);

#endif
