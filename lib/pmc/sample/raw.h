/* A record of the kernel's, with the fields that all of them have read. */
#ifndef PMCI_SAMPLE_RAW_H
#define PMCI_SAMPLE_RAW_H

#include "base/cursor.h"
#include "base/record.h"
#include "pmc/sample/types.h"

/* A sample starts with its header, id, address, pid and tid, and time. */
#define PMCI_SAMPLE_HEAD 40u
/* Any other record ends with its pid and tid, time, and id. */
#define PMCI_TRAILER 24u

struct pmci_raw {
	uint32_t type; /* PERF_RECORD_* */
	uint16_t misc;
	pid_t pid, tid; /* of the task that was running */
	uint64_t time_ns, ip;
	struct pmci_stream *stream;
	struct pmci_slot *slot; /* NULL if it has been closed */
	struct cursor body;     /* the rest; aligned to eight bytes */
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
