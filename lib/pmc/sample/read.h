/* What a sampler's events have counted, and the time that it has covered. */
#ifndef PMCI_SAMPLE_READ_H
#define PMCI_SAMPLE_READ_H

#include "pmc/sample/types.h"

/* From the kernel's count to the event's own, such as ticks. */
static inline uint64_t
pmci_in_units(const struct pmci_sampled *e, uint64_t count)
{
	return e->event != NULL ? pmci_event_convert(e->event, count) : count;
}

struct pmci_total pmci_slot_read(
    const struct pmc_sampler *s, const struct pmci_slot *slot);
/* Brings each event's `total' and each stream's `lost_counted' up to date. */
void pmci_totals_gather(struct pmc_sampler *s);
/* Keeps the counts of an attachment's bindings on one CPU, or (-1) on all. */
void pmci_totals_retire(
    struct pmc_sampler *s, const struct pmci_attachment *a, int cpu);
/*
 * Notes that an attachment's events missed `ns' of enabled time; or, with
 * `why', an unknown part of their target.
 */
void pmci_totals_miss(struct pmc_sampler *s, const struct pmci_attachment *a,
    uint64_t ns, const char *why);
void pmci_totals_reset(struct pmc_sampler *s);

/* The time that the trackers have seen. */
struct pmci_tracked {
	uint64_t tasks_ns, cpus_ns;
};

struct pmci_tracked pmci_totals_tracked(const struct pmc_sampler *s);
/* Leaves out of the CPU time whatever they have seen since `before'. */
void pmci_totals_skip_tracked(
    struct pmc_sampler *s, struct pmci_tracked before);

/* These three use the totals as last gathered. */
void pmci_totals_reading(
    const struct pmci_sampled *e, struct pmc_reading *reading);
int pmci_totals_deliver_times(struct pmc_sampler *s, uint64_t now);
/* A NOTICE for each event that has been without a counter. */
void pmci_totals_notice_starved(struct pmc_sampler *s);
/* A NOTICE for each event whose samples' periods do not add up to its count. */
void pmci_totals_notice_weights(struct pmc_sampler *s);

#endif
