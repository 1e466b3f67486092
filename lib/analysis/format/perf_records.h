/* The data section of a perf.data: a timeline as the kernel's records. */
#ifndef ANALYSIS_FORMAT_PERF_RECORDS_H
#define ANALYSIS_FORMAT_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "analysis/view/report.h"

/*
 * The sample_type of every event, whose id is its series plus 1. Records other
 * than samples have the id 1.
 */
uint64_t perf_records_sample_type(const struct profile *profile);
/* Gives the section's size; and writes it, unless `out' is NULL. */
int perf_records_write(
    const struct report *report, struct writer *out, uint64_t *size);

#endif
