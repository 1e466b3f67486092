/* --repeat and --compare: rounds of counted runs. */
#ifndef TOOLS_REPEAT_REPEAT_H
#define TOOLS_REPEAT_REPEAT_H

#include "common/request/requests.h"

/* The status to exit with, or -1. */
int repeat(const struct run_request *request);

#endif
