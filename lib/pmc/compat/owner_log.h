/*
 * The owner's one log, into which every group's sampler is merged. Needs the
 * owner's lock.
 */
#ifndef PMCI_COMPAT_OWNER_LOG_H
#define PMCI_COMPAT_OWNER_LOG_H

#include "pmc/compat/types.h"

/* Takes a reference to fd. Follow a success with begin or cancel. */
int pmci_owner_log_open(int fd);
void pmci_owner_log_begin(void);
void pmci_owner_log_cancel(void);
bool pmci_owner_log_is_open(void);
/* It is open, or has been closed and not yet removed. */
bool pmci_owner_log_is_configured(void);
bool pmci_owner_log_has_failed(void);
void pmci_owner_log_fail(int code);

/* A pmc_record_fn whose argument is a group. It never fails. */
int pmci_owner_log_deliver(void *arg, const struct pmc_record *record);
int pmci_owner_log_write_user(uint32_t value);
/* So much waits to be sorted that it should not wait for the drain thread. */
bool pmci_owner_log_needs_sweep(void);

/* Every record up to `time' has been delivered, and may be written. */
void pmci_owner_log_advance(uint64_t time);
/* These write all that has been delivered, and report any failure so far. */
int pmci_owner_log_flush(void);
int pmci_owner_log_close(void);
/* Forgets a closed log. */
void pmci_owner_log_remove(void);
/* In a forked child: closes its copy of the parent's log. */
void pmci_owner_log_abandon(void);

#endif
