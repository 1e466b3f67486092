/* Records that outlast the call that delivered them. */
#ifndef BASE_RECORD_COPY_H
#define BASE_RECORD_COPY_H

#include <libpmc/record.h>

/*
 * One allocation, for free(3), that holds the record and all that it points
 * to. Adds its size to *bytes. NULL if out of memory.
 */
struct pmc_record *pmci_record_copy(
    const struct pmc_record *record, size_t *bytes);

#endif
