#include "pmc/target/inherit_markers.h"

#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/kernel/perf_open.h"

enum { RING_BYTES = 256 * 1024 };

/* A header and two ids. The later mark's records have the CPU as well. */
enum { BEFORE_SIZE = 16 };

int
pmci_marks_put(
    struct pmci_marks *marks, pid_t tid, bool descendants, enum pmci_mark mark)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1 };

	if (marks->band.count == 0 &&
	    pmci_sideband_open(&marks->band, RING_BYTES) < 0)
		return -1;
	if (!ARRAY_RESERVE(marks->fds, marks->capacity,
		marks->count + marks->band.count + 1))
		return pmci_no_memory();
	/*
	 * A thread may swap events with an heir that has all the same ones,
	 * and then no member can join its groups. This one is not inherited.
	 */
	if (mark == PMCI_MARK_BEFORE) {
		marks->fds[marks->count] =
		    pmci_perf_open("a new thread", &attr, tid, -1, -1, 0);
		if (marks->fds[marks->count] < 0)
			return -1;
		marks->count++;
	}
	attr.inherit = attr.context_switch = attr.sample_id_all = 1;
	attr.inherit_thread = !descendants;
	attr.sample_type =
	    PERF_SAMPLE_TID | (mark == PMCI_MARK_AFTER ? PERF_SAMPLE_CPU : 0);
	if (pmci_sideband_feed(
		&marks->band, &attr, tid, marks->fds + marks->count) < 0)
		return -1;
	marks->count += marks->band.count;
	return 0;
}

static enum pmci_mark
latest(const struct pmci_marks *marks, uint64_t tid)
{
	const uint32_t mark = table_get(&marks->seen, tid);

	return mark == TABLE_NONE ? PMCI_MARK_NONE : (enum pmci_mark)mark;
}

static int
note_switch(void *arg, const struct perf_event_header *record)
{
	struct pmci_marks *marks = arg;
	const enum pmci_mark mark =
	    record->size > BEFORE_SIZE ? PMCI_MARK_AFTER : PMCI_MARK_BEFORE;
	uint32_t ids[2];

	if (record->type != PERF_RECORD_SWITCH)
		return 0;
	memcpy(ids, record + 1, sizeof(ids));
	if (mark > latest(marks, ids[1]) &&
	    !table_set(&marks->seen, ids[1], mark))
		marks->lost = true;
	return 0;
}

void
pmci_marks_drain(struct pmci_marks *marks)
{
	if (!pmci_sideband_drain(&marks->band, note_switch, marks))
		marks->lost = true;
}

enum pmci_mark
pmci_marks_seen(struct pmci_marks *marks, pid_t tid)
{
	pmci_marks_drain(marks);
	return latest(marks, (uint64_t)tid);
}

void
pmci_marks_clear(struct pmci_marks *marks)
{
	while (marks->count > 0)
		(void)close(marks->fds[--marks->count]);
	free(marks->fds);
	pmci_sideband_close(&marks->band);
	table_free(&marks->seen);
	*marks = (struct pmci_marks) { 0 };
}
