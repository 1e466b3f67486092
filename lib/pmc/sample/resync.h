/*
 * Recovery from lost side-band records. From the first point at which one may
 * be missing, every process is stale: an UNMAP takes away all its maps, so that
 * its samples have no names. Its maps and threads are then read from procfs.
 * That shows the present, while the rings hold the past: so what was read is
 * delivered only when the merge has reached the time of reading.
 *
 * Without PMC_SAMPLER_CONTEXT all this does nothing.
 */
#ifndef PMCI_SAMPLE_RESYNC_H
#define PMCI_SAMPLE_RESYNC_H

#include "pmc/kernel/tasks.h"
#include "pmc/sample/ring_record.h"

/* Records may have been lost between that time and now. */
int pmci_resync_begin(struct pmc_sampler *s, uint64_t time_ns);
/* Calls pmci_resync_begin() if a side-band event lost records in this ring. */
int pmci_resync_check(struct pmc_sampler *s,
    const struct pmci_sampler_ring *ring, uint64_t time_ns);

/* Precedes each record, once any has been lost: brings its process up to date.
 */
int pmci_resync_before_record(
    struct pmc_sampler *s, const struct pmci_ring_record *in);
/* Takes a MAP of a stale process, in place of its delivery. */
int pmci_resync_take_map(struct pmc_sampler *s, struct pmci_process *process,
    const struct pmc_record *map);
/* Takes a new process's FORK, once delivered, or the NAME at an exec. */
int pmci_resync_take_fork_or_exec(
    struct pmc_sampler *s, const struct pmc_record *record);

/* Known threads that no longer exist. */
struct pmci_exited {
	struct pmci_task *tasks;
	size_t count;
};

/* Precedes a merge. The result is for pmci_resync_finish(), which frees it. */
struct pmci_exited pmci_resync_find_exits(struct pmc_sampler *s);
/* Follows a merge: delivers the EXITs that it lacked, and reads stale maps. */
int pmci_resync_finish(struct pmc_sampler *s, struct pmci_exited exited);
/* A NOTICE of what the losses have cost since the last one. */
void pmci_resync_notice(struct pmc_sampler *s);

#endif
