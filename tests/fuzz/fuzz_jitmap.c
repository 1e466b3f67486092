/* A JIT map, whole and in two pieces, which must give the same names. */
#include <stdlib.h>

#include "analysis/symbols/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct jitmap_origin origin = { .pid = 1 };
	struct jitmap *whole = jitmap_create(&origin);
	struct jitmap *pieces = jitmap_create(&origin);
	const char *const text = (const char *)data;
	size_t used;

	if (jitmap_parse(whole, text, size) > size)
		abort();
	used = jitmap_parse(pieces, text, size / 2);
	(void)jitmap_parse(pieces, text + used, size - used);
	if (whole->names.count != pieces->names.count)
		abort();
	for (size_t i = 0; i < whole->names.count; i++) {
		const struct symbol *entry = &whole->names.entries[i];
		const struct symbol *found =
		    ledger_newest(&pieces->names, entry->start);

		if (strcmp(entry->name, pieces->names.entries[i].name) != 0 ||
		    (found != NULL &&
			(found->rank < entry->rank ||
			    entry->start - found->start >= found->size)))
			abort();
	}
	jitmap_free(whole);
	jitmap_free(pieces);
	return 0;
}
