/* Intel's core PMUs. Paths are under arch/x86/events. */
#include <errno.h>

#include "model.h"

/* Fields of a code. FLAGS are edge, any, inv, cmask and the two of TSX. */
#define EVENT UINT64_C(0xff)
#define UEVENT UINT64_C(0xffff)
#define ANY_THREAD (UINT64_C(1) << 21)
#define FLAGS UINT64_C(0x3ffa40000)
#define WHOLE (UEVENT | FLAGS)
/* What a fixed counter cannot do; it can count for both threads. */
#define FOR_FIXED (WHOLE & ~ANY_THREAD)

enum { CYCLES = 0x3c, INSTRUCTIONS = 0xc0, SLOTS = 0x400, METRICS = 0x8000 };

/* Applies where first <= (code & mask) <= last. A list ends with no mask. */
struct constraint {
	uint64_t mask, first, last, counters;
};

#define ONE(mask, code, counters)          \
	{                                  \
		mask, code, code, counters \
	}
/*
 * intel/core.c intel_pmu_check_event_constraints(): a general counter takes a
 * fixed counter's event too, unless its code is one that Linux made up.
 */
#define ON_FIXED(code, n) \
	ONE(FOR_FIXED, code, FIXED(n) | (((code)&EVENT) != 0 ? 0xff : 0))

struct extra_register {
	uint64_t code;
	enum extra extra;
	uint64_t valid;
};

enum level_3 { ANY_COUNTER, FIXED_0_OR_COUNTER_0, EITHER_FOR_INSTRUCTIONS };

struct core {
	const struct constraint *constraints, *pebs_constraints;
	/* PMU_FL_PEBS_ALL: an event that is not listed has PEBS too. */
	bool pebs_all;
	bool has_metrics;
	enum level_3 level_3;
	uint64_t level_3_period;
	struct extra_register extras[7];
	cache_codes caches;
};

/* intel/core.c intel_skl_event_constraints, with SMT on. */
static const struct constraint skylake_constraints[] = {
	ON_FIXED(INSTRUCTIONS, 0), ON_FIXED(CYCLES, 1), ON_FIXED(0x300, 2),
	ONE(UEVENT, 0x1c0, 0x2), { 0 }
};

/* intel/ds.c intel_skl_pebs_event_constraints */
static const struct constraint skylake_pebs[] = { ONE(WHOLE, 0x1c0, 0x2),
	ONE(WHOLE, 0x108001c0, 0x2), ONE(WHOLE, 0x108000c0, 0xf),
	ONE(FLAGS, 0, 0xf), { 0 } };

/* intel/core.c intel_glc_event_constraints */
static const struct constraint golden_cove_constraints[] = {
	ON_FIXED(INSTRUCTIONS, 0), ON_FIXED(0x100, 0), ON_FIXED(CYCLES, 1),
	ON_FIXED(0x300, 2), ON_FIXED(0x13c, 2), ON_FIXED(SLOTS, 3),
	ONE(EVENT, 0x2e, 0xff), ONE(EVENT, 0x3c, 0xff),
	{ EVENT, 0x01, 0x8f, 0xf }, ONE(UEVENT, 0x1a3, 0xf),
	ONE(UEVENT, 0x2a3, 0xf), ONE(UEVENT, 0x8a3, 0xf),
	ONE(UEVENT, 0x4a4, 0x1), ONE(UEVENT, 0x8a4, 0x1),
	ONE(UEVENT, 0x2cd, 0x1), ONE(EVENT, 0xce, 0x1),
	{ EVENT, 0xd0, 0xdf, 0xf }, { 0 }
};

/* intel/ds.c intel_glc_pebs_event_constraints */
static const struct constraint golden_cove_pebs[] = {
	ONE(WHOLE, 0x100, FIXED(0)), ONE(WHOLE, SLOTS, FIXED(3)),
	ONE(EVENT | FLAGS, INSTRUCTIONS, 0xfe), ONE(WHOLE, 0x1cd, 0xfe),
	ONE(WHOLE, 0x2cd, 0x1), { EVENT | FLAGS, 0xd0, 0xd4, 0xf }, { 0 }
};

/* intel/core.c intel_grt_event_constraints */
static const struct constraint gracemont_constraints[] = { ON_FIXED(
							       INSTRUCTIONS, 0),
	ON_FIXED(CYCLES, 1), ON_FIXED(0x300, 2), ON_FIXED(0x13c, 2), { 0 } };

/* intel/ds.c intel_grt_pebs_event_constraints */
static const struct constraint gracemont_pebs[] = { ONE(WHOLE, 0x5d0, 0x3),
	ONE(WHOLE, 0x6d0, 0x3f), { 0 } };

/* intel/core.c intel_slm_event_constraints */
static const struct constraint tremont_constraints[] = { ON_FIXED(
							     INSTRUCTIONS, 0),
	ON_FIXED(CYCLES, 1), ON_FIXED(0x300, 2), { 0 } };

