/*
 * Go's pclntab, as Go 1.18 and later write it. The runtime needs it for its own
 * tracebacks, so no stripping removes it. It has each function's name, frame
 * size, source lines and inlined calls.
 */
#ifndef ANALYSIS_ELF_PCLNTAB_H
#define ANALYSIS_ELF_PCLNTAB_H

#include "analysis/elf/symbols.h"

/* It points into the file, and owns nothing. */
struct pclntab {
	const struct binary *binary;
	struct cursor names, units, files, pc_values, functions;
	uint64_t address;    /* of its header */
	uint64_t text_start; /* what entries are relative to */
	uint64_t funcdata;   /* what inlining trees are relative to, or 0 */
	uint32_t count;
	uint8_t quantum;
	bool before_1_20;
};

#define GO_FUNCTION_TOP_FRAME 0x1u
#define GO_FUNCTION_WRITES_SP 0x2u /* in a way that its frame size omits */

struct go_function {
	uint64_t start, end;
	const char *name;
	uint32_t flags; /* GO_FUNCTION_* */
	uint32_t unit;
	/* Offsets of tables of values by address, or 0. */
	uint32_t frame_sizes, files, lines, inlined;
	uint32_t inlining_tree; /* an offset from `funcdata', or UINT32_MAX */
};

struct go_place {
	const char *function; /* NULL unless it was inlined */
	const char *file;     /* or NULL */
	uint32_t line;
};

/* False, and the table is empty, if the file has none that can be read. */
bool pclntab_open(struct pclntab *table, const struct binary *binary);
bool pclntab_find(const struct pclntab *table, uint64_t address,
    struct go_function *function);
/* The bytes that the function has put on the stack, or -1 if unknown. */
int32_t pclntab_frame_size(const struct pclntab *table,
    const struct go_function *function, uint64_t address);
/* Innermost first, the last being the real function. 0 if unknown. */
size_t pclntab_places(const struct pclntab *table, uint64_t address,
    bool inlines, struct go_place *places, size_t max);
void symbols_add_pclntab(struct symbols *symbols, const struct binary *binary);

#endif
