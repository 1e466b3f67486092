/*
 * Rows for Go code, from its pclntab. Go's .debug_frame says nothing of the
 * frame pointer, or of the functions that change stacks.
 */
#ifndef ANALYSIS_CFI_GO_ROWS_H
#define ANALYSIS_CFI_GO_ROWS_H

#include "analysis/cfi/row.h"
#include "analysis/elf/pclntab.h"

/* Fills a zeroed row, as in heuristics.h. False if it is not Go code. */
bool go_read_row(const struct pclntab *table, uint64_t address, bool exact,
    struct cfi_row *row);

/*
 * Leaves keep no frame record, nor before Go 1.21 do systemstack and
 * asmcgocall, so the frame pointers skip their caller. This finds it in the
 * code, given an address in the one that was called, an address in its callee
 * (or 0), and the return address in the skipped frame's record. It gives an
 * address that is one past a byte of that caller, or 0 unless only one function
 * can be it.
 */
uint64_t go_skipped_caller(const struct pclntab *table, uint64_t address,
    uint64_t callee, uint64_t return_address);

#endif