/*
 * intel/core.c intel_pmu_init() puts each core together. The registers are in
 * intel_*_extra_regs, and the caches in *_hw_cache_event_ids.
 */
static const struct core skylake = { .constraints = skylake_constraints,
	.pebs_constraints = skylake_pebs,
	.extras = { { 0x1b7, EXTRA_OFFCORE, 0x3fffff8fff },
	    { 0x1bb, EXTRA_OFFCORE, 0x3fffff8fff },
	    { 0x1cd, EXTRA_LATENCY, 0xffff },
	    { 0x1c6, EXTRA_FRONTEND, 0x7fff17 } },
	.caches = { { 0x81d0, 0x151, 0x82d0 }, { 0, 0x283, -1, -1 },
	    { 0x1b7, 0x1b7, 0x1b7, 0x1b7 }, { 0x81d0, 0xe08, 0x82d0, 0xe49 },
	    { 0x2085, 0xe85, -1, -1, -1, -1 }, { 0xc4, 0xc5, -1, -1, -1, -1 },
	    { 0x1b7, 0x1b7, 0x1b7, 0x1b7 } } };

static const struct core golden_cove = { .constraints = golden_cove_constraints,
	.pebs_constraints = golden_cove_pebs,
	.pebs_all = true,
	.has_metrics = true,
	.level_3 = FIXED_0_OR_COUNTER_0,
	.level_3_period = 128,
	.extras = { { 0x12a, EXTRA_OFFCORE, 0x3fffffffff },
	    { 0x12b, EXTRA_OFFCORE, 0x3fffffffff },
	    { 0x1cd, EXTRA_LATENCY, 0xffff },
	    { 0x1c6, EXTRA_FRONTEND, 0x7fff1f },
	    { 0x40ad, EXTRA_FRONTEND, 0x7 }, { 0x4c2, EXTRA_FRONTEND, 0x8 } },
	.caches = { { 0x81d0, 0xe124, 0x82d0 }, { 0, 0xe424, -1, -1 },
	    { 0x12a, 0x12a, 0x12a, 0x12a }, { 0x81d0, 0xe12, 0x82d0, 0xe13 },
	    { -1, 0xe11, -1, -1, -1, -1 }, { 0x4c4, 0x4c5, -1, -1, -1, -1 },
	    { 0x12a, 0x12a } } };

#define ATOM_CACHES                                              \
	{                                                        \
		{ 0x81d0, 0, 0x82d0 }, { 0x380, 0x280, -1, -1 }, \
		    { 0x1b7, 0x1b7, 0x1b7, 0x1b7 },              \
		    { 0x81d0, 0xe08, 0x82d0, 0xe49 },            \
		    { -1, 0x481, -1, -1, -1, -1 },               \
		{                                                \
			0xc4, 0xc5, -1, -1, -1, -1               \
		}                                                \
	}

static const struct core gracemont = { .constraints = gracemont_constraints,
	.pebs_constraints = gracemont_pebs,
	.pebs_all = true,
	.level_3 = EITHER_FOR_INSTRUCTIONS,
	.level_3_period = 128,
	.extras = { { 0x1b7, EXTRA_OFFCORE, 0x3fffffffff },
	    { 0x2b7, EXTRA_OFFCORE, 0x3fffffffff },
	    { 0x5d0, EXTRA_LATENCY, 0xffff } },
	.caches = ATOM_CACHES };

static const struct core tremont = { .constraints = tremont_constraints,
	.pebs_all = true,
	.level_3 = EITHER_FOR_INSTRUCTIONS,
	.extras = { { 0x1b7, EXTRA_OFFCORE, 0x800ff0ffffff9fff },
	    { 0x2b7, EXTRA_OFFCORE, 0xff0ffffff9fff } },
	.caches = ATOM_CACHES };

static const struct constraint *
match(const struct constraint *list, uint64_t code)
{
	for (; list != NULL && list->mask != 0; list++)
		if ((code & list->mask) >= list->first &&
		    (code & list->mask) <= list->last)
			return list;
	return NULL;
}

/*
 * intel/core.c __intel_get_event_constraints(), and intel/ds.c
 * intel_pebs_constraints().
 */
static uint64_t
usual_counters(const struct event *event, const struct core *core)
{
	const struct constraint *c = NULL;

	if (event->attr.precise_ip != 0) {
		c = match(core->pebs_constraints, event->hw.code);
		if (c == NULL && !core->pebs_all)
			return 0;
	}
	if (c == NULL)
		c = match(core->constraints, event->hw.code);
	if (c == NULL)
		return general_counters(event);
	return c->counters & (general_counters(event) | ~(FIXED(0) - 1));
}

/* intel/core.c glc_get_event_constraints() and tnt_get_event_constraints() */
static uint64_t
counters_for(const struct event *event, const struct core *core)
{
	const bool instructions = (event->hw.code & FOR_FIXED) == INSTRUCTIONS;
	const uint64_t usual = usual_counters(event, core);

	if (event->attr.precise_ip < 3 || core->level_3 == ANY_COUNTER)
		return usual;
	if (core->level_3 == FIXED_0_OR_COUNTER_0)
		return instructions ? FIXED(0) : usual & 1;
	return instructions ? FIXED(0) | 1 : 1;
}

