/* Writes the fields of a tracepoint's sample. */
#ifndef ANALYSIS_TRACEPOINT_FIELDS_H
#define ANALYSIS_TRACEPOINT_FIELDS_H

#include "analysis/tracepoint/format.h"
#include "analysis/util/json.h"

/* " field=value" or " field=value(NAME)" for each. One that lies outside the
 * data is "?". */
void tracepoint_put_text(struct writer *out,
    const struct tracepoint_format *format,
    const struct pmc_record_sample *sample);
/*
 * The members "fields" and, if any value has a name, "value_names". Addresses
 * are strings, and a field outside the data is null.
 */
void tracepoint_put_json(struct json *json,
    const struct tracepoint_format *format,
    const struct pmc_record_sample *sample);

#endif
