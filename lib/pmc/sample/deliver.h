/*
 * Passing records to the caller's callback. Functions that deliver return -1
 * once nothing more may be delivered: see pmci_halted().
 */
#ifndef PMCI_SAMPLE_DELIVER_H
#define PMCI_SAMPLE_DELIVER_H

#include "pmc/sample/types.h"

/* The callback has failed, released the sampler, or forked. */
static inline bool
pmci_halted(const struct pmc_sampler *s)
{
	return s->failure != 0 || s->released ||
	    pmci_fair_lock_forked(&s->lock);
}

/* Raises the record's time, if need be, to that of the one before. */
int pmci_deliver(struct pmc_sampler *s, struct pmc_record *record);
/* Delivers the record only if the sampler has PMC_SAMPLER_CONTEXT. */
int pmci_deliver_context(struct pmc_sampler *s, struct pmc_record *record);
/* Delivers a LOST record, and counts the loss in the statistics. */
int pmci_deliver_loss(struct pmc_sampler *s,
    const struct pmci_sampler_ring *ring, enum pmc_loss kind, uint64_t count,
    uint64_t time_ns);
/* Halts delivery for lack of memory. Returns -1. */
int pmci_deliver_no_memory(struct pmc_sampler *s);

/* Keeps a NOTICE for the next delivery. Without memory it is dropped. */
void pmci_notice(struct pmc_sampler *s, const char *format, ...)
    PRINTF_LIKE(2, 3);
int pmci_deliver_notices(struct pmc_sampler *s);

#endif
