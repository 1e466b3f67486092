/* The one way that the analysis code and the tools start a thread. */
#ifndef ANALYSIS_UTIL_WORKER_H
#define ANALYSIS_UTIL_WORKER_H

#include <pthread.h>

/*
 * Starts a thread that takes only the signals that its own faults, reads and
 * writes raise; the rest go to the main thread. Returns 0, or an error number.
 */
int worker_start(pthread_t *thread, void *(*work)(void *), void *arg);

#endif
