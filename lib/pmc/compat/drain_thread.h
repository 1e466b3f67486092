/*
 * The thread that empties the running samplers into the log. It lives while
 * anything holds it. Needs the owner's lock.
 */
#ifndef PMCI_COMPAT_DRAIN_THREAD_H
#define PMCI_COMPAT_DRAIN_THREAD_H

#include "pmc/compat/types.h"

/* Open and close the owner's log, which holds the thread in between. */
int pmci_drain_open_log(int fd);
int pmci_drain_close_log(void);
/* A watched sampler holds the thread, and wakes it when its rings fill. */
int pmci_drain_watch(const struct pmc_sampler *sampler);
void pmci_drain_unwatch(const struct pmc_sampler *sampler);

/* Delivers what one group's rings hold. */
void pmci_drain_group(const struct pmci_pmc_group *group);
/* Drains every group, and passes the records up to `time' on to be written. */
void pmci_drain_sweep(uint64_t time);

/* The thread runs and nothing holds it. It can be joined only unlocked. */
extern bool pmci_drain_is_idle __attribute__((visibility("hidden")));
void pmci_drain_end_and_unlock(void);
/* In a forked child, which has no such thread. */
void pmci_drain_abandon(void);

#endif
