/* Moving what the kernel has counted into a set's totals. */
#ifndef PMCI_COUNTER_COLLECT_H
#define PMCI_COUNTER_COLLECT_H

#include <sys/syscall.h>
#include <unistd.h>

#include "pmc/counter/set.h"

/* A lone event's value, or a group's size; then the two times. */
enum { PMCI_HEADER_WORDS = 3 };

/* Not read(3), at which a thread could be cancelled with the lock held. */
static inline long
pmci_read_words(int fd, uint64_t *words, size_t count)
{
	return syscall(SYS_read, fd, words, count * sizeof(*words));
}

/* Moves a figure on, never back. Returns by how much. */
static inline uint64_t
pmci_advance(uint64_t *last, uint64_t now)
{
	const uint64_t step = now > *last ? now - *last : 0;

	*last += step;
	return step;
}

/* What is read while the set is not running is thrown away. */
int pmci_collect(struct pmc_counters *set);
int pmci_collect_site(struct pmc_counters *set, struct pmci_site *site);
void pmci_collect_slot(
    const struct pmc_counters *set, struct pmci_site *site, size_t lane);
/* Reads an event that is in no group. False if the kernel has no figures. */
bool pmci_cell_read(struct pmci_cell *cell);

#endif
