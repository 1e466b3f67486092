#ifndef ANALYSIS_ELF_DEMANGLE_H
#define ANALYSIS_ELF_DEMANGLE_H

#include <stdbool.h>

enum { DEMANGLED_MAX = 16384 };

/*
 * A C++ or Rust name as its source spells it, without parameters or hash.
 * False if it is neither, or the result would be too long.
 */
bool demangle_name(const char *name, char plain[DEMANGLED_MAX]);

#endif
