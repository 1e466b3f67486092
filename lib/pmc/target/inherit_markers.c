#include "pmc/target/inherit_markers.h"

#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/kernel/perf_open.h"

enum { RING_BYTES = 256 * 1024 };

/* A header and two ids. The AFTER marker's records have the CPU as well. */
enum { BEFORE_SIZE = 16 };

int
pmci_markers_open(struct pmci_markers *markers, pid_t tid, bool descendants,
    enum pmci_marker marker)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1 };

	if (markers->rings.count == 0 &&
	    pmci_cpu_rings_open(&markers->rings, RING_BYTES) < 0)
		return -1;
	if (!ARRAY_RESERVE(markers->fds, markers->capacity,
		markers->count + markers->rings.count + 1))
		return pmci_no_memory();
	/*
	 * A thread may swap events with an inheritor that has all the same
	 * ones, and then no member can join its groups. This one is not
	 * inherited.
	 */
	if (marker == PMCI_MARKER_BEFORE) {
		markers->fds[markers->count] =
		    pmci_perf_open("a new thread", &attr, tid, -1, -1, 0);
		if (markers->fds[markers->count] < 0)
			return -1;
		markers->count++;
	}
	attr.inherit = attr.context_switch = attr.sample_id_all = 1;
	attr.inherit_thread = !descendants;
	attr.sample_type = PERF_SAMPLE_TID |
	    (marker == PMCI_MARKER_AFTER ? PERF_SAMPLE_CPU : 0);
	if (pmci_cpu_rings_attach(
		&markers->rings, &attr, tid, markers->fds + markers->count) < 0)
		return -1;
	markers->count += markers->rings.count;
	return 0;
}

static enum pmci_marker
latest(const struct pmci_markers *markers, uint64_t tid)
{
	const uint32_t marker = table_get(&markers->seen, tid);

	return marker == TABLE_NONE ? PMCI_MARKER_NONE :
				      (enum pmci_marker)marker;
}

static int
note_switch(void *arg, const struct perf_event_header *record)
{
	struct pmci_markers *markers = arg;
	const enum pmci_marker marker =
	    record->size > BEFORE_SIZE ? PMCI_MARKER_AFTER : PMCI_MARKER_BEFORE;
	uint32_t ids[2];

	if (record->type != PERF_RECORD_SWITCH)
		return 0;
	memcpy(ids, record + 1, sizeof(ids));
	if (marker > latest(markers, ids[1]) &&
	    !table_set(&markers->seen, ids[1], marker))
		markers->lost = true;
	return 0;
}

void
pmci_markers_drain(struct pmci_markers *markers)
{
	if (!pmci_cpu_rings_drain(&markers->rings, note_switch, markers))
		markers->lost = true;
}

enum pmci_marker
pmci_markers_seen(struct pmci_markers *markers, pid_t tid)
{
	pmci_markers_drain(markers);
	return latest(markers, (uint64_t)tid);
}

void
pmci_markers_clear(struct pmci_markers *markers)
{
	while (markers->count > 0)
		(void)close(markers->fds[--markers->count]);
	free(markers->fds);
	pmci_cpu_rings_close(&markers->rings);
	table_free(&markers->seen);
	*markers = (struct pmci_markers) { 0 };
}
