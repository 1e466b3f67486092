#include "pmc/counter/hotplug.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"

void
pmci_hotplug_close(struct pmci_instance *instance)
{
	pmci_instance_close(instance);
	pmci_cpu_watch_close(&instance->hotplug.watch);
}

int
pmci_hotplug_open(struct pmc_counters *set, struct pmci_instance *instance,
    bool optional, struct pmci_refused *refused)
{
	struct pmci_cpu_watch *watch = &instance->hotplug.watch;

	instance->clock.fd = -1;
	if (pmci_cpu_watch_open(watch, instance->cpu) < 0 && errno == ENODEV &&
	    optional)
		return 0;
	/* Any other failure of the watch comes again here, and is explained. */
	if (pmci_instance_open(set, instance, refused) == 0) {
		if (watch->fd >= 0 ||
		    pmci_cpu_watch_open(watch, instance->cpu) == 0)
			return 0;
		(void)pmci_fail(errno,
		    errno == EMFILE ? PMC_CAUSE_DESCRIPTORS : PMC_CAUSE_TARGET,
		    "cannot watch CPU %d", instance->cpu);
	}
	pmci_hotplug_close(instance);
	return -1;
}

static int
record_gap(struct pmc_counters *set, int cpu, uint64_t ns)
{
	struct pmci_cpu_gap *gap = malloc(sizeof(*gap));
	char others[32] = "";

	if (gap == NULL)
		return pmci_no_memory();
	*gap = (struct pmci_cpu_gap) { set->gaps, 1, ns, "" };
	if (set->gaps != NULL) {
		gap->count += set->gaps->count;
		gap->total_ns += set->gaps->total_ns;
		(void)snprintf(
		    others, sizeof(others), " (gap %" PRIu64 ")", gap->count);
	}
	(void)snprintf(gap->reason, sizeof(gap->reason),
	    "CPU %d came online%s, and up to %" PRIu64 " ms%s went uncounted",
	    cpu, others, gap->total_ns / NS_PER_MS + 1,
	    set->gaps != NULL ? " in all" : "");
	set->gaps = gap;
	return 0;
}

void
pmci_hotplug_free(struct pmc_counters *set)
{
	while (set->gaps != NULL) {
		struct pmci_cpu_gap *gap = set->gaps;

		set->gaps = gap->earlier;
		free(gap);
	}
}

/* The CPU came back at some time in the gap, so its counts are estimates. */
static void
credit_gap(struct pmc_counters *set, const struct pmci_instance *instance,
    uint64_t gap)
{
	const uint64_t missed = 1 +
	    (uint64_t)((double)gap *
		(instance->cgroup ? instance->hotplug.load : 1));

	for (size_t i = 0; i < set->plan.nmembers; i++) {
		struct pmci_counter *counter = set->plan.members[i];

		if (counter->opened) {
			counter->total.enabled += missed;
			counter->guessed++;
		}
	}
}

bool
pmci_hotplug_went_offline(struct pmci_instance *instance)
{
	return instance->events != NULL &&
	    pmci_cpu_watch_went_offline(&instance->hotplug.watch);
}

int
pmci_hotplug_update(
    struct pmc_counters *set, struct pmci_instance *instance, bool went_offline)
{
	struct pmci_hotplug *hotplug = &instance->hotplug;
	const uint64_t offline_at = hotplug->watch.online_at;
	struct pmci_refused refused;
	uint64_t gap;
	int rc = 0;

	if (went_offline) {
		hotplug->load = (double)instance->times[0].enabled /
		    (double)(hotplug->watch.enabled_ns + 1);
		pmci_hotplug_close(instance);
	}
	/* Even a failed open sets `online_at', where the next gap begins. */
	if (instance->events != NULL ||
	    (pmci_cpu_watch_open(&hotplug->watch, instance->cpu) < 0 &&
		errno == ENODEV))
		return 0;
	gap = hotplug->watch.online_at - offline_at;
	if (pmci_instance_open(set, instance, &refused) < 0 ||
	    hotplug->watch.fd < 0)
		pmci_hotplug_close(instance);
	if (set->running) {
		pmci_instance_enable(set, instance);
		credit_gap(set, instance, gap);
		/* One that will not open is tried at every read. */
		if (!hotplug->refused)
			rc = record_gap(set, instance->cpu, gap);
		if (instance->events == NULL)
			set->incomplete =
			    "a CPU came online, and could not be counted";
	}
	hotplug->refused = instance->events == NULL;
	return rc;
}
