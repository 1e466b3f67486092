/* Threads that only speed things up, and whose work the caller can do itself.
 */
#ifndef ANALYSIS_UTIL_WORKER_H
#define ANALYSIS_UTIL_WORKER_H

#include <pthread.h>
#include <stdbool.h>

/*
 * Starts one that takes no signals. False, which is no failure, if there is no
 * second CPU or no thread to be had.
 */
bool helper_start(pthread_t *thread, void *(*work)(void *), void *arg);

#endif
