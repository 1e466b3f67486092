#include "pmc/counter/hotplug.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "pmc/counter/collect.h"
#include "pmc/kernel/perf_open.h"

/* An event that is never switched off, so is timed for as long as it lives. */
struct pmci_pulse {
	struct pmci_event_fds fds;
	uint64_t checked; /* when the CPU's state was last known */
	double load;      /* enabled time by elapsed time, in the last life */
	bool refused;     /* it is online, but its events would not open */
};

static int
open_pulse(const struct pmci_instance *instance)
{
	struct perf_event_attr attr = pmci_timer_attr();

	instance->pulse->fds = (struct pmci_event_fds) {
		.fd = pmci_perf_open_quietly(&attr, -1, instance->cpu, -1, 0)
	};
	return instance->pulse->fds.fd;
}

static void
close_events(struct pmci_instance *instance)
{
	pmci_instance_close(instance);
	if (instance->pulse->fds.fd >= 0)
		(void)close(instance->pulse->fds.fd);
	instance->pulse->fds.fd = -1;
}

int
pmci_hotplug_open(struct pmc_counters *set, struct pmci_instance *instance,
    bool optional, struct pmci_refused *refused)
{
	instance->clock.fd = -1;
	if ((instance->pulse = calloc(1, sizeof(*instance->pulse))) == NULL)
		return pmci_no_memory();
	instance->pulse->checked = monotonic_ns();
	if (open_pulse(instance) < 0 && errno == ENODEV && optional)
		return 0;
	/* Whatever else kept the pulse from opening is explained here. */
	if (pmci_instance_open(set, instance, refused) == 0) {
		if (instance->pulse->fds.fd >= 0 || open_pulse(instance) >= 0)
			return 0;
		(void)pmci_fail(errno,
		    errno == EMFILE ? PMC_CAUSE_DESCRIPTORS : PMC_CAUSE_TARGET,
		    "cannot watch CPU %d", instance->cpu);
	}
	pmci_hotplug_close(instance);
	return -1;
}

void
pmci_hotplug_close(struct pmci_instance *instance)
{
	close_events(instance);
	free(instance->pulse);
	instance->pulse = NULL;
}

/* Whether the pulse has stopped. If so, `checked' becomes when it did. */
static bool
has_died(struct pmci_pulse *pulse, uint64_t now)
{
	const uint64_t before = pulse->fds.last.enabled;
	uint64_t lived;

	(void)pmci_event_fds_read(&pulse->fds);
	lived = pulse->fds.last.enabled - before;
	/* The two clocks drift by much less than this. */
	if (lived + lived / 1024 + 100 * NS_PER_US >= now - pulse->checked)
		return false;
	(void)pmci_event_fds_read(&pulse->fds);
	if (pulse->fds.last.enabled - before > lived)
		return false;
	pulse->checked += lived;
	return true;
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
		(instance->cgroup ? instance->pulse->load : 1));

	for (size_t i = 0; i < set->plan.nmembers; i++) {
		struct pmci_counter *counter = set->plan.members[i];

		if (counter->opened) {
			counter->total.enabled += missed;
			counter->guessed++;
		}
	}
}

int
pmci_hotplug_check(struct pmc_counters *set, struct pmci_instance *instance)
{
	struct pmci_pulse *pulse = instance->pulse;
	const uint64_t now = monotonic_ns();
	struct pmci_refused refused;
	int rc = 0;

	if (instance->events != NULL && has_died(pulse, now)) {
		if (pmci_collect_instance(set, instance) < 0)
			return -1;
		pulse->load = (double)instance->times[0].enabled /
		    (double)(pulse->fds.last.enabled + 1);
		close_events(instance);
	}
	if (instance->events == NULL &&
	    (open_pulse(instance) >= 0 || errno != ENODEV)) {
		if (pmci_instance_open(set, instance, &refused) < 0 ||
		    pulse->fds.fd < 0)
			close_events(instance);
		if (set->running) {
			pmci_instance_enable(set, instance);
			credit_gap(set, instance, now - pulse->checked);
			/* One that will not open is tried at every read. */
			if (!pulse->refused)
				rc = record_gap(
				    set, instance->cpu, now - pulse->checked);
		}
		pulse->refused = instance->events == NULL;
		if (pulse->refused && set->running)
			set->incomplete =
			    "a CPU came online, and could not be counted";
	}
	pulse->checked = now;
	return rc;
}
