/*
 * Additions to pmc(3) that work on its handles. Calls return -1 with errno and
 * pmc_last_error() set when they fail.
 */
#ifndef LIBPMC_HANDLE_H
#define LIBPMC_HANDLE_H

#include <stddef.h>

#include <libpmc/counters.h>
#include <pmc.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Flags for pmc_allocate(). In a group, they go on the leader. */

/* The attaching thread alone, read with no system call where possible. */
#define PMC_F_THREAD 0x01000000
/* With GROUP_MUX: fail with ENOSPC rather than split an oversized group. */
#define PMC_F_GROUP_NO_SPLIT 0x02000000
/* With GROUP_MUX: give estimates a 95% interval. May start a thread. */
#define PMC_F_GROUP_BOUNDS 0x04000000

/* In pgt_flags: the group's parts take turns, so its snapshot is not atomic. */
#define PMC_GROUP_F_SPLIT 0x100

/* A PMC's value, status and share of time measured. Any member will do. */
int pmc_read_estimate(
    pmc_id_t pmc, struct pmc_reading *reading, size_t reading_size);

#define PMC_POLL_TARGETS_GONE 0x1
#define PMC_POLL_LOG_FAILED 0x2

/*
 * In place of SIGIO. Waits up to timeout_ms (-1: for ever) for either of the
 * above, and returns those that hold. PMC_ID_INVALID asks about the log alone.
 */
int pmc_poll(pmc_id_t pmc, int timeout_ms);

#ifdef __cplusplus
}
#endif
#endif
