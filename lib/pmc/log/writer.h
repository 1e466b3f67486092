/* The parts of the log writer. */
#ifndef PMCI_LOG_WRITER_H
#define PMCI_LOG_WRITER_H

#include <stdbool.h>

#include "pmc/log/output.h"

/* From now on, records' event keys are pmc(3) handles, to be logged as such. */
void pmci_log_keys_are_handles(struct pmc_log *log);
/* For a caller that reorders the records, and then calls pmci_blocks_write().
 */
void pmci_log_omit_checksums(struct pmc_log *log);
/* Frees the log and writes nothing more. */
void pmci_log_discard(struct pmc_log *log);

/* Our form of a record, which holds all of it. */
void pmci_extension_write(
    struct pmci_output *out, const struct pmc_record *record, pmc_id_t pmcid);
void pmci_extension_write_format(struct pmci_output *out, uint64_t time);

/* FreeBSD's form of a record, if it has one, for readers that know no other. */
void pmci_freebsd_write(
    struct pmci_output *out, const struct pmc_record *record, pmc_id_t pmcid);
void pmci_freebsd_initialize(struct pmci_output *out, uint64_t time,
    const struct pmc_record_start *start);
void pmci_freebsd_declare(struct pmci_output *out,
    const struct pmc_record *record, pmc_id_t pmcid, uint32_t number);

/* Whether a CALLCHAIN record alone can hold the whole sample. */
bool pmci_callchain_suffices(const struct pmc_record *record, pmc_id_t pmcid);
void pmci_callchain_write(struct pmci_output *out,
    const struct pmc_record *record, pmc_id_t pmcid, bool shadow_bit);

#endif
