/*
 * A unit's rows of .debug_line. libdw sorts all of a unit's sequences into one
 * list, in which those of code that the linker discarded cannot be told apart.
 */
#ifndef ANALYSIS_DWARF_LINE_TABLE_H
#define ANALYSIS_DWARF_LINE_TABLE_H

#include "analysis/elf/binary.h"

struct line_row {
	uint64_t start, end;
	uint32_t file, line, discriminator;
};

/* A zeroed struct is empty. The caller frees the rows. */
struct line_table {
	struct line_row *rows;
	size_t count, capacity;
};

/* Runs the line program at the cursor. False if only a part could be read. */
bool line_table_read(
    struct line_table *table, const struct binary *binary, struct cursor c);
/* The row that covers the address, or NULL. */
const struct line_row *line_table_find(
    const struct line_table *table, uint64_t address);

#endif
