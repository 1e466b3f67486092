/* Keeps a recorder's memory bounded, however long it runs. */
#ifndef ANALYSIS_FORGET_H
#define ANALYSIS_FORGET_H

#include "analysis/image/process.h"

/*
 * Call at least once a second; it acts once in each, and says whether it did.
 * It frees images, so it is only for a machine whose owner keeps no pointer to
 * one.
 */
bool machine_forget(struct machine *machine, uint64_t now_ns);

#endif
