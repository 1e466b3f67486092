/* Keeps a recorder's memory bounded, however long it runs. */
#ifndef ANALYSIS_MACHINE_EVICT_H
#define ANALYSIS_MACHINE_EVICT_H

#include "analysis/machine/process.h"

/*
 * Call at least once a second; it acts once in each, and says whether it did.
 * It frees images, so it is only for a machine whose owner keeps no pointer to
 * one.
 */
bool machine_evict(struct machine *machine, uint64_t now_ns);

#endif
