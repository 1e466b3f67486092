/* Code at which a stack begins, though no unwind table says so. */
#ifndef ANALYSIS_CFI_ENTRY_POINTS_H
#define ANALYSIS_CFI_ENTRY_POINTS_H

#include "analysis/cfi/extents.h"
#include "analysis/cfi/row.h"

/* Each takes a return address, and fills a zeroed row if it is recognised. */
/* A coroutine's, which was never pushed by a call, so it may be in any CFI. */
bool entry_guess_coroutine(
    const struct binary *binary, uint64_t address, struct cfi_row *row);
/* In musl's start-up code, or in that of Boost.Context. */
bool entry_guess_without_cfi(
    const struct binary *binary, uint64_t address, struct cfi_row *row);

/*
 * Whether a return address is that of the C library's call to main() or to a
 * thread's function. `function' is what holds it, or NULL if there is no CFI.
 */
bool entry_is_libc_start(const struct binary *binary, uint64_t address,
    const struct extent *function);

#endif
