/* Specifiers that name many tracepoints, such as "sched:sched_wak*". */
#ifndef TOOLS_REQUEST_TRACEPOINT_PATTERNS_H
#define TOOLS_REQUEST_TRACEPOINT_PATTERNS_H

#include <stdbool.h>

/* Whether it has the form of a tracepoint, a probe or a watchpoint. */
bool tracepoint_is_named(const char *spec);
bool tracepoint_is_pattern(const char *spec);
/*
 * Calls back for each match, with the pattern's modifier and qualifiers after
 * it, until a call fails. Fails if there is no match.
 */
int tracepoint_pattern_expand(
    const char *spec, int (*each)(void *arg, const char *spec), void *arg);

#endif
