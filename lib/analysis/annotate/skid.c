#include "analysis/annotate/skid.h"

#include <strings.h>

#include "analysis/view/series.h"

static bool
is_page_fault(const char *name)
{
	static const char *const names[] = { "page-faults", "faults",
		"minor-faults", "major-faults", "page_fault.all" };
	const size_t length = strcspn(name, ":,/");

	for (size_t i = 0; i < nitems(names); i++)
		if (strlen(names[i]) == length &&
		    strncasecmp(name, names[i], length) == 0)
			return true;
	return false;
}

const struct skid *
skid_of(const struct profile_event *event)
{
	static const struct skid traced = { "none",
		"has no skid: it is from a trace" };
	static const struct skid fault = { "none",
		"has no skid: a sample is at the instruction that faulted" };
	static const struct skid timer = {
		"timer",
		"has skid: a timer's sample is at the next instruction to finish, so the slow one is usually just before it"
	};
	/* By precise_ip, as perf_event_open(2) defines it. */
	static const struct skid by_precision[] = {
		{ "arbitrary",
		    "may have skid: a sample can land many instructions past its cause, unless the event is recorded as precise" },
		{ "constant",
		    "has constant skid: a sample is usually at the instruction after its cause" },
		{ "requested none",
		    "was asked to have no skid, which the CPU grants where it can" },
		{ "none", "has no skid: it was recorded as precise" },
	};

	if ((event->flags & PMC_DECLARED_TRACE) != 0)
		return &traced;
	if (is_page_fault(event->name))
		return &fault;
	if (event_is_time(event))
		return &timer;
	return &by_precision[min_u64(event->precise, nitems(by_precision) - 1)];
}
