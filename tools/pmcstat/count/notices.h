/* How the counts differ from what was asked for. */
#ifndef PMCSTAT_NOTICES_H
#define PMCSTAT_NOTICES_H

#include "pmcstat/count/count.h"
#include "pmcstat/output/output.h"

/* Says each thing once, with the events that it concerns. */
void notices_say(const struct options *options, const struct output *output,
    const struct count_list *counts);

#endif
