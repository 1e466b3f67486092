/*
 * A CPU that goes offline silently stops its events, and does not start them
 * when it comes back. They are then opened anew.
 */
#ifndef PMCI_COUNTER_HOTPLUG_H
#define PMCI_COUNTER_HOTPLUG_H

#include "pmc/counter/instance.h"

/* Opens a CPU's instance. With `optional', it stays closed if the CPU is
 * offline.
 */
int pmci_hotplug_open(struct pmc_counters *set, struct pmci_instance *instance,
    bool optional, struct pmci_refused *refused);
void pmci_hotplug_close(struct pmci_instance *instance);
/* Call after collecting from the instance. */
int pmci_hotplug_check(
    struct pmc_counters *set, struct pmci_instance *instance);
void pmci_hotplug_free(struct pmc_counters *set);

#endif
