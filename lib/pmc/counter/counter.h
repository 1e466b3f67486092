/* What the rest of libpmc needs of the counting engine, beyond counters.h. */
#ifndef PMCI_COUNTER_H
#define PMCI_COUNTER_H

#include <libpmc/counters.h>
#include <sys/types.h>

#include "pmc/event/event.h"

/*
 * Like pmc_counters_add(), for an event that is already resolved. The set owns
 * the event from now on, even on failure. `flags' are PMC_EVENT_*.
 */
int pmci_counters_adopt(
    struct pmc_counters *set, struct pmci_event *event, uint32_t flags);

/*
 * For a new set whose readers see no status: an attach that may have missed
 * some threads then fails with EAGAIN.
 */
void pmci_counters_need_whole_targets(struct pmc_counters *set);

/*
 * The operand of rdpmc, for a started PMC_COUNTERS_USER_READ set that counts
 * the calling thread. ENOSYS where user space cannot read the counter.
 */
int pmci_counters_register(
    struct pmc_counters *set, int index, uint32_t *number);

/* The bit of the fixed counter that this machine could give an event, or 0. */
unsigned pmci_fixed_counter(const struct pmci_event *event);

#endif
