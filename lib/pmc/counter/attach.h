/* The processes, threads, CPUs and cgroups that a set is attached to. */
#ifndef PMCI_COUNTER_ATTACH_H
#define PMCI_COUNTER_ATTACH_H

#include "pmc/counter/types.h"

int pmci_set_attach(struct pmc_counters *set, const struct pmc_target *theirs);
int pmci_set_detach(struct pmc_counters *set, const struct pmc_target *theirs);
/* Also reaches the threads that are being created meanwhile. */
void pmci_set_enable_attachment(const struct pmc_counters *set,
    const struct pmci_set_attachment *attachment);
void pmci_set_free_attachments(struct pmc_counters *set);

#endif
