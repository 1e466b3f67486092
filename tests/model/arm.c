/*
 * As much of Arm's and Apple's drivers as says what a code means, and how many
 * count at once. Paths are under drivers/perf.
 */
#include <errno.h>

#include "model.h"

enum { CPU_CYCLES = 0x11, APPLE_CYCLES = 0x02, APPLE_INSTRUCTIONS = 0x8c };

/* arm_pmu.c armpmu_map_event(). Generic cache events are left out. */
static int
map_event(struct event *event, uint64_t raw_mask)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type == event->pmu->type || attr->type == PERF_TYPE_RAW) {
		event->hw.code = attr->config & raw_mask;
		return 0;
	}
	if (attr->type == PERF_TYPE_HARDWARE &&
	    attr->config < PERF_COUNT_HW_MAX)
		event->hw.code = event->pmu->driver->generic[attr->config];
	return event->hw.code != 0 ?
	    0 :
	    refuse(event, ENOENT, "unmapped generic event");
}

/*
 * arm_pmuv3.c __armv8_pmuv3_map_event() passes any raw code, and a generic one
 * only if the core's PMCEID has it. armv8pmu_get_event_idx() places it.
 */
static int
pmuv3_init(struct event *event)
{
	const uint64_t *pmceid = event->pmu->driver->details;
	const int code = map_event(event, 0xffff);

	if (code != 0)
		return code;
	event->hw.unimplemented =
	    event->hw.code < 64 && (*pmceid >> event->hw.code & 1) == 0;
	if (event->hw.unimplemented && event->attr.type == PERF_TYPE_HARDWARE)
		return refuse(event, ENOENT, "unmapped generic event");
	event->hw.counters = general_counters(event) |
	    (event->hw.code == CPU_CYCLES ? FIXED(0) : 0);
	return 0;
}

/* apple_m1_cpu_pmu.c m1_pmu_set_event_filter() and m1_pmu_event_affinity */
static int
apple_init(struct event *event)
{
	const int code = map_event(event, 0xff);

	if (code != 0)
		return code;
	if (!event->attr.exclude_guest)
		return refuse(event, EOPNOTSUPP, "guests must be excluded");
	if (event->hw.code == APPLE_INSTRUCTIONS)
		event->hw.counters = 0x82;
	else
		event->hw.counters =
		    event->hw.code == APPLE_CYCLES ? 0x3fd : 0x3fc;
	return 0;
}

/*
 * arm_pmuv3.c armv8_pmuv3_perf_map. __armv8_pmuv3_map_event_id() has branches
 * fall back from BR_RETIRED to PC_WRITE_RETIRED.
 */
#define PMUV3(core, branches, pmceid)                                          \
	{                                                                      \
		.name = (core), .init = pmuv3_init, .general = 6, .arm = true, \
		.generic = { CPU_CYCLES, 0x08, 0x04, 0x03, branches, 0x10,     \
			0x1d, 0x23, 0x24 },                                    \
		.details = &(const uint64_t)                                   \
		{                                                              \
			pmceid                                                 \
		}                                                              \
	}

const struct driver arm_drivers[] = { PMUV3("cortex_a53", 0x0c, 0x67ffbfff),
	PMUV3("cortex_a72", 0x0c, 0x7fff0f3f),
	PMUV3("neoverse_v1", 0x21, 0xfef2ae7f7fff0f3f),
	{ .name = "apple",
	    .init = apple_init,
	    .general = 10,
	    .arm = true,
	    .generic = { APPLE_CYCLES, APPLE_INSTRUCTIONS } },
	{ 0 } };
