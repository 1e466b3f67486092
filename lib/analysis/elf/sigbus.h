/*
 * Survives the truncation of a mapped file, as when a program is copied over
 * while it is being read: the pages that went read as zeros, not as SIGBUS.
 */
#ifndef ANALYSIS_ELF_SIGBUS_H
#define ANALYSIS_ELF_SIGBUS_H

#include <stddef.h>

/* Returns a slot, or -1 if too many mappings are protected already. */
int sigbus_protect(const void *start, size_t size);
void sigbus_unprotect(int slot);

#endif
