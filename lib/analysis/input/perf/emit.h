/* Delivers converted records, with START and each EVENT before their use. */
#ifndef ANALYSIS_INPUT_PERF_EMIT_H
#define ANALYSIS_INPUT_PERF_EMIT_H

#include "analysis/input/perf/features.h"
#include "base/macros.h"
#include "base/record.h"

/* NOTICE records, each of which is sent at most once. */
enum perf_notice {
	PERF_NOTICE_GUEST,
	PERF_NOTICE_BRANCH_STACKS,
	PERF_NOTICE_FOREIGN_STACKS,
	PERF_NOTICE_DISORDER,
	PERF_NOTICE_LOST_MAPS,
	PERF_NOTICE_NO_BUILD_IDS
};

/* Zeroed, but for its first three members, it has sent nothing. */
struct emitter {
	const struct features *features;
	pmc_record_fn *deliver;
	void *arg;
	bool started;
	bool refused;          /* deliver() has failed */
	size_t declared;       /* how many events have been sent */
	uint64_t now_ns;       /* never goes back */
	uint32_t notices_sent; /* a bit for each enum perf_notice */
};

/* A blank record of that task and CPU, and of no event. */
static inline struct pmc_record
emitter_record(struct emitter *e, enum pmc_record_type type,
    const struct perf_sample_id *sample_id)
{
	struct pmc_record record =
	    record_blank(type, max_u64(e->now_ns, e->features->clock_ns));

	if (sample_id != NULL) {
		record.time_ns = max_u64(record.time_ns, sample_id->time);
		record.pid = sample_id->pid;
		record.tid = sample_id->tid;
		record.cpu = sample_id->cpu;
	}
	e->now_ns = record.time_ns;
	return record;
}

int emitter_send(struct emitter *emitter, const struct pmc_record *record);
int emitter_notice(struct emitter *emitter, enum perf_notice notice);
/* Sends START, and the events that are known, if that is still to do. */
int emitter_declare(struct emitter *emitter);

#endif
