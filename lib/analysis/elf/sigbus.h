/*
 * Survives the truncation of a mapped file, as when a program is copied over
 * while it is being read: the pages that went read as zeros, not as SIGBUS.
 */
#ifndef ANALYSIS_ELF_SIGBUS_H
#define ANALYSIS_ELF_SIGBUS_H

#include <stddef.h>

/* Returns a ticket, or -1 if too many mappings are guarded already. */
int guard_mapping(const void *start, size_t size);
void guard_release(int ticket);

#endif
