/* A sampler's rings: how large they are, and which slots write to each. */
#ifndef PMCI_SAMPLE_RINGS_H
#define PMCI_SAMPLE_RINGS_H

#include "pmc/sample/types.h"

/* Gives every slot that writes records a stream, mapping rings as needed. */
int pmci_streams_route(struct pmc_sampler *s);
/* Adds a stream with no ring yet. It owns `fd' from now, even on failure. */
struct pmci_stream *pmci_stream_add(
    struct pmc_sampler *s, enum pmci_stream_kind kind, int fd, int cpu);
void pmci_stream_close(struct pmc_sampler *s, struct pmci_stream *stream);

#endif
