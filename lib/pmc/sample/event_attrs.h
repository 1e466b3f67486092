/* A sampler's events, and what the kernel is asked for on their behalf. */
#ifndef PMCI_SAMPLE_EVENT_ATTRS_H
#define PMCI_SAMPLE_EVENT_ATTRS_H

#include "pmc/sample/types.h"

/* Probes the kernel, and sets up the sampler's own events. */
void pmci_events_init(struct pmc_sampler *s);
/* Returns the new event's index. */
int pmci_events_add(
    struct pmc_sampler *s, const char *spec, const struct pmc_event_opts *opts);
void pmci_events_free(struct pmc_sampler *s);

/* Decides whether the side-band events sample a clock, given the events so far.
 */
void pmci_events_configure_sideband(struct pmc_sampler *s);
/* The first event that takes samples, or NULL. */
const struct pmci_sampler_event *pmci_events_first_sampled(
    const struct pmc_sampler *s);

/* Completes `attr', but for what depends on the target and the group. */
void pmci_event_attr(const struct pmc_sampler *s,
    const struct pmci_sampler_event *e, struct perf_event_attr *attr);

/* The registers that come with a stack copy; 0 if none can be taken. */
uint64_t pmci_user_registers(void);
/*
 * Whether the side-band event leaves maps and tasks to map_sideband. The
 * kernel counts losses by event, so lost samples and switches then cost no
 * names.
 */
bool pmci_sideband_is_split(
    const struct pmc_sampler *s, const struct pmci_sampler_event *sideband);
/* Ends an attach. If it failed, what it learnt of the events is forgotten. */
void pmci_events_end_attach(struct pmc_sampler *s, bool failed);

#endif
