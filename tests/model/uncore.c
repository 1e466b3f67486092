/* PMUs that only count. Paths are under arch/x86/events. */
#include <errno.h>

#include "model.h"

/* msr.c msr_event_init() */
static int
msr_init(struct event *event)
{
	event->hw.code = event->attr.config;
	return is_sampling(event) ? refuse(event, EINVAL, "it only counts") : 0;
}

/* rapl.c rapl_pmu_event_init(), amd/uncore.c amd_uncore_event_init() */
static int
uncore_init(struct event *event)
{
	return event->cpu < 0 ? refuse(event, EINVAL, "it needs a CPU") :
				msr_init(event);
}

const struct driver uncore_drivers[] = {
	{ .name = "msr", .init = msr_init, .no_exclude = true },
	{ .name = "uncore", .init = uncore_init, .no_exclude = true }, { 0 }
};
