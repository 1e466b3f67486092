#include "pmc/counter/collect.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/counter/hotplug.h"
#include "pmc/counter/instance.h"
#include "pmc/counter/switch_count.h"
#include "pmc/counter/user_read.h"

/* A CPU that goes offline breaks up its groups, so members are read singly. */
static void
read_ungrouped(const struct pmci_event_fds *events, size_t n, uint64_t *values)
{
	for (size_t i = 1; i < n; i++) {
		struct pmci_event_fds fds = events[i];

		(void)pmci_event_fds_read(&fds);
		values[i] = fds.last.raw;
	}
}

/* Returns 1, or 0 for a pinned group in the error state. */
static inline int
collect_kernel_group(const struct pmc_counters *set,
    const struct pmci_instance *instance,
    const struct pmci_kernel_group *kernel_group)
{
	const struct pmci_kernel_event *kernel_events =
	    set->plan.kernel_events + kernel_group->leader;
	struct pmci_event_fds *events = instance->events + kernel_group->leader;
	const size_t n = kernel_group->nkernel_events;
	const size_t count = PMCI_HEADER_WORDS + (n > 1 ? n : 0);
	uint64_t words[PMCI_HEADER_WORDS + PMCI_GROUP_SIZE_MAX];
	uint64_t *values = n > 1 ? words + PMCI_HEADER_WORDS : words;
	const long got = pmci_event_fds_read_words(events, words, count);

	if (got < 0)
		return pmci_fail(errno == ECHILD ? EAGAIN : errno, PMC_CAUSE_IO,
		    "cannot read a counter: %s",
		    errno == ECHILD ? "its threads end too fast" :
				      strerror(errno));
	if (got == 0)
		return 0;
	if ((size_t)got < count * sizeof(*words))
		read_ungrouped(events, n, values);
	events->last.enabled = words[1];
	events->last.running = words[2];
	for (size_t i = 0; i < n; i++) {
		const uint64_t step =
		    pmci_advance(&events[i].last.raw, values[i]);

		if (set->running && kernel_events[i].counter != NULL)
			kernel_events[i].counter->total.raw += step;
	}
	return 1;
}

static void
credit_times(const struct pmc_counters *set,
    const struct pmci_sched_group *sched_group, struct pmci_raw_count *credited,
    uint64_t enabled, uint64_t running)
{
	enabled = pmci_advance(&credited->enabled, enabled);
	running = pmci_advance(&credited->running, running);
	for (size_t i = 0; set->running && i < sched_group->nmembers; i++) {
		struct pmci_counter *counter =
		    set->plan.members[sched_group->first_member + i];

		counter->total.enabled += enabled;
		counter->total.running += counter->uses_slot ? 0 : running;
	}
}

static void
note_eviction(
    const struct pmc_counters *set, const struct pmci_sched_group *sched_group)
{
	for (size_t i = 0; i < sched_group->nmembers; i++)
		set->plan.members[sched_group->first_member + i]->evicted =
		    true;
}

static inline int
collect_sched_group(
    struct pmc_counters *set, struct pmci_instance *instance, size_t index)
{
	const struct pmci_sched_group *sched_group =
	    &set->plan.sched_groups[index];
	uint64_t enabled = 0, running = 0, unsupported_ns = 0, copies = 0;
	const bool copied = pmci_instance_has_copies(set, instance);
	bool lost = false;

	for (size_t i = 0; i < sched_group->nkernel_groups; i++) {
		const struct pmci_kernel_group *kernel_group =
		    &set->plan
			 .kernel_groups[sched_group->first_kernel_group + i];
		const struct pmci_event_fds *leader =
		    &instance->events[kernel_group->leader];
		int rc;

		if (leader->fd < 0)
			continue;
		if ((rc = collect_kernel_group(set, instance, kernel_group)) <
		    0)
			return -1;
		lost |= rc == 0;
		if (kernel_group->unsupported_cpu >= 0) {
			unsupported_ns += leader->last.running;
			continue;
		}
		running += leader->last.running;
		if (sched_group->by_core_type && copies > 0) {
			enabled = min_u64(enabled, leader->last.enabled);
		} else {
			enabled += leader->last.enabled;
			copies++;
		}
	}
	if (lost && !instance->evicted) {
		instance->evicted = true;
		(void)pmci_event_fds_read(&instance->clock);
	}
	/*
	 * While other cgroup events come and go, the kernel can add time that
	 * never passed to a cgroup event's enabled time. A software group runs
	 * whenever it is enabled, so any shortfall there is false.
	 */
	if (copied || (instance->cgroup && !sched_group->hardware))
		enabled = running + unsupported_ns;
	if (sched_group->pinned || sched_group->rotates || copied) {
		const uint64_t whole = instance->clock.last.enabled *
		    (sched_group->nkernel_groups == 0 ? 1 : copies);

		if (sched_group->pinned && whole > enabled) {
			note_eviction(set, sched_group);
			if (set->running && !set->forked)
				pmci_instance_set_group_enabled(
				    &set->plan, instance, sched_group, true);
		}
		enabled = max_u64(enabled, whole);
	}
	credit_times(set, sched_group, &instance->times[index],
	    enabled - min_u64(enabled, unsupported_ns), running);
	return 0;
}

void
pmci_collect_slot(const struct pmc_counters *set,
    struct pmci_instance *instance, size_t index)
{
	struct pmci_counter *counter = set->plan.kernel_events[index].counter;
	struct pmci_raw_count before;
	struct pmci_event_fds *fds;

	if (instance->events == NULL)
		return;
	fds = &instance->events[index];
	before = fds->last;
	if (!pmci_event_fds_read(fds) || counter == NULL || !set->running)
		return;
	counter->total.raw += pmci_advance(&before.raw, fds->last.raw);
	counter->total.running +=
	    pmci_advance(&before.running, fds->last.running);
}

int
pmci_collect_instance(struct pmc_counters *set, struct pmci_instance *instance)
{
	const struct pmci_plan *plan = &set->plan;

	if (instance->events == NULL)
		return 0;
	/*
	 * A read tells when a pinned scheduling group has lost its hardware
	 * counter, unless it was an inherited copy that did.
	 */
	if (instance->clock.fd >= 0 &&
	    (instance->awaits_exec || instance->evicted ||
		instance->tree != NULL || plan->rotates ||
		(instance->inherits && plan->pins)) &&
	    pmci_event_fds_read(&instance->clock) &&
	    instance->clock.last.enabled > 0)
		instance->awaits_exec = false;
	for (size_t i = 0; i < plan->nsched_groups; i++)
		if (pmci_instance_has(instance, &plan->sched_groups[i]) &&
		    collect_sched_group(set, instance, i) < 0)
			return -1;
	for (size_t i = plan->nkernel_events - plan->nslots;
	     i < plan->nkernel_events; i++)
		pmci_collect_slot(set, instance, i);
	return 0;
}

int
pmci_collect(struct pmc_counters *set)
{
	PMCI_EACH_INSTANCE (instance, set) {
		const bool went_offline =
		    instance->cpu >= 0 && pmci_hotplug_went_offline(instance);

		if (pmci_collect_instance(set, instance) < 0 ||
		    (instance->cpu >= 0 &&
			pmci_hotplug_update(set, instance, went_offline) < 0))
			return -1;
		if (instance->evicted)
			pmci_user_read_suspend(set);
	}
	if (set->switch_counts[0] != NULL || set->switch_counts[1] != NULL ||
	    pmci_is_per_thread(set))
		pmci_switch_counts_drain(set);
	return 0;
}
