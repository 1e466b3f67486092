/* The integer expressions that C's macros leave in a tracepoint's format. */
#ifndef ANALYSIS_TRACEPOINT_CONSTANT_H
#define ANALYSIS_TRACEPOINT_CONSTANT_H

#include <stdbool.h>
#include <stdint.h>

enum { CONSTANT_DEPTH_MAX = 64 };

/*
 * Evaluates numbers, parentheses and | ^ & << >> + - * ~ in 64 bits, ignoring
 * casts, and moves *text past them and any blanks. False for anything else.
 */
bool constant_evaluate(const char **text, uint64_t *value);
/* Skips blanks and casts, such as "( unsigned long)", before an operand. */
const char *constant_skip_casts(const char *text);

#endif
