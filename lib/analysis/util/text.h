/* Users' text, escaped for each kind of output. The user's locale has no
 * effect. */
#ifndef ANALYSIS_TEXT_H
#define ANALYSIS_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/*
 * Valid UTF-8 on one line: control codes, direction overrides, invalid bytes
 * and each character of `also' (or NULL) are spelt \xNN.
 */
void text_put(FILE *out, const char *text, const char *also);
/* What text_put() would write, for the caller to free; NULL if out of memory.
 */
char *text_clean(const char *text, const char *also);
/* text_clean() of what vprintf(3) would write. */
char *text_clean_vformat(const char *format, va_list args)
    __attribute__((format(printf, 1, 0)));
/* Whether text_put() would write the text as it is. */
bool text_is_plain(const char *text, const char *also);

/* The printable characters that text_put_json() escapes. */
#define TEXT_JSON_SPECIAL "\"\\<"

/* A quoted JSON string, safe inside <script> too. NULL gives null. */
void text_put_json(FILE *out, const char *text);
/* For an HTML or SVG element's content or quoted attribute. */
void text_put_xml(FILE *out, const char *text);
/* One word for a shell, in quotes if it needs them. */
void text_put_shell(FILE *out, const char *word);
/* One CSV cell, which no spreadsheet takes for a formula. */
void text_put_csv(FILE *out, const char *text);

/* The length of the valid UTF-8 character at text, or 0. */
size_t text_decode(const char *text, uint32_t *code);

/* The columns that escaped text takes on a UTF-8 terminal, as by wcwidth(3). */
size_t text_width(const char *text);

enum { TEXT_BYTES_PER_COLUMN = 4 };

/*
 * The size of the longest start of the text that fits in *columns, and in
 * TEXT_BYTES_PER_COLUMN bytes for each. Sets *columns to its width.
 */
size_t text_fit(const char *text, size_t *columns);

#endif
