/* The errors that say that memory or file descriptors ran out. */
#ifndef PMCI_KERNEL_SHORTAGE_H
#define PMCI_KERNEL_SHORTAGE_H

/*
 * If `code' says that memory or descriptors ran out, records that and returns
 * -1. Otherwise returns 0: what was looked for is simply not there.
 */
int pmci_refusal_shortage(int code);

#endif
