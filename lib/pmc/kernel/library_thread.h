/* The library's own threads, which no counter or sampler of ours may see. */
#ifndef PMCI_KERNEL_LIBRARY_THREAD_H
#define PMCI_KERNEL_LIBRARY_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

/*
 * Call before opening inheriting events on this process, if a thread may be
 * wanted later: one made afterwards would otherwise inherit them.
 * pmci_attach_threads() does so.
 */
int pmci_thread_prepare(void);
/* Starts a joinable thread, with signals blocked, that inherits no event. */
int pmci_thread_start(pthread_t *thread, void *(*run)(void *), void *arg);
/* Waits for a thread that is being started, so is never wrong about one. */
bool pmci_thread_is_ours(pid_t tid);

/* Grows in the child at each fork that follows pmci_watch_forks(). */
extern unsigned pmci_forks __attribute__((visibility("hidden")));
void pmci_watch_forks(void);

#endif
