/* --repeat and --compare: rounds of counted runs. */
#ifndef PMCSTAT_REPEAT_H
#define PMCSTAT_REPEAT_H

#include "pmcstat/options/options.h"

/* The status to exit with, or -1. */
int repeat(const struct options *options);

#endif
