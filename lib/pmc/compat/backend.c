#include "pmc/compat/backend.h"

#include <string.h>

#include "base/error.h"
#include "pmc/compat/drain_thread.h"
#include "pmc/compat/owner_log.h"
#include "pmc/compat/user_read.h"
#include "pmc/counter/counter.h"
#include "pmc/kernel/sysfs.h"

/* FreeBSD's floor, below which a hardware counter would only be throttled. */
enum { HARDWARE_PERIOD_MIN = 1000 };

static uint32_t
leader_flags(const struct pmci_pmc_group *group)
{
	const uint32_t flags = group->members[0]->flags;

	return (flags & PMC_F_DESCENDANTS ? PMC_EVENT_DESCENDANTS : 0) |
	    (flags & PMC_F_GROUP_MUX ? PMC_EVENT_MUX : 0) |
	    (flags & PMC_F_GROUP_NO_SPLIT ? PMC_EVENT_NO_SPLIT : 0);
}

static struct pmc_target
target_of(const struct pmci_pmc_group *group, pid_t pid)
{
	struct pmc_target target = { .size = sizeof(target), .id = pid };

	if (group_is_system(group)) {
		target.kind = PMC_TARGET_CPU;
		target.id = group->members[0]->cpu;
	} else if (group->members[0]->flags & PMC_F_THREAD) {
		target.kind = PMC_TARGET_THREAD;
		target.id = group->thread;
	}
	return target;
}

static int
add_counters(struct pmc_counters *set, struct pmci_pmc *const *members,
    uint32_t n, uint32_t flags)
{
	const struct pmci_event_use use = { .system = PMC_IS_SYSTEM_MODE(
						members[0]->mode) };

	for (uint32_t i = 0; i < n; i++) {
		struct pmci_event *event =
		    pmci_event_resolve(members[i]->spec, &use);

		if (event == NULL ||
		    pmci_counters_adopt(
			set, event, i == 0 ? flags : PMC_EVENT_MEMBER) < 0)
			return -1;
	}
	return 0;
}

int
pmci_backend_try(struct pmci_pmc *const *members, uint32_t n, uint32_t flags)
{
	const bool system = PMC_IS_SYSTEM_MODE(members[0]->mode);
	const struct pmc_target target = { .size = sizeof(target),
		.kind = system ? PMC_TARGET_CPU : PMC_TARGET_THREAD,
		.id = system ? members[0]->cpu : 0 };
	struct pmc_counters *set = pmc_counters_create(NULL);
	int rc;

	if (set == NULL)
		return -1;
	rc = add_counters(set, members, n, flags);
	/* The events of another machine's description cannot be opened here. */
	if (rc == 0 && !pmci_sysfs_is_foreign())
		rc = pmc_counters_attach(set, &target);
	pmc_counters_release(set);
	return rc;
}

static int
open_counters(struct pmci_pmc_group *group)
{
	const uint32_t flags = group->members[0]->flags;
	const struct pmc_counters_opts opts = { .size = sizeof(opts),
		.flags = (flags & PMC_F_THREAD ? PMC_COUNTERS_USER_READ : 0) |
		    (flags & PMC_F_GROUP_BOUNDS ? PMC_COUNTERS_BOUNDS : 0) };

	if ((group->counters = pmc_counters_create(&opts)) == NULL)
		return -1;
	pmci_counters_need_whole_targets(group->counters);
	return add_counters(group->counters, group->members, group->nmembers,
	    leader_flags(group));
}

static struct pmc_event_opts
sampling_of(const struct pmci_pmc *pmc)
{
	struct pmc_event_opts opts = { .size = sizeof(opts) };

	if (PMC_IS_COUNTING_MODE(pmc->mode)) {
		opts.flags = PMC_EVENT_COUNT_ONLY;
		if (pmc->flags & PMC_F_LOG_PROCEXIT)
			opts.flags |= PMC_EVENT_EXIT_COUNTS;
		if (pmc->flags & PMC_F_LOG_PROCCSW)
			opts.flags |= PMC_EVENT_SWITCH_COUNTS;
		return opts;
	}
	if (pmc->flags & PMC_F_CALLCHAIN)
		opts.flags |= PMC_EVENT_CALLCHAIN;
	if (pmc->flags & PMC_F_USERCALLCHAIN)
		opts.flags |= PMC_EVENT_USER_CALLCHAIN;
	opts.period = pmc->count;
	if (pmc->pmc_class != PMC_CLASS_SOFT &&
	    opts.period < HARDWARE_PERIOD_MIN)
		opts.period = HARDWARE_PERIOD_MIN;
	return opts;
}

static int
open_sampler(struct pmci_pmc_group *group)
{
	const struct pmc_sampler_opts opts = { .size = sizeof(opts),
		.flags = PMC_SAMPLER_CONTEXT,
		.deliver = pmci_owner_log_deliver,
		.arg = group };

	if ((group->sampler = pmc_sampler_create(&opts)) == NULL)
		return -1;
	for (uint32_t i = 0; i < group->nmembers; i++) {
		struct pmc_event_opts event = sampling_of(group->members[i]);

		event.flags |= i == 0 ? leader_flags(group) : PMC_EVENT_MEMBER;
		if (group_is_system(group))
			event.flags |= PMC_EVENT_SYSTEM;
		if (pmc_sampler_add(
			group->sampler, group->members[i]->spec, &event) < 0)
			return -1;
	}
	return 0;
}

