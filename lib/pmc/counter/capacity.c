#include "pmc/counter/capacity.h"

#include <errno.h>
#include <sys/pmc.h>
#include <unistd.h>

#include "pmc/counter/counter.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/perf_open.h"

enum { TRIAL_MAX = 64, CYCLES = 1, INSTRUCTIONS = 2, REFERENCE = 4, SLOTS = 8 };

/* The fixed counter that could take an event, or 0. */
static unsigned
fixed_counter(const struct perf_event_attr *attr, uint32_t pmc_class)
{
	const uint32_t config = (uint32_t)attr->config;

	if (attr->type == PERF_TYPE_HARDWARE) {
		if (config == PERF_COUNT_HW_CPU_CYCLES)
			return CYCLES;
		if (config == PERF_COUNT_HW_INSTRUCTIONS)
			return INSTRUCTIONS;
		return config == PERF_COUNT_HW_REF_CPU_CYCLES ? REFERENCE : 0;
	}
	if (attr->type == PERF_TYPE_HW_CACHE)
		return 0;
	if (pmc_class == PMC_CLASS_ARMV8)
		return config == 0x11 ? CYCLES : 0;
	/* Fixed counters cannot filter, as by in_tx. */
	if (attr->config != config)
		return 0;
	if (config == 0x3c || config == 0x200)
		return CYCLES;
	if (config == 0xc0 || config == 0x100)
		return INSTRUCTIONS;
	if (config == 0x300)
		return REFERENCE;
	return config == 0x400 ? SLOTS : 0;
}

static unsigned
fixed_counters(const struct pmci_core_pmu *pmu)
{
	const unsigned all = pmu->fixed == 0  ? 0 :
	    pmu->pmc_class == PMC_CLASS_ARMV8 ? CYCLES :
						CYCLES | INSTRUCTIONS |
		REFERENCE | SLOTS;

	return pmu->watchdog > 0 ? all & ~(unsigned)CYCLES : all;
}

unsigned
pmci_fixed_counter(const struct pmci_event *event)
{
	const struct pmci_core_pmu *pmu;

	if (event->pool != PMCI_POOL_CORE)
		return 0;
	pmu = pmci_core_pmu();
	return fixed_counter(&event->parts[0].attr, pmu->pmc_class) &
	    fixed_counters(pmu);
}

/*
 * Intel's top-down metrics are fields of one register, and take none. AMD's
 * event 0x003, which counts FLOPs, needs a pair (amd_is_pair_event_code).
 */
static uint32_t
general_counters(const struct perf_event_attr *attr)
{
	const uint64_t amd_event_select = UINT64_C(0xf000000ff);

	if (pmci_is_topdown_metric(attr))
		return 0;
	return pmci_core_pmu()->pmc_class == PMC_CLASS_K8 &&
		attr->type == PERF_TYPE_RAW &&
		(attr->config & amd_event_select) == 0x003 ?
	    2 :
	    1;
}

uint32_t
pmci_capacity_needed(struct pmci_counter *const *counters, size_t n)
{
	unsigned taken = 0;
	uint32_t needed = 0;

	for (size_t i = 0; i < n; i++) {
		const struct pmci_event *event = counters[i]->event;
		unsigned fixed;

		if (!pmci_counter_is(counters[i], PMCI_POOL_CORE))
			continue;
		fixed = pmci_fixed_counter(event) & ~taken;
		taken |= fixed;
		needed +=
		    fixed != 0 ? 0 : general_counters(&event->parts[0].attr);
	}
	return needed;
}

static bool
same_cores(const struct pmci_event_part *a, const struct pmci_event_part *b)
{
	return a->some_cpus == b->some_cpus &&
	    (!a->some_cpus || CPU_EQUAL(&a->cpus, &b->cpus));
}

/*
 * Some events can use only some counters, which the kernel alone knows. It
 * checks a group as each member is opened. Only a member that opens alone but
 * not in the group proves anything.
 */
static bool
kernel_accepts(struct pmci_counter *const *counters, size_t n,
    const struct pmci_event_part *cores)
{
	int fds[TRIAL_MAX];
	size_t opened = 0;
	bool accepted = true;

	for (size_t i = 0; accepted && i < n && opened < TRIAL_MAX; i++) {
		const struct pmci_event *event = counters[i]->event;
		struct perf_event_attr attr;
		size_t part = 0;

		if (!pmci_counter_is(counters[i], PMCI_POOL_CORE))
			continue;
		while (part < event->nparts &&
		    !same_cores(&event->parts[part], cores))
			part++;
		if (part == event->nparts)
			continue;
		attr = event->parts[part].attr;
		/* Arm's driver leaves out a leader that is merely disabled. */
		attr.disabled = attr.enable_on_exec = opened == 0;
		fds[opened] = pmci_perf_open_quietly(
		    &attr, 0, -1, opened > 0 ? fds[0] : -1, 0);
		if (fds[opened] >= 0)
			opened++;
		else if (opened > 0 && (errno == EINVAL || errno == ENOSPC))
			accepted = pmci_perf_try(&attr, 0, -1) != 0;
	}
	while (opened > 0)
		(void)close(fds[--opened]);
	return accepted;
}

bool
pmci_capacity_allows(struct pmci_counter *const *counters, size_t n)
{
	const struct pmci_event *last = NULL;
	size_t count = 0;
	uint32_t general;

	for (size_t i = 0; i < n; i++) {
		if (pmci_counter_is(counters[i], PMCI_POOL_CORE)) {
			last = counters[i]->event;
			count++;
		}
	}
	if (count < 2)
		return true;
	/* The kernel's check takes no notice of the watchdog. */
	general = pmci_core_pmu()->general;
	if (general > 0 && pmci_capacity_needed(counters, n) > general)
		return false;
	for (size_t i = 0; i < last->nparts; i++)
		if (!kernel_accepts(counters, n, &last->parts[i]))
			return false;
	return true;
}
