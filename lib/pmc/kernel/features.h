/* What the running kernel can do, found by trying it. */
#ifndef PMCI_KERNEL_FEATURES_H
#define PMCI_KERNEL_FEATURES_H

#include <stdbool.h>

/* Whether read_format may have PERF_FORMAT_LOST: from Linux 6.0. */
bool pmci_kernel_counts_losses(void);
/* Whether an inherited event may have PERF_SAMPLE_READ: from Linux 6.12. */
bool pmci_kernel_inherits_sample_read(void);
/*
 * Whether a thread that inherited an event writes a PERF_RECORD_READ as it
 * exits. From Linux 5.13 it did not, until a fix that only some stable kernels
 * have: so this tries it, once. False if it cannot be tried.
 */
bool pmci_kernel_reports_exits(void);

#endif
