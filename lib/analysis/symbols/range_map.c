#include "analysis/symbols/range_map.h"

#include "base/array.h"

enum { BLOCK = 2048, STEPS_MAX = 4096 };

/* Each block of addresses has a list of the entries that touch it. */
struct ledger_link {
	uint32_t entry, older;
};

bool
ledger_add(struct ledger *l, struct symbol symbol)
{
	const uint64_t last = symbol.start + symbol.size - 1;

	if (symbol.size == 0 || symbol.size > LEDGER_SIZE_MAX ||
	    last < symbol.start ||
	    !ARRAY_RESERVE(l->entries, l->capacity, l->count + 1) ||
	    !ARRAY_RESERVE(l->links, l->links_capacity,
		l->nlinks + symbol.size / BLOCK + 2))
		return false;
	symbol.name = string_store_add(
	    &l->strings, symbol.name, strnlen(symbol.name, SYMBOL_NAME_MAX));
	if (symbol.name == NULL)
		return false;
	l->entries[l->count++] = symbol;
	for (uint64_t b = symbol.start / BLOCK; b <= last / BLOCK; b++) {
		l->links[l->nlinks] =
		    (struct ledger_link) { (uint32_t)l->count - 1,
			    table_get(&l->newest, b) };
		if (!table_set(&l->newest, b, (uint32_t)l->nlinks++))
			return false;
	}
	return true;
}

struct ledger_search
ledger_search(const struct ledger *l, uint64_t start, uint64_t size)
{
	return (struct ledger_search) { .ledger = l,
		.first = start,
		.last = start + size - 1,
		.block = start / BLOCK,
		.link = table_get(&l->newest, start / BLOCK) };
}

const struct symbol *
ledger_next(struct ledger_search *s)
{
	while (s->steps++ < STEPS_MAX) {
		const struct symbol *entry;

		if (s->link == TABLE_NONE) {
			if (s->block >= s->last / BLOCK)
				break;
			s->link = table_get(&s->ledger->newest, ++s->block);
			continue;
		}
		entry = &s->ledger->entries[s->ledger->links[s->link].entry];
		s->link = s->ledger->links[s->link].older;
		if (entry->start <= s->last &&
		    entry->start + entry->size - 1 >= s->first)
			return entry;
	}
	return NULL;
}

const struct symbol *
ledger_newest(const struct ledger *l, uint64_t address)
{
	struct ledger_search search = ledger_search(l, address, 1);

	return ledger_next(&search);
}

bool
ledger_gave_up(const struct ledger_search *s)
{
	return s->steps > STEPS_MAX;
}

size_t
ledger_bytes(const struct ledger *l)
{
	return l->capacity * sizeof(*l->entries) +
	    l->links_capacity * sizeof(*l->links) +
	    l->newest.mask * sizeof(*l->newest.slots) + l->strings.bytes;
}

void
ledger_free(struct ledger *l)
{
	free(l->entries);
	free(l->links);
	table_free(&l->newest);
	string_store_free(&l->strings);
	*l = (struct ledger) { 0 };
}
