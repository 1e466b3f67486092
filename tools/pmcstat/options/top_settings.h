/* The argument of -f: threshold=PERCENT or skiplink=0|1. */
#ifndef PMCSTAT_OPTIONS_TOP_SETTINGS_H
#define PMCSTAT_OPTIONS_TOP_SETTINGS_H

#include "common/report/report_request.h"

int top_settings_parse(struct report_request *options, const char *text);

#endif
