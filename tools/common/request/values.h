/* Option arguments. Each failure names `option', and has status 64. */
#ifndef TOOLS_REQUEST_VALUES_H
#define TOOLS_REQUEST_VALUES_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "analysis/profile/filter.h"

int value_number(const char *option, const char *text, uint64_t least,
    uint64_t most, uint64_t *number);
/* Seconds with any fraction, or with a unit: ms, s, m, h or d. */
int value_duration(
    const char *option, const char *text, bool may_be_zero, uint64_t *ns);
/*
 * FROM:TO, each a duration that may be left out; or START+LENGTH, where START
 * may be a time of day. Sets only the filter's times.
 */
int value_time_range(const char *text, struct profile_filter *range);
/* Bytes, with k, M or G for the powers of 1024. */
int value_size(const char *option, const char *text, uint64_t *bytes);
int value_percent(const char *option, const char *text, double *percent);
/* A percentage from 0 to 100, as a fraction. */
int value_share(const char *option, const char *text, double *fraction);
/* Numbers and ranges split by commas or blanks. "*" gives the empty set. */
int value_cpus(const char *option, const char *text, cpu_set_t *cpus);

#endif
