#include "analysis/view/accounting_gaps.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/util/front_end.h"
#include "analysis/util/number_text.h"
#include "base/macros.h"

const char *
gap_name(enum pmc_gap cause)
{
	static const char *const names[GAP_CAUSES] = {
		[PMC_GAP_CHILDREN] = "children",
		[PMC_GAP_ESCAPED] = "escaped",
		[PMC_GAP_UNSAMPLED] = "unsampled",
		[PMC_GAP_CPUS] = "cpus",
		[PMC_GAP_EVENTS] = "events",
		[PMC_GAP_OUTLIVING] = "outliving",
	};

	return names[cause];
}

PRINTF_LIKE(1, 2) static struct gap_text gap_text(const char *format, ...)
{
	struct gap_text gap;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(gap.text, sizeof(gap.text), format, args);
	va_end(args);
	return gap;
}

struct gap_text
gap_describe(enum pmc_gap cause, uint64_t size)
{
	const struct number_text time = number_time(size);

	switch (cause) {
	case PMC_GAP_CHILDREN:
		return gap_text(
		    "child processes used %s of CPU time, which was not measured; %s",
		    time.text, front_end->descendants);
	case PMC_GAP_ESCAPED:
		return gap_text(
		    "%s of the target's CPU time was not measured: most likely a process ran a set-user-ID, set-group-ID, file-capability or unreadable program; run as that program's owner, or use %s",
		    time.text, front_end->cgroup);
	case PMC_GAP_UNSAMPLED:
		return gap_text(
		    "%s of CPU time is in no sample: most likely threads or processes ended within a sampling period; raise %s, or sample whole CPUs with %s",
		    time.text, front_end->frequency, front_end->sample_cpus);
	case PMC_GAP_CPUS:
		return gap_text(
		    "%s of CPU time was not measured: most likely a CPU came online during the run",
		    time.text);
	case PMC_GAP_EVENTS:
		return gap_text(
		    "%" PRIu64
		    " occurrences of the first sampled event are in no sample: most likely threads or processes ended within a sampling period; sample more often, or sample whole CPUs with %s",
		    size, front_end->sample_cpus);
	case PMC_GAP_OUTLIVING:
		break;
	}
	return gap_text(
	    "the command left %" PRIu64
	    " process%s running, whose later work was not measured; keep the work in the foreground, or use %s or %s",
	    size, size == 1 ? "" : "es", front_end->attach, front_end->cgroup);
}
