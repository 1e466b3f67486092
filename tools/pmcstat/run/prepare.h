/* Completes the requested events with what depends on this machine. */
#ifndef PMCSTAT_PREPARE_H
#define PMCSTAT_PREPARE_H

#include "pmcstat/options/options.h"

/*
 * Adds the hardware's default and top-down events, resolves symbols, and gives
 * each system event its CPUs.
 */
int prepare_events(struct options *options);

#endif
