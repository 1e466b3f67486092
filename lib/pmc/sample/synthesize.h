/* Records of what the kernel does not report, because it was there before. */
#ifndef PMCI_SAMPLE_SYNTHESIZE_H
#define PMCI_SAMPLE_SYNTHESIZE_H

#include "pmc/sample/types.h"

/* The recording, its events and the kernel, as far as not yet described. */
int pmci_describe_recording(struct pmc_sampler *s, uint64_t time_ns);
/* The processes of the attachments before `end', with threads and maps. */
int pmci_describe_targets(
    struct pmc_sampler *s, const struct pmci_attachment *end, uint64_t time_ns);
/* A process that is gone is passed over. */
int pmci_describe_process(struct pmc_sampler *s, pid_t pid, uint64_t time_ns);
/* An ATTACH or DETACH record for each event of an attachment. */
int pmci_describe_attachment(struct pmc_sampler *s,
    const struct pmci_attachment *a, enum pmc_record_type type,
    uint64_t time_ns);

#endif
