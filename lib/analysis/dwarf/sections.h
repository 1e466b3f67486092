/* A file's DWARF sections, unpacked within a limit. */
#ifndef ANALYSIS_DWARF_SECTIONS_H
#define ANALYSIS_DWARF_SECTIONS_H

#include <elfutils/libdw.h>

#include "analysis/elf/binary.h"

enum dwarf_use {
	DWARF_FOR_LINES,
	DWARF_FOR_LINES_ALONE, /* without the file that dwz made */
	DWARF_FOR_FRAMES
};

/* libdw's handle on a file, unless that would unpack to an absurd size. */
Dwarf *sections_begin_dwarf(const struct binary *binary, enum dwarf_use use);
/* Whether all of a file's sections together unpack to a sensible size. */
bool sections_are_within_limit(const struct binary *binary);
/*
 * The plain contents of ".debug_NAME", however it is compressed; or empty. They
 * last as long as the file. One of the two above must have accepted it.
 */
struct cursor sections_read(const struct binary *binary, const char *name);

#endif
