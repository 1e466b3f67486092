/* AMD's core PMU and IBS. Paths are under arch/x86/events/amd. */
#include <errno.h>
#include <string.h>

#include "model.h"

#define BIT(n) (UINT64_C(1) << (n))
#define EVENT_SELECT UINT64_C(0xf000000ff)

enum { CYCLES = 0x76, RETIRED_OPS = 0xc1, RETIRED_FLOPS = 0x03 };

/* The bits of `config' that hold a period, and the others that may be set. */
struct ibs {
	uint64_t period, options;
};

/* core.c amd_hw_cache_event_ids_f17h */
static const cache_codes caches = { { 0x40, 0xc860, 0, 0, 0xff5a },
	{ 0x80, 0x81, -1, -1 }, { 0 }, { 0xff45, 0xf045 },
	{ 0x84, 0xff85, -1, -1, -1, -1 }, { 0xc2, 0xc3, -1, -1, -1, -1 },
	{ 0, 0, -1, -1, -1, -1 } };

/*
 * ibs.c forward_event_to_ibs(): a precise event that IBS can stand for is
 * rewritten, and perf_init_event() then offers it to that PMU.
 */
static int
forward_to_ibs(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	const bool raw = attr->type == PERF_TYPE_RAW;
	const bool cycles = raw ? attr->config == CYCLES :
				  attr->type == PERF_TYPE_HARDWARE &&
		attr->config == PERF_COUNT_HW_CPU_CYCLES;
	const struct settings *s = settings();

	if (attr->precise_ip > 2)
		return refuse(event, EOPNOTSUPP, "IBS has two precise levels");
	if (!cycles && !(raw && attr->config == RETIRED_OPS))
		return refuse(event, ENOENT, "IBS has only cycles and ops");
	for (size_t i = 0; i < s->npmus; i++)
		if (strncmp(s->pmus[i].driver->name, "ibs_op", 6) == 0)
			attr->type = s->pmus[i].type;
	attr->config = cycles ? 0 : BIT(19);
	return refuse(event, ENOENT, "no IBS");
}

/* core.c amd_pmu_hw_config() */
static int
amd_init(struct event *event)
{
	int code;

	if (event->attr.precise_ip != 0)
		return forward_to_ibs(event);
	if ((code = x86_code(event, caches)) != 0)
		return code;
	/* core.c amd_get_event_constraints_f19h() */
	event->hw.pair = (event->hw.code & EVENT_SELECT) == RETIRED_FLOPS;
	event->hw.counters =
	    general_counters(event) & (event->hw.pair ? 0x55 : 0xff);
	return 0;
}

/* ibs.c perf_ibs_init(). Its one counter stands for validate_group(). */
static int
ibs_init(struct event *event)
{
	const struct ibs *ibs = event->pmu->driver->details;
	struct perf_event_attr *attr = &event->attr;
	const uint64_t in_config = attr->config & ibs->period;

	if ((attr->config & ~(ibs->period | ibs->options)) != 0)
		return refuse(event, EINVAL, "reserved bits in config");
	if (is_sampling(event) && (in_config & 0xffff) != 0)
		return refuse(event, EINVAL, "two periods");
	/*
	 * The test for a multiple of 16 is of !attr.sample_freq, which is the
	 * period itself. So it never refuses, and the low bits are dropped.
	 */
	if (is_sampling(event) && !attr->freq)
		attr->sample_period = attr->sample_period < 16 ?
		    16 :
		    attr->sample_period & ~UINT64_C(15);
	if (!is_sampling(event))
		attr->sample_period =
		    (in_config & 0xffff) << 4 | (in_config & ~UINT64_C(0xffff));
	if (!is_sampling(event))
		return refuse(event, EINVAL, "IBS only samples");
	event->hw.code = attr->config;
	event->hw.counters = 1;
	return 0;
}

/* These give the top-down shares that the Intel models have. */
static const struct rate zen4_rates[] = { { RETIRED_OPS, 4.8 }, { 0x7aa, 6 },
	{ 0x1000001a0, 2.4 }, { 0x100001ea0, 3.6 }, { 0 } };
static const struct rate zen5_rates[] = { { RETIRED_OPS, 6.4 }, { 0x7aa, 8 },
	{ 0x1000001a0, 3.2 }, { 0x100001ea0, 4.8 }, { 0 } };

/* core.c amd_zen2_perfmon_event_map and amd_zen4_perfmon_event_map */
#define ZEN(core, ref_cycles, own_rates)                                       \
	{                                                                      \
		.name = (core), .init = amd_init, .general = 6, .x86 = true,   \
		.generic = { CYCLES, 0xc0, 0xff60, 0x964, 0xc2, 0xc3, 0, 0xa9, \
			0, ref_cycles },                                       \
		.rates = (own_rates)                                           \
	}

/* ibs.c perf_ibs_fetch_init() and perf_ibs_op_init(): Zen 4 adds a filter. */
#define IBS(unit, period, options)                                 \
	{                                                          \
		.name = (unit), .init = ibs_init, .general = 1,    \
		.no_exclude = true, .details = &(const struct ibs) \
		{                                                  \
			period, options                            \
		}                                                  \
	}

const struct driver amd_drivers[] = { ZEN("zen3", 0, NULL),
	ZEN("zen4", 0x100000120, zen4_rates),
	ZEN("zen5", 0x100000120, zen5_rates), IBS("ibs_fetch", 0xffff, BIT(57)),
	IBS("ibs_op", 0x7f0ffff, BIT(19)),
	IBS("ibs_fetch_zen4", 0xffff, BIT(57) | BIT(59)),
	IBS("ibs_op_zen4", 0x7f0ffff, BIT(19) | BIT(16)), { 0 } };
