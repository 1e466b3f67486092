/* The library's own threads, which no counter or sampler of ours may see. */
#ifndef PMCI_KERNEL_THREAD_H
#define PMCI_KERNEL_THREAD_H

#include <pthread.h>

/*
 * Call before opening inheriting events on this process, if a thread may be
 * wanted later: one made afterwards would otherwise inherit them.
 */
int pmci_thread_prepare(void);
/* Starts a joinable thread, with signals blocked, that inherits no event. */
int pmci_thread_start(pthread_t *thread, void *(*run)(void *), void *arg);

#endif
