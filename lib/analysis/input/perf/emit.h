/* Where records leave: it sends START and each EVENT before they are needed. */
#ifndef ANALYSIS_INPUT_PERF_EMIT_H
#define ANALYSIS_INPUT_PERF_EMIT_H

#include "analysis/input/perf/features.h"
#include "base/macros.h"
#include "base/record.h"

/* Things that are said once. */
enum remark {
	REMARK_GUEST,
	REMARK_BRANCH_STACKS,
	REMARK_FOREIGN_STACKS,
	REMARK_DISORDER,
	REMARK_LOST_MAPS,
	REMARK_NO_BUILD_IDS
};

/* Zeroed, but for its first three members, it has sent nothing. */
struct outlet {
	const struct about *about;
	pmc_record_fn *deliver;
	void *arg;
	bool started, refused; /* the second: deliver() has failed */
	size_t declared;
	uint64_t now_ns; /* never goes back */
	uint32_t remarked;
};

/* A blank record of that task and CPU, and of no event. */
static inline struct pmc_record
outlet_record(
    struct outlet *o, enum pmc_record_type type, const struct stamp *stamp)
{
	struct pmc_record record =
	    record_blank(type, max_u64(o->now_ns, o->about->clock_ns));

	if (stamp != NULL) {
		record.time_ns = max_u64(record.time_ns, stamp->time_ns);
		record.pid = stamp->pid;
		record.tid = stamp->tid;
		record.cpu = stamp->cpu;
	}
	o->now_ns = record.time_ns;
	return record;
}

int outlet_send(struct outlet *outlet, const struct pmc_record *record);
int outlet_remark(struct outlet *outlet, enum remark remark);
/* Sends START, and the events that are known, if that is still to do. */
int outlet_declare(struct outlet *outlet);

#endif
