/*
 * What a tracepoint's `print fmt' says of single fields: the names of their
 * values, and which are hexadecimal. It is read here because libtraceevent runs
 * it as a program, which outside bytes can make divide by zero or read out of
 * bounds.
 */
#ifndef ANALYSIS_TRACEPOINT_PRINT_FORMAT_H
#define ANALYSIS_TRACEPOINT_PRINT_FORMAT_H

#include "analysis/tracepoint/format.h"

enum { TRACEPOINT_NAMES_TEXT_MAX = 1024 }; /* with its NUL */

/* Sets the fields' `hex' and `names'. `text' must last as long as they do. */
int print_format_apply(struct tracepoint_format *format, const char *text);
/* The name of a field's value, or those of its flags. False if it has none. */
bool print_format_name(const struct tracepoint_field *field, uint64_t value,
    char text[TRACEPOINT_NAMES_TEXT_MAX]);

#endif
