/* Where a log comes from or goes: a file, "-", or HOST:PORT. */
#ifndef ANALYSIS_ENDPOINT_H
#define ANALYSIS_ENDPOINT_H

#include <stdbool.h>

/* True for a name with a colon that starts with neither '/' nor '.'. */
bool endpoint_is_network(const char *name);

/*
 * Each returns a close-on-exec descriptor, which the caller closes. Reading
 * HOST:PORT listens, on loopback if HOST is empty, and accepts one peer.
 */
int endpoint_open_input(const char *name);
int endpoint_connect(const char *name);

#endif
