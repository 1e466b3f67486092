/*
 * The kernel's functions, kept in the user's cache folder by build id, since
 * reading /proc/kallsyms takes longer than all the rest of a short recording.
 * The file holds offsets alone, and so does not tell where the kernel lies.
 */
#ifndef ANALYSIS_SYMBOLS_KALLSYMS_CACHE_H
#define ANALYSIS_SYMBOLS_KALLSYMS_CACHE_H

#include "analysis/elf/symbols.h"

struct kernel_text {
	const struct build_id *build_id;
	uint64_t start, end;
};

/* Fills empty symbols. False, leaving them empty, if there is no sound file. */
bool kallsyms_cache_read(
    const struct kernel_text *text, struct symbols *symbols);
/* A failure costs only time, and is not reported. */
void kallsyms_cache_write(
    const struct kernel_text *text, const struct symbols *symbols);

#endif
