/* Rows for code that has no CFI, guessed from its instructions. */
#ifndef ANALYSIS_CFI_HEURISTICS_H
#define ANALYSIS_CFI_HEURISTICS_H

#include "analysis/cfi/row.h"
#include "analysis/elf/binary.h"

/*
 * Each fills a zeroed row. `exact' is false if the
 * address is one less than a return address. False if it is not recognised.
 */
bool cfi_guess_signal_return(const struct binary *binary, uint64_t address,
    bool exact, struct cfi_row *row);
bool cfi_guess_goroutine_entry(const struct binary *binary, uint64_t address,
    bool exact, struct cfi_row *row);
bool cfi_guess_row(const struct binary *binary, uint64_t address, bool exact,
    struct cfi_row *row);

#endif
