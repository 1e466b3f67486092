/* The words for what a measurement missed, live or in a report of its log. */
#ifndef ANALYSIS_VIEW_ACCOUNTING_GAPS_H
#define ANALYSIS_VIEW_ACCOUNTING_GAPS_H

#include <libpmc/record.h>

#include "analysis/profile/profile.h"

struct gap_text {
	char text[320];
};

/* One word, for programs. */
const char *gap_name(enum pmc_gap cause);
/* Its size, its likely cause and the remedy. */
struct gap_text gap_describe(enum pmc_gap cause, uint64_t size);

#endif
