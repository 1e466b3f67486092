#ifndef TOOLS_REPORT_FOLLOW_LOG_H
#define TOOLS_REPORT_FOLLOW_LOG_H

#include "common/report/pipeline.h"

/*
 * Reads a log from a pipe or socket while top mode shows it. Returns 1 if the
 * user quit before its end, otherwise 0 or -1.
 */
int follow_log(struct pipeline *pipeline, const char *name);

#endif
