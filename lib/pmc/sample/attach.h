/* Attaching a sampler's groups, and their side-band events, to targets. */
#ifndef PMCI_SAMPLE_ATTACH_H
#define PMCI_SAMPLE_ATTACH_H

#include "pmc/sample/types.h"

struct pmci_attachment *pmci_attachment_find(
    const struct pmc_sampler *s, int group, const struct pmci_target *target);

/* New attachments come first in the sampler's list, disabled, with no rings. */
int pmci_attach(
    struct pmc_sampler *s, int group, const struct pmci_target *target);
/* After that failed for lack of descriptors, says how many a process needs. */
void pmci_attach_explain_descriptors(
    const struct pmc_sampler *s, int group, const struct pmci_target *target);
void pmci_attachment_close(struct pmc_sampler *s, struct pmci_attachment *a);
int pmci_attachment_enable(const struct pmci_attachment *a);
void pmci_attachment_disable(const struct pmci_attachment *a);
/*
 * Repeats an enable or disable, for threads that were starting just then.
 * `newest' is pmci_tasks_load().newest from before.
 */
void pmci_attachment_repeat_ioctl(
    struct pmci_attachment *a, bool enabled, pid_t newest);
/* Whether a newer attachment, which follows descendants, replaces it. */
bool pmci_sideband_is_replaced(
    const struct pmc_sampler *s, const struct pmci_attachment *sideband);
/* Whether no group needs it any more. */
bool pmci_sideband_is_unused(
    const struct pmc_sampler *s, const struct pmci_attachment *sideband);

/* How many distinct processes and threads among the targets still run. */
uint32_t pmci_targets_alive(const struct pmc_sampler *s);

#endif
