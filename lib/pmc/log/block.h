/*
 * A block is a run of whole records under one checksum. The BLOCK extension
 * before it has the checksum, and says what the block holds.
 */
#ifndef PMCI_LOG_BLOCK_H
#define PMCI_LOG_BLOCK_H

#include "pmc/log/checksum.h"
#include "pmc/log/format.h"

/* Both wrap around. */
struct pmci_block_counts {
	uint32_t samples;
	uint32_t naming; /* records that later samples' names depend on */
};

struct pmci_block {
	uint64_t time;
	uint32_t length;                       /* of its records, in bytes */
	struct pmci_block_counts before, held; /* by earlier blocks; by it */
	struct pmci_checksum sum;
};

/* The most that `size' bytes of records come to, with BLOCK extensions. */
static inline size_t
pmci_blocks_bound(size_t size)
{
	return size + (size / LOG_BLOCK_TARGET + 1) * LOG_BLOCK_HEADER;
}

/*
 * Copies whole records and extensions to `out', divided into blocks, and
 * returns the size put there. `counts' starts at zero for each log.
 */
size_t pmci_blocks_write(struct pmci_block_counts *counts,
    const uint8_t *records, size_t size, uint8_t *out);

/*
 * Reads the LOG_BLOCK_HEADER bytes of a BLOCK extension. Returns how many
 * words were damaged and could be done without, 0 or 1; or -1 if it is none.
 */
int pmci_block_decode(const uint8_t *data, bool swap, struct pmci_block *block);

#endif
