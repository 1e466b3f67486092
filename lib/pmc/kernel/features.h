/* Whether `inherit_stat' works. */
#ifndef PMCI_KERNEL_FEATURES_H
#define PMCI_KERNEL_FEATURES_H

#include <stdbool.h>

/*
 * Whether a thread that inherited an event writes a PERF_RECORD_READ as it
 * exits. From Linux 5.13 it did not, until a fix that only some stable kernels
 * have: so this tries it, once. False if it cannot be tried.
 */
bool pmci_kernel_reports_exits(void);

#endif
