/* Which task, CPU or cgroup a target is, even after its number is reused. */
#ifndef PMCI_TARGET_TARGET_H
#define PMCI_TARGET_TARGET_H

#include "pmc/counter/types.h"

/* Checks a caller's target, and fills in what names it. Opens nothing. */
int pmci_identity_parse(struct pmci_attachment *attachment,
    const struct pmc_target *theirs, const char **path);
/* Finds the target, and takes hold of it. The caller closes its `fd'. */
int pmci_identity_find(struct pmci_attachment *attachment, const char *path);
bool pmci_identity_same(
    const struct pmci_attachment *a, const struct pmci_attachment *b);
/* False for a CPU or cgroup. */
bool pmci_identity_alive(const struct pmci_attachment *attachment);
int pmci_identity_gone(const struct pmci_attachment *attachment);

#endif
