#ifndef BASE_RECORD_H
#define BASE_RECORD_H

#include <libpmc/record.h>
#include <stdbool.h>

/*
 * A type of record that passes between the tools' stages, and that no log
 * holds. It follows the START of a perf.data, whose records have no dates: none
 * is later than u.start.wall_ns, when the file was last written (0 for a pipe).
 */
enum { RECORD_FILE_DATE = 0x10000 };
/* Another such, with no body: the perf.data's times are CLOCK_MONOTONIC's. */
enum { RECORD_MONOTONIC = 0x10010 };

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

/* Whether its body is u.sample, with a call chain. */
static inline bool
record_has_stack(uint32_t type)
{
	return type == PMC_RECORD_SAMPLE || type == PMC_RECORD_WAKEUP;
}

/* Whether it has a data address, a latency, a data source or branches. */
static inline bool
sample_has_details(const struct pmc_record_sample *s)
{
	return (s->address | s->data_source | s->latency | s->nbranches) != 0;
}

/* For an address that comes with no mode, on a 64-bit machine. */
static inline bool
address_is_kernel(uint64_t address)
{
	return address > INT64_MAX;
}

#endif
