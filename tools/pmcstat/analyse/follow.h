#ifndef PMCSTAT_FOLLOW_H
#define PMCSTAT_FOLLOW_H

#include "pmcstat/analyse/analyse.h"

/*
 * Reads a log from a pipe or socket while top mode shows it. Returns 1 if the
 * user quit before its end, otherwise 0 or -1.
 */
int follow_log(struct analysis *analysis, const char *name);

#endif
