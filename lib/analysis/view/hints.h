/*
 * Hints: why a large share of a profile is cut or unnamed, and the remedy. A
 * new cause is one row of the table in hints.c.
 */
#ifndef ANALYSIS_VIEW_HINTS_H
#define ANALYSIS_VIEW_HINTS_H

#include "analysis/profile/profile.h"

typedef void hint_fn(void *arg, const char *text);

/* Passes each hint, unescaped, to `take'. False if out of memory. */
bool hints_compose(const struct profile *profile, hint_fn *take, void *arg);

#endif
