/* A JIT map, whole and in two pieces, which must give the same names. */
#include <stdlib.h>

#include "analysis/symbols/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct perf_map_origin origin = { .pid = 1 };
	struct perf_map *whole = perf_map_create(&origin);
	struct perf_map *pieces = perf_map_create(&origin);
	const char *const text = (const char *)data;
	size_t used;

	if (perf_map_parse(whole, text, size) > size)
		abort();
	used = perf_map_parse(pieces, text, size / 2);
	(void)perf_map_parse(pieces, text + used, size - used);
	if (whole->names.count != pieces->names.count)
		abort();
	for (size_t i = 0; i < whole->names.count; i++) {
		const struct symbol *entry = &whole->names.entries[i];
		const struct symbol *found =
		    range_map_newest(&pieces->names, entry->start);

		if (strcmp(entry->name, pieces->names.entries[i].name) != 0 ||
		    (found != NULL &&
			(found->rank < entry->rank ||
			    entry->start - found->start >= found->size)))
			abort();
	}
	perf_map_free(whole);
	perf_map_free(pieces);
	return 0;
}
