/* Records of what the kernel does not report, because it was there before. */
#ifndef PMCI_SAMPLE_SYNTHESIZE_H
#define PMCI_SAMPLE_SYNTHESIZE_H

#include "pmc/sample/types.h"

/* START, EVENT and the kernel's MAP records, as far as not yet delivered. */
int pmci_synthesize_recording(struct pmc_sampler *s, uint64_t time_ns);
/* The processes of the attachments before `end', with threads and maps. */
int pmci_synthesize_targets(
    struct pmc_sampler *s, const struct pmci_attachment *end, uint64_t time_ns);
/* A process that is gone is passed over. */
int pmci_synthesize_process(struct pmc_sampler *s, pid_t pid, uint64_t time_ns);
/* An ATTACH or DETACH record for each event of an attachment. */
int pmci_synthesize_attachment(struct pmc_sampler *s,
    const struct pmci_attachment *a, enum pmc_record_type type,
    uint64_t time_ns);

#endif
