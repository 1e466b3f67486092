#include "pmc/compat/backend.h"

#include <string.h>

#include "base/error.h"
#include "pmc/compat/attached.h"
#include "pmc/compat/drain_thread.h"
#include "pmc/compat/log.h"
#include "pmc/compat/user_read.h"
#include "pmc/counter/counter.h"
#include "pmc/kernel/sysfs.h"

/* FreeBSD's floor, below which a hardware counter would only be throttled. */
enum { HARDWARE_PERIOD_MIN = 1000 };

static uint32_t
leader_flags(const struct pmci_unit *unit)
{
	const uint32_t flags = unit->members[0]->flags;

	return (flags & PMC_F_DESCENDANTS ? PMC_EVENT_DESCENDANTS : 0) |
	    (flags & PMC_F_GROUP_MUX ? PMC_EVENT_MUX : 0) |
	    (flags & PMC_F_GROUP_NO_SPLIT ? PMC_EVENT_NO_SPLIT : 0);
}

static struct pmc_target
target_of(const struct pmci_unit *unit, pid_t pid)
{
	struct pmc_target target = { .size = sizeof(target), .id = pid };

	if (unit_is_system(unit)) {
		target.kind = PMC_TARGET_CPU;
		target.id = unit->members[0]->cpu;
	} else if (unit->members[0]->flags & PMC_F_THREAD) {
		target.kind = PMC_TARGET_THREAD;
		target.id = unit->thread;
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
pmci_engine_try(struct pmci_pmc *const *members, uint32_t n, uint32_t flags)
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
open_counters(struct pmci_unit *unit)
{
	const uint32_t flags = unit->members[0]->flags;
	const struct pmc_counters_opts opts = { .size = sizeof(opts),
		.flags = (flags & PMC_F_THREAD ? PMC_COUNTERS_USER_READ : 0) |
		    (flags & PMC_F_GROUP_BOUNDS ? PMC_COUNTERS_BOUNDS : 0) };

	if ((unit->counters = pmc_counters_create(&opts)) == NULL)
		return -1;
	pmci_counters_need_whole_targets(unit->counters);
	return add_counters(
	    unit->counters, unit->members, unit->nmembers, leader_flags(unit));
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
open_sampler(struct pmci_unit *unit)
{
	const struct pmc_sampler_opts opts = { .size = sizeof(opts),
		.flags = PMC_SAMPLER_CONTEXT,
		.deliver = pmci_logbook_deliver,
		.arg = unit };

	if ((unit->sampler = pmc_sampler_create(&opts)) == NULL)
		return -1;
	for (uint32_t i = 0; i < unit->nmembers; i++) {
		struct pmc_event_opts event = sampling_of(unit->members[i]);

		event.flags |= i == 0 ? leader_flags(unit) : PMC_EVENT_MEMBER;
		if (unit_is_system(unit))
			event.flags |= PMC_EVENT_SYSTEM;
		if (pmc_sampler_add(
			unit->sampler, unit->members[i]->spec, &event) < 0)
			return -1;
	}
	return 0;
}

bool
pmci_engine_wants_sampler(const struct pmci_unit *unit)
{
	for (uint32_t i = 0; i < unit->nmembers; i++)
		if (PMC_IS_SAMPLING_MODE(unit->members[i]->mode) ||
		    (unit->members[i]->flags &
			(PMC_F_LOG_PROCCSW | PMC_F_LOG_PROCEXIT)))
			return true;
	return false;
}

void
pmci_engine_close(struct pmci_unit *unit)
{
	if (unit->sampler != NULL) {
		if (unit->running)
			(void)pmci_engine_stop(unit);
		pmc_sampler_release(unit->sampler);
	}
	pmci_shortcut_close(unit);
	pmc_counters_release(unit->counters);
	unit->sampler = NULL;
	unit->counters = NULL;
	unit->stale = unit->unheard = false;
	unit->source = 0;
}

/* Closes the engine, and keeps what it has counted. */
static int
retire(struct pmci_unit *unit)
{
	struct pmc_reading readings[PMC_GROUP_MAX_MEMBERS];

	if (pmci_engine_read(unit, readings) < 0)
		return -1;
	for (uint32_t i = 0; i < unit->nmembers; i++)
		unit->members[i]->offset += readings[i].raw;
	unit->enabled_before += readings[0].enabled_ns;
	unit->running_before += readings[0].running_ns;
	pmci_engine_close(unit);
	return 0;
}

static int
aim(struct pmci_unit *unit)
{
	if (unit_is_system(unit))
		return pmci_engine_attach(unit, 0);
	for (size_t i = 0; i < unit->ntargets; i++)
		if (pmci_attached_lives(&unit->targets[i]) &&
		    pmci_engine_attach(unit, unit->targets[i].pid) < 0)
			return -1;
	return 0;
}

int
pmci_engine_prepare(struct pmci_unit *unit)
{
	if (unit->stale && retire(unit) < 0)
		return -1;
	if (unit->counters != NULL || unit->sampler != NULL)
		return 0;
	if ((pmci_engine_wants_sampler(unit) ? open_sampler(unit) :
					       open_counters(unit)) < 0 ||
	    aim(unit) < 0) {
		pmci_engine_close(unit);
		return -1;
	}
	return 0;
}

int
pmci_engine_attach(struct pmci_unit *unit, pid_t pid)
{
	const struct pmc_target target = target_of(unit, pid);

	return unit->sampler != NULL ?
	    pmc_sampler_attach(unit->sampler, -1, &target) :
	    pmc_counters_attach(unit->counters, &target);
}

int
pmci_engine_detach(struct pmci_unit *unit, pid_t pid)
{
	const struct pmc_target target = target_of(unit, pid);

	pmci_shortcut_close(unit);
	if (unit->sampler != NULL)
		return pmc_sampler_detach(unit->sampler, -1, &target);
	if (unit->counters != NULL)
		return pmc_counters_detach(unit->counters, &target);
	return 0;
}

int
pmci_engine_start(struct pmci_unit *unit)
{
	if (unit->sampler == NULL) {
		if (pmc_counters_start(unit->counters) < 0)
			return -1;
		pmci_shortcut_open(unit);
		return 0;
	}
	if (pmci_drain_watch(unit->sampler) < 0)
		return -1;
	if (pmc_sampler_start(unit->sampler) < 0) {
		pmci_drain_forget(unit->sampler);
		unit->stale = true;
		return -1;
	}
	return 0;
}

int
pmci_engine_stop(struct pmci_unit *unit)
{
	pmci_shortcut_close(unit);
	if (unit->sampler == NULL)
		return pmc_counters_stop(unit->counters);
	pmci_drain_forget(unit->sampler);
	return pmc_sampler_stop(unit->sampler);
}

int
pmci_engine_read(struct pmci_unit *unit, struct pmc_reading *readings)
{
	const size_t n = unit->nmembers, size = sizeof(*readings);

	if (unit->counters != NULL)
		return pmc_counters_read(unit->counters, readings, n, size);
	if (unit->sampler != NULL)
		return pmc_sampler_read(unit->sampler, readings, n, size);
	for (size_t i = 0; i < n; i++)
		(void)pmc_estimate(0, 0, 0, &readings[i], size);
	return 0;
}

int
pmci_engine_write(struct pmci_pmc *pmc, uint64_t value)
{
	struct pmc_reading readings[PMC_GROUP_MAX_MEMBERS];
	uint64_t raw = 0;

	if (pmc->unit != NULL) {
		if (pmci_engine_read(pmc->unit, readings) < 0)
			return -1;
		raw = readings[pmc->index].raw;
	}
	pmc->offset = value - raw;
	return 0;
}
