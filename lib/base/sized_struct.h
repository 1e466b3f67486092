/* Public structs that start with their size, so that they can grow. */
#ifndef BASE_SIZED_STRUCT_H
#define BASE_SIZED_STRUCT_H

#include <stddef.h>

/*
 * Copies a caller's struct, which starts with its uint32_t size, into ours.
 * NULL and missing fields give zeros; unknown nonzero fields are EINVAL.
 */
int pmci_struct_in(void *ours, size_t our_size, const void *theirs);
/* Fills as much of the caller's struct as its size field allows. */
int pmci_struct_out(void *theirs, const void *ours, size_t our_size);
/* Copies as much as both structs hold, and zeroes the rest of the caller's. */
void pmci_copy_out(
    void *theirs, size_t their_size, const void *ours, size_t our_size);

#endif
