/*
 * Finding out what a new thread has inherited. A marker is an inheriting event
 * that reports each thread that has it, when the thread runs. With one put on a
 * thread before its real events and one after, the threads that it starts show
 * which they got.
 */
#ifndef PMCI_TARGET_INHERIT_MARKERS_H
#define PMCI_TARGET_INHERIT_MARKERS_H

#include "base/table.h"
#include "pmc/kernel/cpu_rings.h"

enum pmci_marker { PMCI_MARKER_NONE, PMCI_MARKER_BEFORE, PMCI_MARKER_AFTER };

/* Starts zeroed. */
struct pmci_markers {
	struct pmci_cpu_rings rings;
	int *fds;
	size_t count, capacity;
	struct table seen; /* the later marker of each thread */
	bool lost;         /* a thread may have more than was seen */
};

int pmci_markers_open(struct pmci_markers *markers, pid_t tid, bool descendants,
    enum pmci_marker marker);
/* The later marker that a thread has shown so far. */
enum pmci_marker pmci_markers_seen(struct pmci_markers *markers, pid_t tid);
/* Reads the rings, to make room in them. */
void pmci_markers_drain(struct pmci_markers *markers);
void pmci_markers_clear(struct pmci_markers *markers);

#endif
