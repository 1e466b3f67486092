/* Asks everything of the Go table in an ELF file, which need not be sound. */
#ifndef TEST_GO_SPECIMEN_H
#define TEST_GO_SPECIMEN_H

#include <stdlib.h>

#include "analysis/cfi/go_rows.h"
#include "base/macros.h"

static void
go_specimen_ask(const struct pclntab *table, uint64_t address)
{
	struct go_place places[4];
	struct cfi_row row = { 0 };
	const size_t count =
	    pclntab_places(table, address, true, places, nitems(places));

	if (count > nitems(places) ||
	    (count > 0 && places[count - 1].function != NULL))
		abort();
	for (size_t i = 0; i < count; i++)
		if (places[i].file != NULL && strlen(places[i].file) == 0)
			abort();
	(void)go_read_row(table, address, address % 2, &row);
	(void)go_skipped_caller(table, address, address + 16, address + 32);
}

/* Returns how many functions it has. */
static size_t
go_specimen_run(const uint8_t *data, size_t size)
{
	struct binary *b =
	    binary_adopt(memcpy(malloc(size + 1), data, size), size);
	struct symbols *symbols = calloc(1, sizeof(*symbols));
	struct pclntab table;
	size_t count;

	if (b != NULL && pclntab_open(&table, b)) {
		symbols_add_pclntab(symbols, b);
		for (size_t i = 0; i < min_u64(symbols->count, 64); i++)
			go_specimen_ask(&table,
			    symbols->items[i].start +
				symbols->items[i].size / 2);
	}
	count = symbols->count;
	symbols_free(symbols);
	binary_close(b);
	return count;
}

#endif
