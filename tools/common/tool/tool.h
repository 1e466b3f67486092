/*
 * What a front end calls to carry out its requests. Those that return a number
 * give the status to exit with, or -1 after failure_set().
 */
#ifndef TOOLS_TOOL_TOOL_H
#define TOOLS_TOOL_TOOL_H

#include "analysis/util/front_end.h"
#include "common/request/requests.h"

/* Sets up messages and the standard streams. Call it first. */
void tool_start(const struct front_end *names);

/* Each takes a request that has passed request_check_files(). */
int tool_run_live(struct run_request *request);
int tool_read_logs(const struct run_request *request);

/* NULL and "-" are standard output. A file is replaced only on success. */
int tool_print(const char *path, int (*print)(void *arg, FILE *out), void *arg);

#endif
