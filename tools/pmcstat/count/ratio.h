/* What a count means beside the others: instructions a cycle, and the like. */
#ifndef PMCSTAT_RATIO_H
#define PMCSTAT_RATIO_H

#include "pmcstat/count/count.h"
#include "pmcstat/output/figure.h"

/* Whether the two were counted over exactly the same stretches of time. */
bool ratio_is_sound(const struct count *a, const struct count *b);
/* A ratio to another count of the list, or else a rate; or empty. */
struct figure ratio_describe(const struct count_list *list,
    const struct count *count, uint64_t elapsed_ns);

#endif
