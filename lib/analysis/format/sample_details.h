/* A sample's data address, latency, data source and branches, where it has any.
 */
#ifndef ANALYSIS_FORMAT_SAMPLE_DETAILS_H
#define ANALYSIS_FORMAT_SAMPLE_DETAILS_H

#include <libpmc/record.h>

#include "analysis/util/json.h"

/* Each field after a blank. */
void sample_details_put_text(
    struct writer *out, const struct pmc_record_sample *sample);
/* As members of the open object. */
void sample_details_put_json(
    struct json *json, const struct pmc_record_sample *sample);

#endif
