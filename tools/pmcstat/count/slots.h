/* --topdown: where the pipeline's slots went. */
#ifndef PMCSTAT_SLOTS_H
#define PMCSTAT_SLOTS_H

#include "pmcstat/count/count.h"
#include "pmcstat/output/fields.h"

/* `sums' holds the plan's inputs, with their CPUs added up. */
int slots_print(
    FILE *out, const struct options *options, const struct count_list *sums);
void slots_print_lines(struct fields *fields, const struct options *options,
    const struct count_list *sums);

#endif
