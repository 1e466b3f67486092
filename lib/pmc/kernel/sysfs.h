/*
 * Small text files under /sys and /proc/sys. LIBPMC_SYSROOT, where set, is put
 * before each path, so that another machine's PMUs can be described by a tree.
 */
#ifndef PMCI_KERNEL_SYSFS_H
#define PMCI_KERNEL_SYSFS_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

/* These fail with -1 and errno alone: a missing file is usually no error. */

/* The text, less its final newline. EOVERFLOW if it does not fit. */
int pmci_read_text_at(int dir, const char *path, char *text, size_t size);
int pmci_sysfs_text(char *text, size_t size, const char *path, ...)
    PRINTF_LIKE(3, 4);
int pmci_sysfs_number(long long *number, const char *path, ...)
    PRINTF_LIKE(2, 3);
/* A list such as "0-3,8". CPUs that a cpu_set_t cannot hold are left out. */
int pmci_sysfs_cpus(cpu_set_t *cpus, const char *path, ...) PRINTF_LIKE(2, 3);

/*
 * Call back with each name in a directory, in natural order, until a call
 * returns nonzero, and return that. A missing directory is empty; other
 * failures are -1, with the cause recorded.
 */
typedef int pmci_name_fn(void *arg, const char *name);
int pmci_each_name_at(int dir, const char *path, pmci_name_fn *each, void *arg);
int pmci_sysfs_each(pmci_name_fn *each, void *arg, const char *path, ...)
    PRINTF_LIKE(3, 4);

/* The files describe another machine than this one. */
bool pmci_sysfs_is_foreign(void);

#endif
