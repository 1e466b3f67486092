/* Checks a run's counts against the kernel's accounting, and marks them. */
#ifndef TOOLS_COUNT_COMPLETENESS_H
#define TOOLS_COUNT_COMPLETENESS_H

#include "analysis/view/accounting_gaps.h"
#include "common/accounting/accounting.h"
#include "common/count/count.h"

/* Set the first two and zero the rest. The counts' reasons point into it. */
struct completeness {
	const struct run_request *request;
	const struct accounting *accounting;
	uint64_t gaps[GAP_CAUSES]; /* the largest of each cause */
	struct event_gap *events;  /* for each event and cgroup */
};

/* Takes totals that were read after the accounting was, and marks them. */
int completeness_check(
    struct completeness *completeness, struct count_list *totals);
/* Marks the threads' counts of each event whose total is incomplete. */
void completeness_mark_threads(
    const struct completeness *completeness, struct count_list *threads);
/* Marks the counts of each event whose gap grew at the last check. */
void completeness_mark_interval(
    const struct completeness *completeness, struct count_list *interval);
void completeness_free(struct completeness *completeness);

#endif
