/* --topdown: where the pipeline's slots went. */
#ifndef TOOLS_COUNT_TOPDOWN_PRINT_H
#define TOOLS_COUNT_TOPDOWN_PRINT_H

#include "common/count/count.h"
#include "common/output/fields.h"

/* `sums' holds the plan's inputs, with their CPUs added up. */
int topdown_print(FILE *out, const struct run_request *request,
    const struct count_list *sums);
void topdown_print_fields(struct fields *fields,
    const struct run_request *request, const struct count_list *sums);

#endif
