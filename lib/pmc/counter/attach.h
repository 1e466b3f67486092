/* The processes, threads, CPUs and cgroups that a set is attached to. */
#ifndef PMCI_COUNTER_ATTACH_H
#define PMCI_COUNTER_ATTACH_H

#include "pmc/counter/types.h"

int pmci_set_attach(struct pmc_counters *set, const struct pmc_target *theirs);
int pmci_set_detach(struct pmc_counters *set, const struct pmc_target *theirs);
/*
 * Comes before enabling, and before the counts to start from are read, so that
 * a program that counts itself does not count this.
 */
void pmci_set_prepare_attachment(
    const struct pmc_counters *set, struct pmci_set_attachment *attachment);
/* Also reaches the threads that are being created meanwhile. */
void pmci_set_enable_attachment(const struct pmc_counters *set,
    const struct pmci_set_attachment *attachment);
void pmci_set_free_attachments(struct pmc_counters *set);

#endif
