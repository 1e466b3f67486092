/* What a count means beside the others: instructions a cycle, and the like. */
#ifndef TOOLS_COUNT_RATIO_H
#define TOOLS_COUNT_RATIO_H

#include "analysis/util/number_text.h"
#include "common/count/count.h"

/* Whether the two were counted over exactly the same stretches of time. */
bool ratio_is_sound(const struct count *a, const struct count *b);
/* A ratio to another count of the list, or else a rate; or empty. */
struct number_text ratio_describe(const struct count_list *list,
    const struct count *count, uint64_t elapsed_ns);

#endif
