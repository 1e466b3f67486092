/* COUNT records: a process's totals at its exit, and a thread's at a switch. */
#ifndef PMCI_SAMPLE_COUNT_RECORDS_H
#define PMCI_SAMPLE_COUNT_RECORDS_H

#include "pmc/sample/ring_record.h"

/* Makes the state, if a group wants counts. Until then the rest do nothing. */
int pmci_counts_prepare(struct pmc_sampler *s);
void pmci_counts_reset(struct pmc_sampler *s);
void pmci_counts_free(struct pmc_sampler *s);

/* A thread leaves a CPU; s->values holds `n' counts, its group's. */
int pmci_counts_take_switch(
    struct pmc_sampler *s, const struct pmci_ring_record *in, size_t n);
/* The count of a thread that inherited the event fd, and has exited. */
int pmci_counts_take_exit(struct pmc_sampler *s, struct pmci_ring_record *in);
/* A sample that stands in for such counts. */
int pmci_counts_take_occurrence(
    struct pmc_sampler *s, struct pmci_ring_record *in);
/* The ring may have lost records. */
void pmci_counts_overrun(
    struct pmc_sampler *s, const struct pmci_sampler_ring *ring);

/* Follows an EXIT record. */
int pmci_counts_exit(struct pmc_sampler *s, const struct pmc_record *exit);
/* A new process has this pid. */
int pmci_counts_pid_reused(struct pmc_sampler *s, pid_t pid);

/* Before a merge: notes which exiting processes have nothing more to report. */
void pmci_counts_check_exited(struct pmc_sampler *s);
/* After it: delivers their totals. */
int pmci_counts_deliver(struct pmc_sampler *s);

#endif
