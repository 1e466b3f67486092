#include "analysis/input/perf/reorder.h"

#include "base/array.h"
#include "base/heap.h"

struct queue_link {
	struct queued_record record;
	uint32_t next; /* in its run, or among the spares */
};

struct queue_run {
	uint64_t time_ns, serial;
	uint32_t first;
};

static bool
precedes(const struct queue_run *a, const struct queue_run *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns :
					  a->serial < b->serial;
}

HEAP_DEFINE(runs, struct queue_run, precedes)

bool
reorder_push(struct reorder_queue *q, const struct queued_record *record)
{
	uint32_t link = q->spare;

	if (!ARRAY_RESERVE(q->links, q->link_capacity, q->nlinks + 2) ||
	    !ARRAY_RESERVE(q->runs, q->run_capacity, q->nruns + 1))
		return false;
	if (link != 0)
		q->spare = q->links[link].next;
	else
		link = (uint32_t)++q->nlinks;
	q->links[link] = (struct queue_link) { *record, 0 };
	if (q->newest != 0 &&
	    q->links[q->newest].record.time_ns <= record->time_ns)
		q->links[q->newest].next = link;
	else
		runs_push(q->runs, q->nruns++,
		    (struct queue_run) { record->time_ns, q->serial++, link });
	q->newest = link;
	q->count++;
	if (record->block != NULL)
		record->block->references++;
	return true;
}

bool
reorder_pop(
    struct reorder_queue *q, uint64_t by_ns, struct queued_record *record)
{
	struct queue_run run;
	uint32_t link, next;

	if (q->count == 0 || q->runs[0].time_ns > by_ns)
		return false;
	link = q->runs[0].first;
	next = q->links[link].next;
	*record = q->links[link].record;
	q->links[link].next = q->spare;
	q->spare = link;
	if (q->newest == link)
		q->newest = 0;
	q->count--;
	run = next == 0 ? q->runs[--q->nruns] :
			  (struct queue_run) { q->links[next].record.time_ns,
				  q->runs[0].serial, next };
	runs_replace_first(q->runs, q->nruns, run);
	return true;
}

void
reorder_free(struct reorder_queue *q)
{
	struct queued_record record;

	while (reorder_pop(q, UINT64_MAX, &record))
		block_release(record.block);
	free(q->links);
	free(q->runs);
}
