/* A stream that compresses what it is given into another. */
#ifndef ANALYSIS_UTIL_GZIP_H
#define ANALYSIS_UTIL_GZIP_H

#include <stdio.h>

/*
 * NULL if out of memory. fclose() ends the gzip data and leaves `target' open.
 * Write errors stay on `target'.
 */
FILE *gzip_open(FILE *target);

#endif
