/*
 * A CPU that goes offline ends for good the events that follow it or a cgroup
 * on it. A task's events for that CPU merely wait.
 */
#ifndef PMCI_SAMPLE_HOTPLUG_H
#define PMCI_SAMPLE_HOTPLUG_H

#include "pmc/sample/types.h"

/* Watches the CPUs of such an attachment. Call it before opening events. */
void pmci_sampler_hotplug_watch(
    struct pmc_sampler *s, const struct pmci_attachment *a);
/*
 * Finds the CPUs that have gone or come since the last call, and adds to the
 * totals the time that was missed on those that have come.
 */
void pmci_sampler_hotplug_check(struct pmc_sampler *s);
/* The last check of a run, with a notice for each gap that is still open. */
void pmci_sampler_hotplug_stop(struct pmc_sampler *s);
/*
 * Opens the events on the CPUs that the last check found online again, and
 * tells whether there were any. Merge first: the old events' records are
 * dropped.
 */
bool pmci_sampler_hotplug_recover(struct pmc_sampler *s);

#endif
