/* Source lines and inlined calls, from a file's DWARF. */
#ifndef ANALYSIS_DWARF_SOURCE_LINES_H
#define ANALYSIS_DWARF_SOURCE_LINES_H

#include "analysis/elf/debug_file.h"

/* Strings are libdw's, and last until lines_close(). */
struct lines_place {
	const char *function; /* as linked, if it was inlined; else NULL */
	const char *directory, *file; /* either may be NULL */
	uint32_t line;
};

/* A place as a compiler's profile names it. */
struct lines_scope {
	const char *function; /* as linked */
	uint32_t decl_line;   /* of the function; 0 if unknown */
	uint32_t line;
	uint32_t discriminator; /* in LLVM's encoding; 0 for GCC's */
};

struct source_lines;

/* NULL if there is no usable DWARF. The query finds what dwz moved out. */
struct source_lines *lines_open(
    const struct binary *binary, const struct debug_query *query);
/*
 * Innermost first, the last being the real function, whose symbol starts at
 * `entry'. 0 if unknown.
 */
size_t lines_find(struct source_lines *lines, uint64_t address, uint64_t entry,
    bool inlines, struct lines_place *places, size_t max);
/* As lines_find() with inlines. 0 unless every function has a name and fits. */
size_t lines_find_scopes(struct source_lines *lines, uint64_t address,
    uint64_t entry, struct lines_scope *scopes, size_t max);
/* The first cause of an incomplete answer so far, or NULL. */
const char *lines_problem(const struct source_lines *lines);
void lines_close(struct source_lines *lines);

#endif
