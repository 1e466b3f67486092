/*
 * Split units in a DWARF package (.dwp), of GNU's version 2 or of DWARF 5.
 * libdw before 0.191 reads split units only from .dwo files, so each unit is
 * copied into one in memory, and given a skeleton that names it.
 */
#ifndef ANALYSIS_DWARF_PACKAGE_H
#define ANALYSIS_DWARF_PACKAGE_H

#include <elfutils/libdw.h>

#include "analysis/elf/binary.h"

/* What keeps a unit readable. A zeroed struct is closed. */
struct package_unit {
	struct binary *skeleton_file;
	Dwarf *skeleton;
};

/*
 * Finds the split unit of a skeleton in `program'. A file with no index, such
 * as a .dwo, is taken for a package of one unit. The caller closes the unit
 * even on failure, and before the program.
 */
bool package_open_unit(const struct binary *package,
    const struct binary *program, Dwarf_Die *skeleton,
    struct package_unit *unit, Dwarf_Die *split);
void package_close_unit(struct package_unit *unit);

#endif
