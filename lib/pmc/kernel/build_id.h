/* GNU build ids of this machine's own byte order. Failure leaves `map' alone.
 */
#ifndef PMCI_KERNEL_BUILD_ID_H
#define PMCI_KERNEL_BUILD_ID_H

#include <libpmc/record.h>

/* From a file of bare ELF notes, as sysfs has for the kernel and modules. */
void pmci_build_id_of_notes(const char *path, struct pmc_record_map *map);
/* From an ELF file, if it is a regular one with the map's inode. */
void pmci_build_id_of_file(const char *path, struct pmc_record_map *map);

#endif
