/* A decoded record of the kernel's, with the ring and event that it came from.
 */
#ifndef PMCI_SAMPLE_RAW_H
#define PMCI_SAMPLE_RAW_H

#include "base/perf_decode.h"
#include "base/record.h"
#include "pmc/sample/types.h"

struct pmci_raw {
	struct perf_record record;
	struct perf_layout layout;
	struct perf_decoded decoded;
	bool damaged;     /* too short for its fields */
	pid_t pid, tid;   /* of the task that was running */
	uint64_t time_ns; /* in the caller's time namespace */
	struct pmci_stream *stream;
	struct pmci_slot *slot; /* NULL if it has been closed */
};

static inline struct pmc_record
pmci_raw_record(const struct pmci_raw *raw, enum pmc_record_type type)
{
	struct pmc_record record = record_blank(type, raw->time_ns);

	record.pid = raw->pid;
	record.tid = raw->tid;
	record.cpu = raw->stream->cpu;
	return record;
}

#endif
