/* Any recording, told by its content, as one stream of records. */
#ifndef ANALYSIS_INPUT_H
#define ANALYSIS_INPUT_H

#include "analysis/input/types.h"

/*
 * Delivers a pmclog or perf.data, plain or compressed, from a file, pipe or
 * socket. Stack copies arrive as they are. A cut input gives its whole records
 * and a warning.
 */
int input_read(int fd, const struct input_options *options,
    pmc_record_fn *deliver, void *arg);

#endif
