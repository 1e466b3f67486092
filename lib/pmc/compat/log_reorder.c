#include "pmc/compat/log_reorder.h"

#include "base/array.h"
#include "base/macros.h"

/* The kernel writes one occurrence to every ring in a single pass. */
#define COPY_WINDOW_NS (10 * NS_PER_MS)

bool
pmci_reorder_add(struct pmci_reorder *reorder,
    const struct pmci_reorder_key *key, const void *data, size_t size)
{
	if (!ARRAY_RESERVE(
		reorder->bytes, reorder->capacity, reorder->used + size) ||
	    !ARRAY_RESERVE(reorder->entries, reorder->entries_capacity,
		reorder->count + 1))
		return false;
	memcpy(reorder->bytes + reorder->used, data, size);
	reorder->entries[reorder->count++] =
	    (struct pmci_reorder_entry) { *key, reorder->used, size };
	reorder->used += size;
	return true;
}

static int
by_offset(const void *left, const void *right)
{
	const struct pmci_reorder_entry *a = left, *b = right;

	return compare_u64(a->offset, b->offset);
}

static int
by_time(const void *left, const void *right)
{
	const struct pmci_reorder_entry *a = left, *b = right;
	const int order = compare_u64(a->key.time, b->key.time);

	return order != 0 ? order : by_offset(a, b);
}

static bool
is_copy(struct pmci_reorder *reorder, const struct pmci_reorder_key *key)
{
	struct pmci_reorder_key *seen =
	    &reorder->recent[key->content % PMCI_REORDER_RECENT];

	if (key->content == 0)
		return false;
	if (seen->content == key->content && seen->source != key->source &&
	    key->time - seen->time < COPY_WINDOW_NS)
		return true;
	*seen = *key;
	return false;
}

/* Drops the first n entries, and closes the gaps that they leave. */
static void
compact(struct pmci_reorder *reorder, size_t n)
{
	struct pmci_reorder_entry *entries = reorder->entries;

	reorder->count -= n;
	memmove(entries, entries + n, reorder->count * sizeof(*entries));
	qsort(entries, reorder->count, sizeof(*entries), by_offset);
	reorder->used = 0;
	for (size_t i = 0; i < reorder->count; i++) {
		memmove(reorder->bytes + reorder->used,
		    reorder->bytes + entries[i].offset, entries[i].size);
		entries[i].offset = reorder->used;
		reorder->used += entries[i].size;
	}
}

bool
pmci_reorder_take(
    struct pmci_reorder *reorder, uint64_t time, void **data, size_t *size)
{
	const struct pmci_reorder_entry *entries = reorder->entries;
	size_t n = 0, most = 0;
	char *out;

	*data = NULL;
	*size = 0;
	if (reorder->count == 0)
		return true;
	qsort(reorder->entries, reorder->count, sizeof(*entries), by_time);
	while (n < reorder->count && entries[n].key.time <= time)
		most += entries[n++].size;
	if (most == 0)
		return true;
	if ((*data = out = malloc(most)) == NULL)
		return false;
	for (size_t i = 0; i < n; i++) {
		if (is_copy(reorder, &entries[i].key))
			continue;
		memcpy(out + *size, reorder->bytes + entries[i].offset,
		    entries[i].size);
		*size += entries[i].size;
	}
	compact(reorder, n);
	return true;
}

void
pmci_reorder_free(struct pmci_reorder *reorder)
{
	free(reorder->bytes);
	free(reorder->entries);
	memset(reorder, 0, sizeof(*reorder));
}
