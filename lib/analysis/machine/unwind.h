/* From a copy of the user's stack to return addresses. */
#ifndef ANALYSIS_MACHINE_UNWIND_H
#define ANALYSIS_MACHINE_UNWIND_H

#include "analysis/machine/machine.h"

enum { UNWIND_DEPTH_MAX = 4096 };

/*
 * Rewrites a sample that has registers and a stack copy: its chain becomes its
 * kernel frames and then the user's, held in `chain'; its flags say whether
 * that is whole; the copy is dropped. Any other sample is left alone.
 */
void unwind_sample(struct machine *machine, struct pmc_record *record,
    uint64_t chain[UNWIND_DEPTH_MAX]);

#endif
