/* Copies of records, in order of arrival. */
#ifndef ANALYSIS_UTIL_RECORD_LIST_H
#define ANALYSIS_UTIL_RECORD_LIST_H

#include <libpmc/record.h>

/* A zeroed struct is an empty list. */
struct record_list {
	struct pmc_record **records;
	size_t count, capacity, bytes;
};

int record_list_add(struct record_list *list, const struct pmc_record *record);
/* Passes each record to next(). Leaves the list empty, even if next() fails. */
int record_list_send(struct record_list *list, pmc_record_fn *next, void *arg);
void record_list_free(struct record_list *list);

#endif
