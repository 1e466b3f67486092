/* What the running kernel tells of itself: its build, modules and functions. */
#ifndef ANALYSIS_SYMBOLS_KALLSYMS_H
#define ANALYSIS_SYMBOLS_KALLSYMS_H

#include "analysis/elf/symbols.h"

/* The kernel moves by a multiple of this from boot to boot. */
enum { KERNEL_ALIGNMENT = 2 << 20 };

/* Whether a map's path stands for the kernel proper, and not a module. */
bool kernel_is_core(const char *path);
/* Of the kernel or module at that path. False if unknown. */
bool kernel_build_id(const char *path, struct build_id *id);
/* Whether the module is loaded at that address now. */
bool kernel_has_module(const char *path, uint64_t start);
/* A copy of our own vDSO, or NULL. */
struct binary *kernel_vdso(void);

/*
 * Adds the functions in [start, end) from a file in the form of kallsyms.
 * Unless `anchor' is 0, _text or _stext must be there, or the kernel has moved
 * since the recording. Returns what is wrong, or NULL.
 */
const char *symbols_add_kallsyms(struct symbols *symbols, const char *path,
    uint64_t start, uint64_t end, uint64_t anchor);

#endif
