#ifndef BASE_RECORD_H
#define BASE_RECORD_H

#include <libpmc/record.h>

/* A record of no task, CPU or event, with a zeroed body. */
static inline struct pmc_record
record_blank(enum pmc_record_type type, uint64_t time_ns)
{
	return (struct pmc_record) { .size = sizeof(struct pmc_record),
		.type = type,
		.time_ns = time_ns,
		.pid = -1,
		.tid = -1,
		.cpu = -1,
		.event = PMC_RECORD_NO_EVENT,
		.u.reserved = { 0 } };
}

#endif
