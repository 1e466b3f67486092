/*
 * The owner's one log, into which every unit's sampler is merged. Needs the
 * owner's lock.
 */
#ifndef PMCI_COMPAT_LOG_H
#define PMCI_COMPAT_LOG_H

#include "pmc/compat/group.h"

int pmci_logbook_open(int fd);
bool pmci_logbook_is_open(void);
/* It is open, or has been closed and not yet removed. */
bool pmci_logbook_is_configured(void);
bool pmci_logbook_has_failed(void);
void pmci_logbook_fail(int code);

/* A pmc_record_fn whose argument is a unit. It never fails. */
int pmci_logbook_deliver(void *arg, const struct pmc_record *record);
int pmci_logbook_write_user(uint32_t value);

/* Every record up to `time' has been delivered, and may be written. */
void pmci_logbook_advance(uint64_t time);
/* These write all that has been delivered, and report any failure so far. */
int pmci_logbook_flush(void);
int pmci_logbook_close(void);
/* Forgets a closed log. */
void pmci_logbook_remove(void);
/* In a forked child: lets go of the parent's log. */
void pmci_logbook_abandon(void);

#endif
