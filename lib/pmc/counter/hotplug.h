/*
 * A CPU that goes offline silently stops its events, and does not start them
 * when it comes back. They are then opened anew.
 */
#ifndef PMCI_COUNTER_HOTPLUG_H
#define PMCI_COUNTER_HOTPLUG_H

#include "pmc/counter/instance.h"

/* Opens a CPU's instance. With `optional', an offline CPU's stays closed. */
int pmci_hotplug_open(struct pmc_counters *set, struct pmci_instance *instance,
    bool optional, struct pmci_refused *refused);
void pmci_hotplug_close(struct pmci_instance *instance);
/* Whether the instance's events have stopped for good. Collect after this. */
bool pmci_hotplug_went_offline(struct pmci_instance *instance);
/*
 * Closes events that have stopped, and reopens them if the CPU is online. The
 * time in between counts as enabled but not running.
 */
int pmci_hotplug_update(struct pmc_counters *set,
    struct pmci_instance *instance, bool went_offline);
void pmci_hotplug_free(struct pmc_counters *set);

#endif
