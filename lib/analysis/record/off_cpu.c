#include "analysis/record/off_cpu.h"

#include <stdio.h>
#include <stdlib.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/record/switch_overlap.h"
#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/record.h"
#include "base/table.h"

struct wait {
	int32_t pid, tid, cpu;
	uint64_t since;
	/* A stack was taken, and its SWITCH is yet to come. */
	bool leaving;
	/* It may be on a CPU, so this is a wait only if it is switched in. */
	bool doubtful;
	struct pmc_record_sample sample;
	uint64_t *copy; /* what the sample points to */
};

struct waits {
	uint32_t event;
	pmc_record_fn *next;
	void *arg;
	struct wait *waits;
	size_t count, capacity;
	struct table by_tid;
	struct switch_overlap overlap;
	uint64_t began_ns; /* earlier time is no part of the recording */
};

struct waits *
waits_create(uint32_t event, pmc_record_fn *next, void *arg)
{
	struct waits *const w = malloc(sizeof(*w));

	if (w == NULL)
		(void)failure_no_memory();
	else
		*w =
		    (struct waits) { .event = event, .next = next, .arg = arg };
	return w;
}

static struct wait *
find(const struct waits *w, int32_t tid)
{
	const uint32_t index = table_get(&w->by_tid, (uint32_t)tid);

	return index != TABLE_NONE ? &w->waits[index] : NULL;
}

static void
forget(struct waits *w, struct wait *wait)
{
	const struct wait *const last = &w->waits[--w->count];

	table_remove(&w->by_tid, (uint32_t)wait->tid);
	free(wait->copy);
	if (wait == last)
		return;
	*wait = *last;
	/* The key is there, so this allocates nothing. */
	(void)table_set(
	    &w->by_tid, (uint32_t)wait->tid, (uint32_t)(wait - w->waits));
}

/* A wait that is still open here lost its end, so its length is unknown. */
static struct wait *
begin(struct waits *w, const struct pmc_record *record)
{
	struct wait *wait = find(w, record->tid);

	if (wait != NULL)
		forget(w, wait);
	if (!ARRAY_RESERVE(w->waits, w->capacity, w->count + 1) ||
	    !table_add(&w->by_tid, (uint32_t)record->tid, (uint32_t)w->count))
		return NULL;
	wait = &w->waits[w->count++];
	*wait = (struct wait) { .pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu,
		.since = record->time_ns };
	return wait;
}

/* The stack is unwound when the wait ends, for the log that then takes it. */
static int
keep_stack(struct waits *w, const struct pmc_record *record)
{
	const struct pmc_record_sample *const from = &record->u.sample;
	const size_t nregs = from->regs != NULL ?
	    (size_t)__builtin_popcountll(from->regs_mask) :
	    0;
	const size_t words = from->depth + nregs;
	struct wait *const wait = begin(w, record);
	uint64_t *const copy = wait != NULL ?
	    malloc((words + 1) * sizeof(*copy) + from->stack_size) :
	    NULL;

	if (copy == NULL)
		return failure_no_memory();
	wait->copy = copy;
	wait->leaving = true;
	wait->sample = *from;
	wait->sample.nvalues = 0;
	wait->sample.values = NULL;
	wait->sample.chain =
	    memcpy(copy, from->chain, from->depth * sizeof(*copy));
	if (nregs > 0)
		wait->sample.regs = memcpy(
		    copy + from->depth, from->regs, nregs * sizeof(*copy));
	if (from->stack_size > 0)
		wait->sample.stack =
		    memcpy(copy + words, from->stack, from->stack_size);
	return 0;
}

/* Delivers, at `time_ns', a wait that lasted until `until_ns'. */
static int
end(struct waits *w, struct wait *wait, uint64_t until_ns, uint64_t time_ns)
{
	const uint64_t since = max_u64(wait->since, w->began_ns);
	struct pmc_record record = record_blank(PMC_RECORD_SAMPLE, time_ns);
	int rc = 0;

	record.pid = wait->pid;
	record.tid = wait->tid;
	record.cpu = wait->cpu;
	record.event = w->event;
	record.u.sample = wait->sample;
	if (until_ns > since) {
		const uint64_t length = until_ns - since;

		record.u.sample.weight =
		    length - min_u64(w->overlap.ns, length - 1);
		rc = w->next(w->arg, &record);
	}
	forget(w, wait);
	return rc;
}

