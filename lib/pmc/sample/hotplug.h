/*
 * A CPU that goes offline ends for good the events that follow it or a cgroup
 * on it. A task's events for that CPU merely wait.
 */
#ifndef PMCI_SAMPLE_HOTPLUG_H
#define PMCI_SAMPLE_HOTPLUG_H

#include "pmc/sample/sampler.h"

/* Starts to watch each CPU that has, or should have, such events. */
void pmci_hotplug_watch(struct pmc_sampler *s);
/* Finds the CPUs that have gone since the last call. Merge after this. */
void pmci_hotplug_look(struct pmc_sampler *s);
/* Opens the events again on those that are back. */
void pmci_hotplug_recover(struct pmc_sampler *s);

#endif
