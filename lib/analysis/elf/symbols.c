#include "analysis/elf/symbols.h"

#include "base/array.h"
#include "base/macros.h"

/* How many symbols inside a function a search looks past. */
enum { NESTED_MAX = 32 };

void
symbols_add(struct symbols *s, struct symbol symbol)
{
	if (s->count < SYMBOLS_MAX &&
	    ARRAY_RESERVE(s->items, s->capacity, s->count + 1))
		s->items[s->count++] = symbol;
	else
		s->incomplete = true;
}

/* Between aliases of equal rank, the choice that perf makes too. */
static bool
is_better(const struct symbol *a, const struct symbol *b)
{
	size_t hidden_a, hidden_b;

	if (a->rank != b->rank)
		return a->rank > b->rank;
	hidden_a = strspn(a->name, "_");
	hidden_b = strspn(b->name, "_");
	if (hidden_a != hidden_b)
		return hidden_a < hidden_b;
	return strnlen(a->name, SYMBOL_NAME_MAX) >
	    strnlen(b->name, SYMBOL_NAME_MAX);
}

static bool
is_sorted(const struct symbols *s)
{
	for (size_t i = 1; i < s->count; i++)
		if (s->items[i - 1].start > s->items[i].start)
			return false;
	return true;
}

/* A radix sort: stable, and several times as fast as qsort() here. */
static bool
sort_by_start(struct symbols *s)
{
	enum { BITS = 11, DIGITS = 1 << BITS };
	struct symbol *spare = calloc(s->count, sizeof(*spare));
	uint64_t varying = 0;

	if (spare == NULL)
		return false;
	for (size_t i = 0; i < s->count; i++)
		varying |= s->items[i].start ^ s->items[0].start;
	for (unsigned shift = 0; shift < 64 && varying >> shift != 0;
	     shift += BITS) {
		uint32_t next[DIGITS + 1] = { 0 };
		struct symbol *from = s->items;

		for (size_t i = 0; i < s->count; i++)
			next[(from[i].start >> shift) % DIGITS + 1]++;
		for (size_t digit = 0; digit < DIGITS; digit++)
			next[digit + 1] += next[digit];
		for (size_t i = 0; i < s->count; i++)
			spare[next[(from[i].start >> shift) % DIGITS]++] =
			    from[i];
		s->items = spare;
		spare = from;
	}
	s->capacity = s->count;
	free(spare);
	return true;
}

void
symbols_sort(struct symbols *s)
{
	uint64_t covered = 0;
	size_t kept = 0;

	if (!is_sorted(s) && !sort_by_start(s)) {
		s->count = 0;
		s->incomplete = true;
	}
	for (size_t i = 0; i < s->count; i++) {
		const struct symbol symbol = s->items[i];
		struct symbol *last = kept > 0 ? &s->items[kept - 1] : NULL;

		if (symbol.rank != SYMBOL_LABEL)
			covered = max_u64(covered, symbol.start + symbol.size);
		else if (symbol.start < covered)
			continue;
		if (last != NULL && last->start == symbol.start) {
			if (is_better(&symbol, last))
				*last = symbol;
			continue;
		}
		if (last != NULL && last->rank == SYMBOL_LABEL)
			last->size = (uint32_t)min_u64(
			    last->size, symbol.start - last->start);
		s->items[kept++] = symbol;
	}
	s->count = kept;
}

const struct symbol *
symbols_find(const struct symbols *s, uint64_t address)
{
	size_t low = 0, high = s->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (s->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- > 0 && high - low <= NESTED_MAX)
		if (address - s->items[low].start < s->items[low].size)
			return &s->items[low];
	return NULL;
}

void
symbol_copy_name(const struct symbol *symbol, char name[SYMBOL_NAME_MAX + 1])
{
	const size_t length = strnlen(symbol->name, SYMBOL_NAME_MAX);
	char *version;

	memcpy(name, symbol->name, length);
	name[length] = '\0';
	version = strchr(name, '@');
	if (version != NULL && version != name && strcmp(version, "@plt") != 0)
		*version = '\0';
}

size_t
symbols_bytes(const struct symbols *s)
{
	if (s == NULL)
		return 0;
	return s->capacity * sizeof(*s->items) + s->strings.bytes +
	    s->cached_size + (s->mini != NULL ? s->mini->size : 0);
}

void
symbols_free(struct symbols *s)
{
	if (s == NULL)
		return;
	free(s->items);
	free(s->cached);
	pmci_arena_free(&s->strings);
	binary_close(s->debug);
	binary_close(s->mini);
	free(s);
}
