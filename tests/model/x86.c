/* What Intel's and AMD's core drivers share: arch/x86/events/core.c. */
#include <errno.h>

#include "model.h"

/* set_ext_hw_attr(): a table has 0 for "not here", and -1 for "senseless". */
static int
cache_code(struct event *event, const cache_codes caches)
{
	const uint64_t cache = event->attr.config & 0xff,
		       operation = event->attr.config >> 8 & 0xff,
		       result = event->attr.config >> 16 & 0xff;
	int32_t code;

	if (cache >= PERF_COUNT_HW_CACHE_MAX ||
	    operation >= PERF_COUNT_HW_CACHE_OP_MAX ||
	    result >= PERF_COUNT_HW_CACHE_RESULT_MAX)
		return refuse(event, EINVAL, "no such cache event");
	code = caches[cache][2 * operation + result];
	if (code <= 0)
		return refuse(
		    event, code == 0 ? ENOENT : EINVAL, "unmapped cache event");
	event->hw.code = (uint64_t)code;
	return 0;
}

/* x86_setup_perfctr(): a raw code is taken on trust. */
int
x86_code(struct event *event, const cache_codes caches)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type == event->pmu->type) {
		event->hw.code = attr->config;
		return 0;
	}
	if (attr->type == PERF_TYPE_HW_CACHE)
		return cache_code(event, caches);
	if (attr->config >= PERF_COUNT_HW_MAX)
		return refuse(event, EINVAL, "no such generic event");
	event->hw.code = event->pmu->driver->generic[attr->config];
	return event->hw.code != 0 ?
	    0 :
	    refuse(event, ENOENT, "unmapped generic event");
}
