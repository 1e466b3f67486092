/* A single live run, counted, recorded or both. */
#ifndef PMCSTAT_MEASURE_H
#define PMCSTAT_MEASURE_H

#include "pmcstat/options/options.h"

/* The status to exit with, or -1. */
int measure(const struct options *options);

#endif
