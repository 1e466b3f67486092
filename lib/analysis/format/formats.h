/* The table of report formats, from which front ends make their options. */
#ifndef ANALYSIS_FORMAT_FORMATS_H
#define ANALYSIS_FORMAT_FORMATS_H

#include "analysis/format/format.h"

enum { REPORT_FORMATS_MAX = 32 };

/* In the order in which they are written. NULL ends it. */
extern const struct report_format *const report_formats[];

/* NULL if there is none of that name. */
const struct report_format *report_format_named(const char *name);
/* The format's writer for a file of this name, by its extension. */
format_write_fn *report_format_writer(
    const struct report_format *format, const char *path);
/* Whether the path ends as the files of this format do. */
bool report_format_has_extension(
    const struct report_format *format, const char *path);

#endif
