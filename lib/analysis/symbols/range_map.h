/*
 * Names that arrive one by one, between look-ups, and may overlap: those of a
 * log, and those of generated code. A zeroed struct is an empty ledger.
 */
#ifndef ANALYSIS_SYMBOLS_RANGE_MAP_H
#define ANALYSIS_SYMBOLS_RANGE_MAP_H

#include "analysis/elf/symbols.h"
#include "base/table.h"

/* The most that one name covers. */
enum { LEDGER_SIZE_MAX = 64 << 20 };

struct ledger {
	struct symbol *entries; /* oldest first */
	struct ledger_link *links;
	size_t count, capacity, nlinks, links_capacity;
	struct table newest; /* by block of addresses, a link */
	struct string_store strings;
};

/* Copies the name. False if it covers too much, or out of memory. */
bool ledger_add(struct ledger *ledger, struct symbol symbol);

struct ledger_search {
	const struct ledger *ledger;
	uint64_t first, last, block;
	uint32_t link, steps;
};

/* Yields what overlaps a range; for one address, newest first. */
struct ledger_search ledger_search(
    const struct ledger *ledger, uint64_t start, uint64_t size);
const struct symbol *ledger_next(struct ledger_search *search);
/* Whether the search ended because too many names lie in its way. */
bool ledger_gave_up(const struct ledger_search *search);
const struct symbol *ledger_newest(
    const struct ledger *ledger, uint64_t address);

size_t ledger_bytes(const struct ledger *ledger);
void ledger_free(struct ledger *ledger);

#endif
