/* The memory that a process, or the kernel, has now. */
#ifndef PMCI_KERNEL_MAPS_H
#define PMCI_KERNEL_MAPS_H

#include <libpmc/record.h>
#include <sys/types.h>

typedef int pmci_map_fn(void *arg, const struct pmc_record_map *map);

/*
 * Each calls back until a call returns -1, and then returns that. Paths are
 * spelt as in the kernel's own records. What cannot be read is left out.
 */
int pmci_maps_of_task(pid_t pid, pid_t tid, pmci_map_fn *each, void *arg);
/* That gives the executable memory, and this the rest. */
int pmci_data_maps_of_task(pid_t pid, pid_t tid, pmci_map_fn *each, void *arg);
/* "[kernel.kallsyms]", with its start as its offset, and then each "[module]".
 */
int pmci_maps_of_kernel(pmci_map_fn *each, void *arg);

#endif
