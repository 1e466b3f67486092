/* FreeBSD's table: a column for each event and CPU, a row for each interval. */
#ifndef TOOLS_COUNT_FREEBSD_TABLE_H
#define TOOLS_COUNT_FREEBSD_TABLE_H

#include "common/count/count.h"

struct count_table {
	struct column *columns; /* NULL before the first row */
	size_t ncolumns;
	unsigned rows; /* since the last header */
};

int table_print_row(
    struct count_table *table, FILE *out, const struct count_list *row);
void table_close(struct count_table *table);

#endif
