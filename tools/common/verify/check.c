#include "common/verify/check.h"

#include <pmc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const struct pmc_target check_target = { .size = sizeof(struct pmc_target),
	.kind = PMC_TARGET_THREAD };

void
check_compare(struct check_result *result, uint64_t expected, uint64_t measured,
    uint64_t below, uint64_t above)
{
	*result = (struct check_result) { .expected = expected,
		.measured = measured,
		.low = expected - min_u64(below, expected),
		.high = expected + above };
	result->verdict = measured >= result->low && measured <= result->high ?
	    CHECK_OK :
	    CHECK_MISMATCH;
}

void
check_skip(struct check_result *result, const char *format, ...)
{
	va_list args;

	result->verdict = CHECK_NOT_CHECKED;
	va_start(args, format);
	(void)vsnprintf(result->reason, sizeof(result->reason), format, args);
	va_end(args);
}

static void
skip_for_no_pmu(struct check_result *result)
{
	check_skip(result, "this machine has no hardware counters");
}

void
check_skip_refused(struct check_result *result)
{
	const struct pmc_error *error = pmc_last_error();

	if (error->cause == PMC_CAUSE_NO_PMU)
		skip_for_no_pmu(result);
	else
		check_skip(result, "%s", error->message);
}

bool
check_has_value(struct check_result *result, const struct pmc_reading *reading)
{
	if (reading->status <= PMC_STATUS_SCALED &&
	    (reading->flags & PMC_READING_INCOMPLETE) == 0)
		return true;
	check_skip(result, "%s",
	    reading->reason != NULL ? reading->reason : "it was not counted");
	result->may_be_noise = true;
	return false;
}

/* With no PMU, libpmc lets a clock stand in for instructions. */
static bool
is_stand_in(const struct pmc_counters *set, const char *event)
{
	struct pmc_event_info info = { .size = sizeof(info) };

	return strstr(event, "instructions") != NULL &&
	    pmc_counters_info(set, 0, &info) == 0 &&
	    info.pmc_class == PMC_CLASS_SOFT;
}

struct pmc_counters *
check_open(struct check_result *result, const struct pmc_counters_opts *opts,
    const char *event, unsigned copies, uint32_t flags)
{
	struct pmc_counters *set = pmc_counters_create(opts);
	struct pmc_event_opts copy = { .size = sizeof(copy),
		.flags = flags & ~PMC_EVENT_MEMBER };
	unsigned added = 0;

	for (; set != NULL && added < copies &&
	     pmc_counters_add(set, event, &copy) >= 0;
	     added++)
		copy.flags = flags;
	if (added > 0 && is_stand_in(set, event))
		skip_for_no_pmu(result);
	else if (added < copies || pmc_counters_attach(set, &check_target) < 0)
		check_skip_refused(result);
	else
		return set;
	pmc_counters_release(set);
	return NULL;
}
