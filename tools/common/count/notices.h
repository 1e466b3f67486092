/* How the counts differ from what was asked for. */
#ifndef TOOLS_COUNT_NOTICES_H
#define TOOLS_COUNT_NOTICES_H

#include "common/count/count.h"
#include "common/output/fields.h"
#include "common/output/output.h"

/* Says each thing once, with the events that it concerns. */
void notices_print(const struct run_request *request,
    const struct output *output, const struct count_list *counts);

/*
 * States each gap, by enum pmc_gap: as a JSON line, and as a warning unless
 * that would spoil lines for programs or `reported' has the same gap.
 */
void notices_print_gaps(const struct run_request *request,
    struct fields *fields, const uint64_t *gaps, const uint64_t *reported);
/* Warns of what libpmc says the counts missed, where no output has room. */
void notices_print_incomplete(const struct count_list *counts);

#endif
