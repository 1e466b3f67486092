#include "analysis/util/record_list.h"

#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/record_copy.h"

int
record_list_add(struct record_list *list, const struct pmc_record *record)
{
	if (!array_reserve(&list->records, &list->capacity, list->count + 1,
		sizeof(struct pmc_record *)) ||
	    (list->records[list->count] =
		    pmci_record_copy(record, &list->bytes)) == NULL)
		return failure_no_memory();
	list->count++;
	return 0;
}

int
record_list_send(struct record_list *list, pmc_record_fn *next, void *arg)
{
	int rc = 0;

	for (size_t i = 0; i < list->count && rc == 0; i++)
		rc = next(arg, list->records[i]);
	record_list_free(list);
	return rc;
}

void
record_list_free(struct record_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->records[i]);
	free(list->records);
	*list = (struct record_list) { 0 };
}
