/* Encoded records from several sources, held until they can be put in order. */
#ifndef PMCI_COMPAT_LOG_REORDER_H
#define PMCI_COMPAT_LOG_REORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PMCI_REORDER_RECENT = 256 };

struct pmci_reorder_key {
	uint64_t time;
	uint64_t source;
	/* A hash by which copies from other sources are dropped; or 0. */
	uint64_t content;
};

struct pmci_reorder_entry {
	struct pmci_reorder_key key;
	size_t offset, size;
};

struct pmci_reorder {
	char *bytes;
	size_t used, capacity;
	struct pmci_reorder_entry *entries;
	size_t count, entries_capacity;
	/* Those with a content that were taken last, by a hash of it. */
	struct pmci_reorder_key recent[PMCI_REORDER_RECENT];
};

/* These return false when memory runs out, and then change nothing. */
bool pmci_reorder_add(struct pmci_reorder *reorder,
    const struct pmci_reorder_key *key, const void *data, size_t size);
/* Takes out all up to `time', in order. The caller frees *data. */
bool pmci_reorder_take(
    struct pmci_reorder *reorder, uint64_t time, void **data, size_t *size);
void pmci_reorder_free(struct pmci_reorder *reorder);

#endif
