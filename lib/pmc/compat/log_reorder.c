#include "pmc/compat/log_reorder.h"

#include "base/array.h"
#include "base/macros.h"

/* The kernel tells each listener of one occurrence in a single pass. */
#define COPY_WINDOW_NS (10 * NS_PER_MS)

bool
pmci_backlog_add(struct pmci_backlog *backlog,
    const struct pmci_backlog_key *key, const void *data, size_t size)
{
	if (!ARRAY_RESERVE(
		backlog->bytes, backlog->capacity, backlog->used + size) ||
	    !ARRAY_RESERVE(backlog->entries, backlog->entries_capacity,
		backlog->count + 1))
		return false;
	memcpy(backlog->bytes + backlog->used, data, size);
	backlog->entries[backlog->count++] =
	    (struct pmci_backlog_entry) { *key, backlog->used, size };
	backlog->used += size;
	return true;
}

static int
by_offset(const void *left, const void *right)
{
	const struct pmci_backlog_entry *a = left, *b = right;

	return compare_u64(a->offset, b->offset);
}

static int
by_time(const void *left, const void *right)
{
	const struct pmci_backlog_entry *a = left, *b = right;
	const int order = compare_u64(a->key.time, b->key.time);

	return order != 0 ? order : by_offset(a, b);
}

static bool
is_copy(struct pmci_backlog *backlog, const struct pmci_backlog_key *key)
{
	struct pmci_backlog_key *seen =
	    &backlog->recent[key->content % PMCI_BACKLOG_RECENT];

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
compact(struct pmci_backlog *backlog, size_t n)
{
	struct pmci_backlog_entry *entries = backlog->entries;

	backlog->count -= n;
	memmove(entries, entries + n, backlog->count * sizeof(*entries));
	qsort(entries, backlog->count, sizeof(*entries), by_offset);
	backlog->used = 0;
	for (size_t i = 0; i < backlog->count; i++) {
		memmove(backlog->bytes + backlog->used,
		    backlog->bytes + entries[i].offset, entries[i].size);
		entries[i].offset = backlog->used;
		backlog->used += entries[i].size;
	}
}

bool
pmci_backlog_take(
    struct pmci_backlog *backlog, uint64_t time, void **data, size_t *size)
{
	const struct pmci_backlog_entry *entries = backlog->entries;
	size_t n = 0, most = 0;
	char *out;

	*data = NULL;
	*size = 0;
	if (backlog->count == 0)
		return true;
	qsort(backlog->entries, backlog->count, sizeof(*entries), by_time);
	while (n < backlog->count && entries[n].key.time <= time)
		most += entries[n++].size;
	if (most == 0)
		return true;
	if ((*data = out = malloc(most)) == NULL)
		return false;
	for (size_t i = 0; i < n; i++) {
		if (is_copy(backlog, &entries[i].key))
			continue;
		memcpy(out + *size, backlog->bytes + entries[i].offset,
		    entries[i].size);
		*size += entries[i].size;
	}
	compact(backlog, n);
	return true;
}

void
pmci_backlog_free(struct pmci_backlog *backlog)
{
	free(backlog->bytes);
	free(backlog->entries);
	memset(backlog, 0, sizeof(*backlog));
}
