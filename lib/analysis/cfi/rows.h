/* A file's CFI rows: read through libdw, and cached by address. */
#ifndef ANALYSIS_CFI_ROWS_H
#define ANALYSIS_CFI_ROWS_H

#include <elfutils/libdw.h>

#include "analysis/cfi/extents.h"
#include "analysis/cfi/row_set.h"
#include "analysis/elf/pclntab.h"
#include "base/table.h"

/* The file to read rows from. */
struct cfi_source {
	const struct binary *binary;
	const char *path, *root; /* to find its debug file, as in debug_query */
	bool is_vdso;
};

/* The rows read so far from one file. A zeroed struct is empty. */
struct cfi {
	/* By `exact': the few return addresses stay in the CPU's cache. */
	struct table row_by_address[2];
	struct table operations_by_content;
	struct cfi_row_set rows; /* few, as most addresses share theirs */
	struct operation *operations;
	size_t noperations, operation_capacity;

	/* Answers of cfi_skipped_caller() and cfi_is_libc_start(). */
	struct table skipped_callers, libc_starts;

	struct cfi_section frames;
	struct extent_list extents;
	struct pclntab go;
	Dwarf_CFI *eh_frame, *debug_frame;
	Dwarf *dwarf;
	struct binary *debug_file;
	unsigned reads;
	bool eh_frame_opened, debug_frame_opened, go_opened;
	bool damaged; /* some of the file's CFI failed validation */
};

/*
 * The row at an address, if it has been read; or NULL. `exact' is false if the
 * address is one less than a return address.
 */
static inline const struct cfi_row *
cfi_cached_row(const struct cfi *cfi, uint64_t address, bool exact)
{
	const uint32_t at = table_get(&cfi->row_by_address[exact], address);

	return at != TABLE_NONE ? &cfi->rows.items[at] : NULL;
}

/* Reads and caches a row, which is valid until the next call. NULL if it
 * cannot. */
const struct cfi_row *cfi_read_row(struct cfi *cfi,
    const struct cfi_source *source, uint64_t address, bool exact);

/* go_skipped_caller(), for the address of a ROW_SKIPS_CALLER. */
uint64_t cfi_skipped_caller(struct cfi *cfi, uint64_t address, uint64_t callee,
    uint64_t return_address);
/* entry_is_libc_start(), for a return address. */
bool cfi_is_libc_start(
    struct cfi *cfi, const struct cfi_source *source, uint64_t address);
/* The function that holds an address, by .eh_frame. */
bool cfi_find_extent(struct cfi *cfi, const struct binary *binary,
    uint64_t address, struct extent *extent);
/* The file's Go table, which is empty if it has none. */
const struct pclntab *cfi_pclntab(struct cfi *cfi, const struct binary *binary);

/* These take NULL too. cfi_clear() leaves the struct empty. */
size_t cfi_bytes(const struct cfi *cfi);
void cfi_clear(struct cfi *cfi);

#endif
