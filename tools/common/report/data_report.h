/* Tables of the variables, mappings or pages that samples fell in. */
#ifndef TOOLS_REPORT_DATA_REPORT_H
#define TOOLS_REPORT_DATA_REPORT_H

#include "analysis/format/format.h"
#include "analysis/profile/profile.h"

/* The request must have `data_by'. */
extern const struct report_format format_data;

/* Fails, with the remedy, if the profile's `data' is empty. */
int data_report_check(const struct profile *profile);

#endif
