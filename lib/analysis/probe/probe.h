/*
 * From symbol names to the file offsets that libpmc takes. Each call returns a
 * string for the caller to free, or NULL with the failure recorded.
 */
#ifndef ANALYSIS_PROBE_H
#define ANALYSIS_PROBE_H

#include <stdbool.h>

/* Whether the specifier starts with uprobe:, uretprobe: or usdt:. */
bool probe_is_specifier(const char *spec);

/*
 * Rewrites uprobe:PATH:SYMBOL[+OFFSET], uretprobe:PATH:SYMBOL and
 * usdt:PATH:PROVIDER:NAME; any other specifier is copied. A PATH with no slash
 * may also be a program on $PATH or a shared library, such as libc.
 */
char *probe_rewrite_specifier(const char *spec);

/*
 * Rewrites a tracer's "filter main @ ./prog, stop f"; any other filter is
 * copied. A range with no file is in `program', which may be NULL.
 */
char *probe_rewrite_filter(const char *filter, const char *program);

#endif
