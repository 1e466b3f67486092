#include "analysis/view/gaps.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/util/number_text.h"

/* The words before and after the size. */
static const struct {
	const char *name, *before, *after;
} causes[GAP_CAUSES] = {
	[PMC_GAP_CHILDREN] = { "children", "child processes used ",
	    " of CPU time, which was not measured; add -d" },
	[PMC_GAP_ESCAPED] = { "escaped", "",
	    " of the target's CPU time was not measured: most likely a process ran a set-user-ID, set-group-ID, file-capability or unreadable program; run as that program's owner, or use --cgroup" },
	[PMC_GAP_UNSAMPLED] = { "unsampled", "",
	    " of CPU time is in no sample: most likely threads or processes ended within a sampling period; raise --frequency, or sample whole CPUs with -S" },
	[PMC_GAP_CPUS] = { "cpus", "",
	    " of CPU time was not measured: most likely a CPU came online during the run" },
	[PMC_GAP_EVENTS] = { "events", "",
	    " occurrences of the first sampled event are in no sample: most likely threads or processes ended within a sampling period; sample more often, or sample whole CPUs with -S" },
	[PMC_GAP_OUTLIVING] = { "outliving", "the command left ",
	    " running, whose later work was not measured; keep the work in the foreground, or use -t or --cgroup" },
};

const char *
gap_name(enum pmc_gap cause)
{
	return causes[cause].name;
}

struct gap_text
gap_describe(enum pmc_gap cause, uint64_t size)
{
	struct gap_text gap;

	if (cause == PMC_GAP_OUTLIVING)
		(void)snprintf(gap.text, sizeof(gap.text),
		    "%s%" PRIu64 " process%s%s", causes[cause].before, size,
		    size == 1 ? "" : "es", causes[cause].after);
	else if (cause == PMC_GAP_EVENTS)
		(void)snprintf(gap.text, sizeof(gap.text), "%" PRIu64 "%s",
		    size, causes[cause].after);
	else
		(void)snprintf(gap.text, sizeof(gap.text), "%s%s%s",
		    causes[cause].before, number_time(size).text,
		    causes[cause].after);
	return gap;
}
