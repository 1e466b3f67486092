/* Which package holds a file's debug information, from dpkg's lists. */
#ifndef ANALYSIS_ELF_DEBUG_PACKAGE_H
#define ANALYSIS_ELF_DEBUG_PACKAGE_H

#include <stdbool.h>

enum { DEBUG_PACKAGE_MAX = 300 };

/*
 * False unless a package installed here owns the path, and the file there has
 * the build id, which is in hex.
 */
bool debug_package_find(
    const char *path, const char *build_id, char package[DEBUG_PACKAGE_MAX]);

#endif
