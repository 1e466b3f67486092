#include "analysis/input/perf/queue.h"

#include "base/array.h"

static bool
precedes(const struct waiting *a, const struct waiting *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns :
					  a->serial < b->serial;
}

/* Fills the hole at `at', moving it up to where the record belongs. */
static void
settle(struct queue *q, size_t at, const struct waiting *record)
{
	for (; at > 0 && precedes(record, &q->heap[(at - 1) / 2]);
	     at = (at - 1) / 2)
		q->heap[at] = q->heap[(at - 1) / 2];
	q->heap[at] = *record;
}

bool
queue_push(struct queue *q, struct waiting record)
{
	if (!ARRAY_RESERVE(q->heap, q->capacity, q->count + 1))
		return false;
	record.serial = q->serial++;
	if (record.block != NULL)
		record.block->holds++;
	settle(q, q->count++, &record);
	return true;
}

bool
queue_pop(struct queue *q, uint64_t by_ns, struct waiting *record)
{
	struct waiting last;
	size_t at = 0;

	if (q->count == 0 || q->heap[0].time_ns > by_ns)
		return false;
	*record = q->heap[0];
	last = q->heap[--q->count];
	/* The last belongs near the bottom, so take the hole there first. */
	for (size_t child; (child = 2 * at + 1) < q->count; at = child) {
		child += child + 1 < q->count &&
		    precedes(&q->heap[child + 1], &q->heap[child]);
		q->heap[at] = q->heap[child];
	}
	settle(q, at, &last);
	return true;
}

void
queue_free(struct queue *q)
{
	for (size_t i = 0; i < q->count; i++)
		block_release(q->heap[i].block);
	free(q->heap);
}
