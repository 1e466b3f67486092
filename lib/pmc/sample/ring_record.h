/* A decoded record of the kernel's, with the ring and event that it came from.
 */
#ifndef PMCI_SAMPLE_RING_RECORD_H
#define PMCI_SAMPLE_RING_RECORD_H

#include "base/perf_decode.h"
#include "base/record.h"
#include "pmc/sample/types.h"

struct pmci_ring_record {
	struct perf_record record;
	struct perf_layout layout;
	struct perf_decoded decoded;
	bool damaged;     /* too short for its fields */
	pid_t pid, tid;   /* of the task that was running */
	uint64_t time_ns; /* in the caller's time namespace */
	struct pmci_sampler_ring *ring;
	struct pmci_event_fd *event_fd; /* NULL if it has been closed */
};

static inline struct pmc_record
pmci_record_from(const struct pmci_ring_record *in, enum pmc_record_type type)
{
	struct pmc_record record = record_blank(type, in->time_ns);

	record.pid = in->pid;
	record.tid = in->tid;
	record.cpu = in->ring->cpu;
	return record;
}

#endif
