/* Starting and stopping a sampler, and delivering its records in between. */
#ifndef PMCI_SAMPLE_RUN_H
#define PMCI_SAMPLE_RUN_H

#include "pmc/sample/types.h"

int pmci_run_start(struct pmc_sampler *s);
/* Starts the attachments before `end', which are new to a running sampler. */
int pmci_run_start_attached(
    struct pmc_sampler *s, const struct pmci_attachment *end);
/* Stops measuring. The next pmci_run_deliver() delivers what is left. */
void pmci_run_stop(struct pmc_sampler *s);
void pmci_run_reset(struct pmc_sampler *s);
/* Delivers what an attachment has taken, keeps its counts, and closes it. */
void pmci_run_detach(struct pmc_sampler *s, struct pmci_attachment *a);

/* Delivers all that is due. Not from the callback. */
void pmci_run_deliver(struct pmc_sampler *s);
/* Makes the sampler's descriptor readable. */
void pmci_run_wake(const struct pmc_sampler *s);
/* Waits for that, and resets it. Needs no lock. False if interrupted. */
bool pmci_run_wait(const struct pmc_sampler *s, int timeout_ms);

#endif