bool
pmci_backend_wants_sampler(const struct pmci_pmc_group *group)
{
	for (uint32_t i = 0; i < group->nmembers; i++)
		if (PMC_IS_SAMPLING_MODE(group->members[i]->mode) ||
		    (group->members[i]->flags &
			(PMC_F_LOG_PROCCSW | PMC_F_LOG_PROCEXIT)))
			return true;
	return false;
}

void
pmci_backend_close(struct pmci_pmc_group *group)
{
	if (group->sampler != NULL) {
		if (group->running)
			(void)pmci_backend_stop(group);
		pmc_sampler_release(group->sampler);
	}
	pmci_pmc_page_close(group);
	pmc_counters_release(group->counters);
	group->sampler = NULL;
	group->counters = NULL;
	group->stale = group->needs_declaring = false;
	group->source = 0;
}

/* Closes the backend, and keeps what it has counted. */
static int
close_keeping_counts(struct pmci_pmc_group *group)
{
	struct pmc_reading readings[PMC_GROUP_MAX_MEMBERS];

	if (pmci_backend_read(group, readings) < 0)
		return -1;
	for (uint32_t i = 0; i < group->nmembers; i++)
		group->members[i]->offset += readings[i].raw;
	group->enabled_before += readings[0].enabled_ns;
	group->running_before += readings[0].running_ns;
	pmci_backend_close(group);
	return 0;
}

static int
attach_all(struct pmci_pmc_group *group)
{
	if (group_is_system(group))
		return pmci_backend_attach(group, 0);
	for (size_t i = 0; i < group->ntargets; i++)
		if (pmci_target_alive(&group->targets[i]) &&
		    pmci_backend_attach(group, group->targets[i].id) < 0)
			return -1;
	return 0;
}

int
pmci_backend_prepare(struct pmci_pmc_group *group)
{
	if (group->stale && close_keeping_counts(group) < 0)
		return -1;
	if (group->counters != NULL || group->sampler != NULL)
		return 0;
	if ((pmci_backend_wants_sampler(group) ? open_sampler(group) :
						 open_counters(group)) < 0 ||
	    attach_all(group) < 0) {
		pmci_backend_close(group);
		return -1;
	}
	return 0;
}

int
pmci_backend_attach(struct pmci_pmc_group *group, pid_t pid)
{
	const struct pmc_target target = target_of(group, pid);

	return group->sampler != NULL ?
	    pmc_sampler_attach(group->sampler, -1, &target) :
	    pmc_counters_attach(group->counters, &target);
}

int
pmci_backend_detach(struct pmci_pmc_group *group, pid_t pid)
{
	const struct pmc_target target = target_of(group, pid);

	pmci_pmc_page_close(group);
	if (group->sampler != NULL)
		return pmc_sampler_detach(group->sampler, -1, &target);
	if (group->counters != NULL)
		return pmc_counters_detach(group->counters, &target);
	return 0;
}

int
pmci_backend_start(struct pmci_pmc_group *group)
{
	if (group->sampler == NULL) {
		if (pmc_counters_start(group->counters) < 0)
			return -1;
		pmci_pmc_page_open(group);
		return 0;
	}
	if (pmci_drain_watch(group->sampler) < 0)
		return -1;
	if (pmc_sampler_start(group->sampler) < 0) {
		pmci_drain_unwatch(group->sampler);
		group->stale = true;
		return -1;
	}
	return 0;
}

int
pmci_backend_stop(struct pmci_pmc_group *group)
{
	pmci_pmc_page_close(group);
	if (group->sampler == NULL)
		return pmc_counters_stop(group->counters);
	pmci_drain_unwatch(group->sampler);
	return pmc_sampler_stop(group->sampler);
}

int
pmci_backend_read(struct pmci_pmc_group *group, struct pmc_reading *readings)
{
	const size_t n = group->nmembers, size = sizeof(*readings);

	if (group->counters != NULL)
		return pmc_counters_read(group->counters, readings, n, size);
	if (group->sampler != NULL)
		return pmc_sampler_read(group->sampler, readings, n, size);
	for (size_t i = 0; i < n; i++)
		(void)pmc_estimate(0, 0, 0, &readings[i], size);
	return 0;
}

int
pmci_backend_write(struct pmci_pmc *pmc, uint64_t value)
{
	struct pmc_reading readings[PMC_GROUP_MAX_MEMBERS];
	uint64_t raw = 0;

	if (pmc->group != NULL) {
		if (pmci_backend_read(pmc->group, readings) < 0)
			return -1;
		raw = readings[pmc->index].raw;
	}
	pmc->offset = value - raw;
	return 0;
}
