/* Records that outlast the call that delivered them. */
#ifndef ANALYSIS_UTIL_RECORD_COPY_H
#define ANALYSIS_UTIL_RECORD_COPY_H

#include <libpmc/record.h>

/*
 * One allocation that holds all that the record points to. Adds its size to
 * *bytes. NULL if out of memory.
 */
struct pmc_record *record_copy(const struct pmc_record *record, size_t *bytes);

/* Records that wait their turn. A zeroed struct is an empty backlog. */
struct backlog {
	struct pmc_record **records;
	size_t count, capacity, bytes;
};

int backlog_add(struct backlog *backlog, const struct pmc_record *record);
/* Leaves it empty, even if next() fails. */
int backlog_send(struct backlog *backlog, pmc_record_fn *next, void *arg);
void backlog_free(struct backlog *backlog);

#endif
