/* What is done to a sample of generated code on its way into a profile. */
#ifndef ANALYSIS_MACHINE_JIT_SAMPLE_H
#define ANALYSIS_MACHINE_JIT_SAMPLE_H

#include "analysis/machine/unwind.h"

/*
 * Where no recorder has named the sample's generated code, as in a perf.data,
 * takes the names that the process's jitdump had at the sample's time.
 */
int jit_sample_name(struct machine *machine, const struct pmc_record *record);

/*
 * If the sample has Python frames, and the options allow, leaves out those of
 * the interpreter itself: *folded is then a copy whose chain is held in
 * `chain', which may already hold the sample's own. Otherwise returns false.
 */
bool jit_sample_fold(struct machine *machine, const struct pmc_record *record,
    struct pmc_record *folded, uint64_t chain[UNWIND_DEPTH_MAX]);

#endif
