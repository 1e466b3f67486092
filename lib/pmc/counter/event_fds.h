/*
 * The descriptors of one kernel event in one instance. There is one, unless
 * counts are kept by thread: an inherited event can have a ring only if it is
 * tied to a CPU, so then it has a copy for each CPU.
 *
 * A copy's enabled time can lack the time that an inheriting thread spent on
 * other CPUs. So only running times are added up, and the instance's clock
 * gives the enabled time.
 */
#ifndef PMCI_COUNTER_EVENT_FDS_H
#define PMCI_COUNTER_EVENT_FDS_H

#include "pmc/counter/estimate.h"

/* A lone event's value, or a group's size; then the two times. */
enum { PMCI_HEADER_WORDS = 3 };
/* Keeps a group's read on the stack. */
enum { PMCI_GROUP_SIZE_MAX = 256 };

struct pmci_event_fds {
	int fd;    /* of the first copy; -1 if the event is not open here */
	int *more; /* of the other copies */
	size_t nmore;
	struct pmci_raw_count last; /* from the last read */
};

static inline size_t
pmci_event_fds_count(const struct pmci_event_fds *fds)
{
	return fds->fd < 0 ? 0 : 1 + fds->nmore;
}

static inline int
pmci_event_fds_at(const struct pmci_event_fds *fds, size_t copy)
{
	return copy == 0 ? fds->fd : fds->more[copy - 1];
}

/* Takes the descriptor over, and closes it on failure. */
int pmci_event_fds_add(struct pmci_event_fds *fds, int fd);
void pmci_event_fds_close(struct pmci_event_fds *fds);
/* Returns 0, or the errno of a copy that refused. */
int pmci_event_fds_set_enabled(const struct pmci_event_fds *fds, bool on);

/* Adds a copy's count and running time, and makes that the enabled time. */
void pmci_raw_count_join(
    struct pmci_raw_count *whole, const struct pmci_raw_count *copy);
/*
 * Reads the copies as if they were one: a group if `count' is more than the
 * header. Returns as read(2) does.
 */
long pmci_event_fds_read_words(
    const struct pmci_event_fds *fds, uint64_t *words, size_t count);
/* Reads an event that is in no group. False if the kernel has no values. */
bool pmci_event_fds_read(struct pmci_event_fds *fds);

#endif
