/* What a sampler's events have counted, and the time that it has covered. */
#ifndef PMCI_SAMPLE_READ_H
#define PMCI_SAMPLE_READ_H

#include "pmc/sample/types.h"

/* From the kernel's count to the event's own, such as ticks. */
static inline uint64_t
pmci_in_units(const struct pmci_sampler_event *e, uint64_t count)
{
	return e->event != NULL ? pmci_event_convert(e->event, count) : count;
}

struct pmci_total pmci_event_fd_read(
    const struct pmc_sampler *s, const struct pmci_event_fd *event_fd);
/* Brings each event's `total' and each ring's `lost_counted' up to date. */
void pmci_totals_gather(struct pmc_sampler *s);
/* Keeps the counts of an attachment's kernel groups on one CPU, or (-1) on all.
 */
void pmci_totals_retire(
    struct pmc_sampler *s, const struct pmci_attachment *a, int cpu);
/*
 * Notes that an attachment's events missed `ns' of enabled time; or, with
 * `why', an unknown part of their target.
 */
void pmci_totals_add_missed(struct pmc_sampler *s,
    const struct pmci_attachment *a, uint64_t ns, const char *why);
void pmci_totals_reset(struct pmc_sampler *s);

/* The running time of the side-band events. */
struct pmci_sideband_time {
	uint64_t tasks_ns, cpus_ns;
};

struct pmci_sideband_time pmci_totals_sideband_time(
    const struct pmc_sampler *s);
/* Leaves out of the CPU time the side-band events' running time since `before'.
 */
void pmci_totals_skip_sideband_time(
    struct pmc_sampler *s, struct pmci_sideband_time before);

/* These three use the totals as last gathered. */
void pmci_totals_reading(
    const struct pmci_sampler_event *e, struct pmc_reading *reading);
int pmci_totals_deliver_times(struct pmc_sampler *s, uint64_t now);
/* A NOTICE for each event that has been without a counter. */
void pmci_totals_notice_starved(struct pmc_sampler *s);
/* A NOTICE for each event whose samples' periods do not add up to its count. */
void pmci_totals_notice_weights(struct pmc_sampler *s);

#endif
