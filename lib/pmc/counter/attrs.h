/* The perf_event_attr of each kind of event that an instance opens. */
#ifndef PMCI_COUNTER_ATTRS_H
#define PMCI_COUNTER_ATTRS_H

#include "pmc/counter/types.h"

/* An event that counts nothing, but is timed and can carry records. */
struct perf_event_attr pmci_timer_attr(void);
/* Sets how an event is inherited and waits for exec, and disables it. */
void pmci_instance_attr(
    const struct pmci_instance *instance, struct perf_event_attr *attr);
/* Asks for a PERF_RECORD_READ at each exit, if counts are kept by thread. */
void pmci_attr_report_exits(const struct pmc_counters *set,
    const struct pmci_instance *instance, struct perf_event_attr *attr);
struct perf_event_attr pmci_counter_attr(const struct pmc_counters *set,
    const struct pmci_instance *instance, const struct pmci_counter *counter,
    const struct pmci_event_part *part);
/* For the watchpoint that has the slot now, or for any if it is idle. */
struct perf_event_attr pmci_slot_attr(const struct pmc_counters *set,
    const struct pmci_instance *instance, size_t index);

#endif
