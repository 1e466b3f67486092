/* Reads with no system call, for a set that counts the calling thread alone. */
#ifndef PMCI_COUNTER_USER_READ_H
#define PMCI_COUNTER_USER_READ_H

#include "pmc/counter/types.h"

/* Call with each new target. Where it cannot be done, reads use the kernel. */
void pmci_user_read_attach(struct pmc_counters *set);
/* Call when the totals are up to date, and the set is about to run. */
void pmci_user_read_resume(struct pmc_counters *set);
void pmci_user_read_suspend(struct pmc_counters *set);
/* Ends such reads for good, but keeps the pages: a read may be under way. */
void pmci_user_read_end(struct pmc_counters *set);
void pmci_user_read_free(struct pmc_counters *set);

#endif
