/* Aiming a sampler's groups, and the trackers that go with them, at targets. */
#ifndef PMCI_SAMPLE_ATTACH_H
#define PMCI_SAMPLE_ATTACH_H

#include "pmc/sample/types.h"

struct pmci_attachment *pmci_attachment_find(
    const struct pmc_sampler *s, int group, const struct pmci_target *target);

/* New attachments come first in the sampler's list, disabled and unrouted. */
int pmci_attach(
    struct pmc_sampler *s, int group, const struct pmci_target *target);
void pmci_attachment_close(struct pmc_sampler *s, struct pmci_attachment *a);
int pmci_attachment_enable(const struct pmci_attachment *a);
void pmci_attachment_disable(const struct pmci_attachment *a);
/*
 * Follows either of those, for threads that were being born just then. `newest'
 * is pmci_tasks_load().newest from before.
 */
void pmci_attachment_confirm(
    struct pmci_attachment *a, bool enabled, pid_t newest);
/* Whether a newer tracker, which follows descendants, has taken its place. */
bool pmci_tracker_is_outgrown(
    const struct pmc_sampler *s, const struct pmci_attachment *tracker);
/* Whether no group needs it any more. */
bool pmci_tracker_is_idle(
    const struct pmc_sampler *s, const struct pmci_attachment *tracker);

/* How many distinct processes and threads among the targets still run. */
uint32_t pmci_targets_alive(const struct pmc_sampler *s);

#endif