static int
take_switch(struct waits *w, const struct pmc_record *record)
{
	struct wait *const wait = find(w, record->tid);

	if ((record->u.switched.flags & PMC_SWITCH_OUT) == 0)
		return wait != NULL ?
		    end(w, wait, record->time_ns, record->time_ns) :
		    0;
	if (wait != NULL && wait->leaving) {
		wait->leaving = false;
		wait->since = record->time_ns;
		return 0;
	}
	return begin(w, record) != NULL ? 0 : failure_no_memory();
}

static int
declare(const struct waits *w, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_EVENT, time_ns);

	record.event = w->event;
	record.u.event = (struct pmc_record_event) {
		.name = "off-cpu", .unit = "ns", .flags = PMC_DECLARED_OFF_CPU
	};
	return w->next(w->arg, &record);
}

int
waits_add(void *waits, const struct pmc_record *record)
{
	struct waits *const w = waits;
	const bool ours =
	    record->event >= w->event && record->event != PMC_RECORD_NO_EVENT;
	/* An idle CPU waits for nothing, and a dead thread has no id. */
	const bool thread = record->tid > 0;
	struct wait *wait;

	switch_overlap_add(&w->overlap, record);
	switch (record->type) {
	case PMC_RECORD_START:
		if (w->next(w->arg, record) < 0)
			return -1;
		return declare(w, record->time_ns);
	case PMC_RECORD_SWITCH:
		return thread ? take_switch(w, record) : 0;
	case PMC_RECORD_SAMPLE:
		if (ours)
			return thread ? keep_stack(w, record) : 0;
		break;
	case PMC_RECORD_EXIT:
		if ((wait = find(w, record->tid)) != NULL)
			forget(w, wait);
		break;
	case PMC_RECORD_EVENT:
	case PMC_RECORD_ATTACH:
	case PMC_RECORD_DETACH:
		if (ours)
			return 0;
		break;
	default:
		break;
	}
	return w->next(w->arg, record);
}

/* The letter that ps(1) shows; NUL if the thread is gone. */
static char
thread_state(int32_t pid, int32_t tid)
{
	char path[64], text[256];
	const char *name_end;

	(void)snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, tid);
	if (kernel_file_read(path, text, sizeof(text)) < 0 ||
	    (name_end = strrchr(text, ')')) == NULL || name_end[1] != ' ')
		return '\0';
	return name_end[2];
}

/* If the thread's first switch is outwards, begin() drops this wait. */
int
waits_adopt(struct waits *w, const struct pmc_record *name)
{
	struct wait *wait;
	char state;

	if (name->tid <= 0 || find(w, name->tid) != NULL)
		return 0;
	state = thread_state(name->pid, name->tid);
	if ((wait = begin(w, name)) == NULL)
		return failure_no_memory();
	wait->doubtful = state == '\0' || strchr("RZX", state) != NULL;
	return 0;
}

void
waits_begin(struct waits *w, uint64_t time_ns)
{
	w->began_ns = time_ns;
}

void
waits_set_clock(struct waits *w, uint64_t time_ns, uint64_t clock_ns)
{
	switch_overlap_set_clock(&w->overlap, time_ns, clock_ns);
}

int
waits_end(struct waits *w, uint64_t length_ns, uint64_t time_ns)
{
	switch_overlap_pause(&w->overlap);
	while (w->count > 0) {
		struct wait *const wait = &w->waits[w->count - 1];

		if (wait->doubtful)
			forget(w, wait);
		else if (end(w, wait, w->began_ns + length_ns, time_ns) < 0)
			return -1;
	}
	return 0;
}

void
waits_free(struct waits *w)
{
	if (w == NULL)
		return;
	for (size_t i = 0; i < w->count; i++)
		free(w->waits[i].copy);
	free(w->waits);
	table_free(&w->by_tid);
	free(w);
}