/* core.c x86_pmu_extra_regs() */
static int
take_extra_register(struct event *event, const struct core *core)
{
	const bool cache = event->attr.type == PERF_TYPE_HW_CACHE;

	for (const struct extra_register *r = core->extras; r->code != 0; r++) {
		if (r->code != (event->hw.code & UEVENT))
			continue;
		if (!cache && (event->attr.config1 & ~r->valid) != 0)
			return refuse(
			    event, EINVAL, "reserved bits in config1");
		event->hw.extra = r->extra;
		/* Each generic cache event has a value of its own. */
		event->hw.extra_value =
		    cache ? ~event->attr.config : event->attr.config1;
	}
	return 0;
}

/* intel/core.c intel_pmu_hw_config(), for event 0 on a core with metrics. */
static int
check_topdown(struct event *event)
{
	const uint64_t code = event->hw.code & UEVENT;
	const uint64_t metric = (code - METRICS) >> 8;

	event->hw.slots = code == SLOTS;
	if (!event->hw.slots && ((code & EVENT) != 0 || code < METRICS))
		return 0;
	if (event->attr.config1 != 0 || event->attr.config2 != 0 ||
	    (event->hw.code & FLAGS) != 0)
		return refuse(event, EINVAL, "top-down events take no filter");
	if (event->hw.slots || metric >= 8)
		return 0;
	if (!event->leader->hw.slots)
		return refuse(event, EINVAL, "slots must lead a metric");
	if (is_sampling(event) || is_sampling(event->leader))
		return refuse(event, EINVAL, "metrics cannot be sampled");
	event->hw.metric = true;
	event->hw.counters = UINT64_C(1) << (FIRST_METRIC + metric);
	return 0;
}

static int
intel_init(struct event *event)
{
	const struct core *core = event->pmu->driver->details;
	const struct perf_event_attr *attr = &event->attr;
	int code;

	/* core.c x86_pmu_hw_config(); each of these cores has three levels. */
	if (attr->precise_ip != 0 && !is_sampling(event))
		return refuse(event, EINVAL, "a count cannot be precise");
	/* core.c x86_pmu_hw_config(), with intel/core.c glc_limit_period(). */
	if (attr->precise_ip == 3 && !attr->freq &&
	    attr->sample_period < core->level_3_period)
		return refuse(event, EINVAL, "period below the minimum");
	if ((code = x86_code(event, core->caches)) != 0 ||
	    (code = take_extra_register(event, core)) != 0)
		return code;
	/* intel/core.c intel_pebs_aliases_skl(): cycles have no PEBS there. */
	if (!core->pebs_all && attr->precise_ip != 0 &&
	    (event->hw.code & FOR_FIXED) == CYCLES)
		event->hw.code =
		    attr->precise_ip == 3 ? 0x108001c0 : 0x108000c0;
	event->hw.counters = counters_for(event, core);
	return core->has_metrics ? check_topdown(event) : 0;
}

/*
 * On every core 40% of the slots retire, 10% are bad speculation, 20% wait for
 * the frontend and 30% for the backend. There are two cycles in each unit.
 */
static const struct rate skylake_rates[] = { { 0x2c2, 3.2 }, { 0x10e, 3.6 },
	{ 0x10d, 0.1 }, { 0x19c, 1.6 }, { 0 } };
static const struct rate golden_cove_rates[] = { { SLOTS, 12 },
	{ METRICS, 4.8 }, { 0x8100, 1.2 }, { 0x8200, 2.4 }, { 0x8300, 3.6 },
	{ 0x300, 1 }, { 0 } };
static const struct rate gracemont_rates[] = { { 0xc2, 4 }, { 0x73, 1 },
	{ 0x71, 2 }, { 0x74, 3 }, { 0x300, 1 }, { 0 } };
static const struct rate tremont_rates[] = { { 0xc2, 3.2 }, { 0x673, 0.8 },
	{ 0x71, 1.6 }, { 0x74, 2.4 }, { 0 } };

/* intel/core.c intel_perfmon_event_map and intel_pmu_ref_cycles_ext() */
#define INTEL(core, counters, ref_cycles)                                      \
	{                                                                      \
		.name = #core, .init = intel_init, .general = (counters),      \
		.x86 = true,                                                   \
		.generic = { CYCLES, INSTRUCTIONS, 0x4f2e, 0x412e, 0xc4, 0xc5, \
			0x13c, 0, 0, ref_cycles },                             \
		.rates = core##_rates, .details = &(core)                      \
	}

const struct driver intel_drivers[] = { INTEL(skylake, 4, 0x300),
	INTEL(golden_cove, 8, 0x13c), INTEL(gracemont, 6, 0x13c),
	INTEL(tremont, 4, 0x300), { 0 } };
