/* Fletcher's checksum of 32-bit words, with three 64-bit sums. */
#ifndef PMCI_LOG_CHECKSUM_H
#define PMCI_LOG_CHECKSUM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed struct is the checksum of nothing. */
struct pmci_checksum {
	uint64_t a, b, c;
};

/* Sizes are multiples of 4. `swap' is for words in the other byte order. */
void pmci_checksum_add(
    struct pmci_checksum *sum, const uint8_t *data, size_t size, bool swap);
/* How many of the three sums differ. Damaged data changes them all as a rule.
 */
int pmci_checksum_compare(
    const struct pmci_checksum *one, const struct pmci_checksum *other);
/*
 * If `data' would have the checksum `want' but for one word, puts that word
 * right and returns true. Damage to two words is never taken for damage to one.
 */
bool pmci_checksum_repair(
    uint8_t *data, size_t size, bool swap, const struct pmci_checksum *want);

#endif
