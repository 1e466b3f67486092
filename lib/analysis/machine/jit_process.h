/* Learns from a process's mappings what runtime it is, and where its code is
 * listed. */
#ifndef ANALYSIS_MACHINE_JIT_PROCESS_H
#define ANALYSIS_MACHINE_JIT_PROCESS_H

#include "analysis/machine/state.h"

/* Heeds a runtime's files. True for a jitdump, which is mapped only as a sign.
 */
bool jit_note_map(struct machine *machine, struct process *process,
    const struct pmc_record_map *map);
void jit_note_fork(
    struct machine *machine, struct process *parent, struct process *child);
/* .NET's precompiled code is in no ELF file, and is listed as if generated. */
bool jit_is_assembly(
    const struct process *process, const struct pmc_record_map *map);

#endif
