/* Making text fit the width of a terminal. All of it is escaped already. */
#ifndef TOOLS_OUTPUT_TERMINAL_H
#define TOOLS_OUTPUT_TERMINAL_H

#include <stdint.h>
#include <stdio.h>

#define COLUMNS_UNLIMITED SIZE_MAX

/* COLUMNS if it is set, or else the terminal's width, or COLUMNS_UNLIMITED. */
size_t terminal_columns(FILE *stream);

/*
 * Makes a name or a path fit, in place. It loses first what is within its
 * brackets, then its middle; an ellipsis marks each cut.
 */
void terminal_shorten(char *text, size_t columns);

/* A paragraph, broken at blanks. Its later lines are indented. */
void terminal_put_wrapped(FILE *out, const char *text, size_t columns);

#endif
