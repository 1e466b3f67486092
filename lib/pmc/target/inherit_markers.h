/*
 * Finding out what a new thread has inherited. A mark is an inheriting event
 * that reports each thread that has it, when the thread runs. With one put on a
 * thread before its real events and one after, its heirs tell which they got.
 */
#ifndef PMCI_TARGET_INHERIT_MARKERS_H
#define PMCI_TARGET_INHERIT_MARKERS_H

#include "base/table.h"
#include "pmc/kernel/cpu_rings.h"

enum pmci_mark { PMCI_MARK_NONE, PMCI_MARK_BEFORE, PMCI_MARK_AFTER };

/* Starts zeroed. */
struct pmci_marks {
	struct pmci_sideband band;
	int *fds;
	size_t count, capacity;
	struct table seen; /* the later mark of each thread */
	bool lost;         /* a thread may have more than was seen */
};

int pmci_marks_put(
    struct pmci_marks *marks, pid_t tid, bool descendants, enum pmci_mark mark);
/* The later mark that a thread has shown so far. */
enum pmci_mark pmci_marks_seen(struct pmci_marks *marks, pid_t tid);
/* Takes in what has been shown, to make room for more. */
void pmci_marks_drain(struct pmci_marks *marks);
void pmci_marks_clear(struct pmci_marks *marks);

#endif
