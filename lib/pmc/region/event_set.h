/* The events that regions are measured with. */
#ifndef PMCI_REGION_EVENT_SET_H
#define PMCI_REGION_EVENT_SET_H

#include <libpmc/region.h>

struct pmci_region_events {
	size_t count;
	struct pmc_event_info info[PMC_REGION_EVENTS_MAX];
	/* It is attached to nothing, and keeps the strings of `info'. */
	struct pmc_counters *model;
};

/* On failure too, the caller releases events->model. */
int pmci_region_events_parse(
    struct pmci_region_events *events, const char *list);
/* Running counters of the calling thread, or NULL. */
struct pmc_counters *pmci_region_events_open(
    const struct pmci_region_events *events);

#endif
