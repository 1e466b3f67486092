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
/* A signal's return, or the program's entry. */
bool cfi_guess_known_code(const struct binary *binary, uint64_t address,
    bool exact, struct cfi_row *row);
bool cfi_guess_row(const struct binary *binary, uint64_t address, bool exact,
    struct cfi_row *row);
/* By following x86-64 code as a C compiler makes it to its return. */
bool cfi_infer_row(const struct binary *binary, uint64_t address, bool exact,
    struct cfi_row *row);
/* Whether all of a file's code that has no CFI is like that: musl's is. */
bool cfi_can_infer(const struct binary *binary);

#endif
