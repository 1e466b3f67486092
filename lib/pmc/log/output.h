/* Buffered output of whole pmclog records. A failure sticks. */
#ifndef PMCI_LOG_OUTPUT_H
#define PMCI_LOG_OUTPUT_H

#include <libpmc/log.h>
#include <pmclog.h>
#include <string.h>

#include "pmc/log/block.h"

struct pmci_output {
	struct pmc_log_opts to;
	int error; /* the first errno, after which records are discarded */
	bool
	    unchecked; /* whoever stores the records divides them into blocks */
	bool in_extension; /* its next piece must join it in the buffer */
	struct pmci_block_counts counts;
	uint8_t *buffer, *blocks; /* the records; and as they are stored */
	size_t begun, used;       /* of the open record, and of the buffer */
	size_t capacity, blocks_capacity;
};

/* Returns false if memory runs out. */
bool pmci_output_init(struct pmci_output *out, const struct pmc_log_opts *to);
void pmci_output_free(struct pmci_output *out);

/* Returns -1, with the cause recorded, if any write has failed. */
int pmci_output_check(const struct pmci_output *out);
int pmci_output_flush(struct pmci_output *out);

/* Opens a record. The caller puts no more than fits in LOG_RECORD_MAX. */
void pmci_output_begin(struct pmci_output *out, uint32_t spare, uint64_t time);
void pmci_output_end(struct pmci_output *out, enum pmclog_type type);

static inline void
output_bytes(struct pmci_output *out, const void *data, size_t size)
{
	if (size > 0)
		memcpy(out->buffer + out->used, data, size);
	out->used += size;
}

static inline void
output_zeros(struct pmci_output *out, size_t size)
{
	memset(out->buffer + out->used, 0, size);
	out->used += size;
}

static inline void
output_u32(struct pmci_output *out, uint32_t value)
{
	output_bytes(out, &value, sizeof(value));
}

static inline void
output_u64(struct pmci_output *out, uint64_t value)
{
	output_bytes(out, &value, sizeof(value));
}

/* Records that a write failed with that errno. Returns -1. */
int pmci_log_failed(int code);

#endif
