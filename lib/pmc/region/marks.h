/* Tells a recorder, if there is one, when a thread begins and ends regions. */
#ifndef PMCI_REGION_MARKS_H
#define PMCI_REGION_MARKS_H

#include "pmc/region/tree.h"

struct pmci_mark_writer;

/* For the calling thread. NULL if nothing records this process. */
struct pmci_mark_writer *pmci_marks_open(void);
/* A visit is recorded whole, or counted as lost. Neither call waits. */
void pmci_marks_begin(
    struct pmci_mark_writer *w, const struct pmci_region_node *node);
void pmci_marks_end(struct pmci_mark_writer *w,
    const struct pmci_region_node *node, uint64_t time_ns);
/* Takes NULL, and in a forked child the parent's writers. */
void pmci_marks_close(struct pmci_mark_writer *w);

#endif
