/* Records that wait, with all that they point to, for a trace to be decoded. */
#ifndef ANALYSIS_TRACE_HELD_H
#define ANALYSIS_TRACE_HELD_H

#include <libpmc/record.h>

/* Zeroed, it is empty. */
struct held {
	struct pmc_record **records;
	size_t count, capacity;
	size_t bytes;
};

/* An AUX record loses its data. */
int held_add(struct held *held, const struct pmc_record *record);
void held_free(struct held *held);

#endif
