/* Encoded records from several sources, held until they can be put in order. */
#ifndef PMCI_COMPAT_LOG_REORDER_H
#define PMCI_COMPAT_LOG_REORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PMCI_BACKLOG_RECENT = 256 };

struct pmci_backlog_key {
	uint64_t time;
	uint64_t source;
	/* Nonzero: another source's record with this, close in time, is a copy.
	 */
	uint64_t content;
};

struct pmci_backlog_entry {
	struct pmci_backlog_key key;
	size_t offset, size;
};

struct pmci_backlog {
	char *bytes;
	size_t used, capacity;
	struct pmci_backlog_entry *entries;
	size_t count, entries_capacity;
	/* Those with a content that were taken last, by a hash of it. */
	struct pmci_backlog_key recent[PMCI_BACKLOG_RECENT];
};

/* These return false when memory runs out, and then change nothing. */
bool pmci_backlog_add(struct pmci_backlog *backlog,
    const struct pmci_backlog_key *key, const void *data, size_t size);
/* Takes out all up to `time', in order. The caller frees *data. */
bool pmci_backlog_take(
    struct pmci_backlog *backlog, uint64_t time, void **data, size_t *size);
void pmci_backlog_free(struct pmci_backlog *backlog);

#endif
