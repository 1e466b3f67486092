/* Distinct CFI rows, each stored once and known by its index. */
#ifndef ANALYSIS_CFI_ROW_SET_H
#define ANALYSIS_CFI_ROW_SET_H

#include "analysis/cfi/row.h"
#include "base/table.h"

/* A zeroed struct is empty. */
struct cfi_row_set {
	struct table by_content;
	struct cfi_row *items;
	size_t count, capacity;
};

/* The row's index, or TABLE_NONE if out of memory. `items' may move. */
uint32_t cfi_row_set_intern(struct cfi_row_set *set, const struct cfi_row *row);
/* Leaves the set empty. */
void cfi_row_set_clear(struct cfi_row_set *set);

#endif
