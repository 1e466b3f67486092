/* Input past a limit is left out and counted, and the rest is still used. */
#ifndef ANALYSIS_LIMIT_H
#define ANALYSIS_LIMIT_H

#include <stddef.h>
#include <stdint.h>

/*
 * If *excess is not 0, warns "EXCESS LOSS, past the limit of MAX UNIT", and
 * resets it.
 */
void limit_warn(
    uint64_t *excess, const char *loss, size_t max, const char *unit);

#endif
