/* A single live run, counted, recorded or both. */
#ifndef TOOLS_RUN_MEASURE_H
#define TOOLS_RUN_MEASURE_H

#include "common/request/requests.h"

/* The status to exit with, or -1. */
int measure(const struct run_request *request);

#endif
