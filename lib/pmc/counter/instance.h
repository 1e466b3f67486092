/* Opening a set's plan on one thread or CPU, and enabling and disabling it. */
#ifndef PMCI_COUNTER_INSTANCE_H
#define PMCI_COUNTER_INSTANCE_H

#include "pmc/counter/types.h"

/* What the kernel refused, so that another plan can be tried. */
struct pmci_refused {
	struct pmci_counter
	    *counter;   /* NULL if it was no event of the caller's */
	bool in_group;  /* it opens alone, but not in its group */
	uint32_t slots; /* MUX watchpoints that opened before it */
};

/* The caller sets the fields that say where. It counts once enabled. */
int pmci_instance_open(struct pmc_counters *set, struct pmci_instance *instance,
    struct pmci_refused *refused);
void pmci_instance_close(struct pmci_instance *instance);
size_t pmci_instance_descriptors(
    const struct pmc_counters *set, const struct pmci_instance *instance);

void pmci_instance_enable(
    const struct pmc_counters *set, struct pmci_instance *instance);
void pmci_instance_disable(
    const struct pmc_counters *set, struct pmci_instance *instance);
void pmci_instance_set_group_enabled(const struct pmci_plan *plan,
    struct pmci_instance *instance, const struct pmci_sched_group *sched_group,
    bool on);
/* Points a slot at the watchpoint that the plan gives it, or disables it. */
void pmci_instance_set_slot(const struct pmc_counters *set,
    struct pmci_instance *instance, size_t index, bool on);

/* Fails if the kernel has refused an enable or disable since the last call. */
int pmci_instance_check(struct pmci_instance *instance);

static inline bool
pmci_instance_has(const struct pmci_instance *instance,
    const struct pmci_sched_group *sched_group)
{
	return instance->cpu >= 0 ||
	    instance->descendants == sched_group->descendants;
}

#endif
