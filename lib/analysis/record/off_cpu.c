#include "analysis/record/off_cpu.h"

#include <stdio.h>
#include <stdlib.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/record/switch_overlap.h"
#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/record.h"
#include "base/table.h"

struct off_cpu_interval {
	int32_t pid, tid, cpu;
	uint64_t since;
	/* A stack was taken, and its SWITCH is yet to come. */
	bool leaving;
	/* It may be on a CPU, so this is a wait only if it is switched in. */
	bool maybe_running;
	struct pmc_record_sample sample;
	uint64_t *copy; /* what the sample points to */
};

struct off_cpu {
	uint32_t event;
	pmc_record_fn *next;
	void *arg;
	struct off_cpu_interval *intervals;
	size_t count, capacity;
	struct table by_tid;
	struct switch_overlap overlap;
	uint64_t began_ns; /* earlier time is no part of the recording */
};

struct off_cpu *
off_cpu_create(uint32_t event, pmc_record_fn *next, void *arg)
{
	struct off_cpu *const w = malloc(sizeof(*w));

	if (w == NULL)
		(void)failure_no_memory();
	else
		*w = (struct off_cpu) {
			.event = event, .next = next, .arg = arg
		};
	return w;
}

static struct off_cpu_interval *
find(const struct off_cpu *w, int32_t tid)
{
	const uint32_t index = table_get(&w->by_tid, (uint32_t)tid);

	return index != TABLE_NONE ? &w->intervals[index] : NULL;
}

static void
forget(struct off_cpu *w, struct off_cpu_interval *interval)
{
	const struct off_cpu_interval *const last = &w->intervals[--w->count];

	table_remove(&w->by_tid, (uint32_t)interval->tid);
	free(interval->copy);
	if (interval == last)
		return;
	*interval = *last;
	/* The key is there, so this allocates nothing. */
	(void)table_set(&w->by_tid, (uint32_t)interval->tid,
	    (uint32_t)(interval - w->intervals));
}

/* A wait that is still open here lost its end, so its length is unknown. */
static struct off_cpu_interval *
begin(struct off_cpu *w, const struct pmc_record *record)
{
	struct off_cpu_interval *interval = find(w, record->tid);

	if (interval != NULL)
		forget(w, interval);
	if (!ARRAY_RESERVE(w->intervals, w->capacity, w->count + 1) ||
	    !table_add(&w->by_tid, (uint32_t)record->tid, (uint32_t)w->count))
		return NULL;
	interval = &w->intervals[w->count++];
	*interval = (struct off_cpu_interval) { .pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu,
		.since = record->time_ns };
	return interval;
}

/* The stack is unwound when the wait ends, for the log that then takes it. */
static int
keep_stack(struct off_cpu *w, const struct pmc_record *record)
{
	const struct pmc_record_sample *const from = &record->u.sample;
	const size_t nregs = from->regs != NULL ?
	    (size_t)__builtin_popcountll(from->regs_mask) :
	    0;
	const size_t words = from->depth + nregs;
	struct off_cpu_interval *const interval = begin(w, record);
	uint64_t *const copy = interval != NULL ?
	    malloc((words + 1) * sizeof(*copy) + from->stack_size) :
	    NULL;

	if (copy == NULL)
		return failure_no_memory();
	interval->copy = copy;
	interval->leaving = true;
	interval->sample = *from;
	interval->sample.nvalues = 0;
	interval->sample.values = NULL;
	interval->sample.chain =
	    memcpy(copy, from->chain, from->depth * sizeof(*copy));
	if (nregs > 0)
		interval->sample.regs = memcpy(
		    copy + from->depth, from->regs, nregs * sizeof(*copy));
	if (from->stack_size > 0)
		interval->sample.stack =
		    memcpy(copy + words, from->stack, from->stack_size);
	return 0;
}

/* Delivers, at `time_ns', a wait that lasted until `until_ns'. */
static int
end(struct off_cpu *w, struct off_cpu_interval *interval, uint64_t until_ns,
    uint64_t time_ns)
{
	const uint64_t since = max_u64(interval->since, w->began_ns);
	struct pmc_record record = record_blank(PMC_RECORD_SAMPLE, time_ns);
	int rc = 0;

	record.pid = interval->pid;
	record.tid = interval->tid;
	record.cpu = interval->cpu;
	record.event = w->event;
	record.u.sample = interval->sample;
	if (until_ns > since) {
		const uint64_t length = until_ns - since;

		record.u.sample.weight =
		    length - min_u64(w->overlap.ns, length - 1);
		rc = w->next(w->arg, &record);
	}
	forget(w, interval);
	return rc;
}

static int
take_switch(struct off_cpu *w, const struct pmc_record *record)
{
	struct off_cpu_interval *const interval = find(w, record->tid);

	if ((record->u.switched.flags & PMC_SWITCH_OUT) == 0)
		return interval != NULL ?
		    end(w, interval, record->time_ns, record->time_ns) :
		    0;
	if (interval != NULL && interval->leaving) {
		interval->leaving = false;
		interval->since = record->time_ns;
		return 0;
	}
	return begin(w, record) != NULL ? 0 : failure_no_memory();
}

static int
declare(const struct off_cpu *w, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_EVENT, time_ns);

	record.event = w->event;
	record.u.event = (struct pmc_record_event) {
		.name = "off-cpu", .unit = "ns", .flags = PMC_DECLARED_OFF_CPU
	};
	return w->next(w->arg, &record);
}

int
off_cpu_add(void *stage, const struct pmc_record *record)
{
	struct off_cpu *const w = stage;
	const bool ours =
	    record->event >= w->event && record->event != PMC_RECORD_NO_EVENT;
	/* An idle CPU waits for nothing, and a dead thread has no id. */
	const bool thread = record->tid > 0;
	struct off_cpu_interval *interval;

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
		if ((interval = find(w, record->tid)) != NULL)
			forget(w, interval);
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
off_cpu_add_existing(struct off_cpu *w, const struct pmc_record *name)
{
	struct off_cpu_interval *interval;
	char state;

	if (name->tid <= 0 || find(w, name->tid) != NULL)
		return 0;
	state = thread_state(name->pid, name->tid);
	if ((interval = begin(w, name)) == NULL)
		return failure_no_memory();
	interval->maybe_running = state == '\0' || strchr("RZX", state) != NULL;
	return 0;
}

void
off_cpu_begin(struct off_cpu *w, uint64_t time_ns)
{
	w->began_ns = time_ns;
}

void
off_cpu_set_clock(struct off_cpu *w, uint64_t time_ns, uint64_t clock_ns)
{
	switch_overlap_set_clock(&w->overlap, time_ns, clock_ns);
}

int
off_cpu_end(struct off_cpu *w, uint64_t length_ns, uint64_t time_ns)
{
	switch_overlap_pause(&w->overlap);
	while (w->count > 0) {
		struct off_cpu_interval *const interval =
		    &w->intervals[w->count - 1];

		if (interval->maybe_running)
			forget(w, interval);
		else if (end(w, interval, w->began_ns + length_ns, time_ns) < 0)
			return -1;
	}
	return 0;
}

void
off_cpu_free(struct off_cpu *w)
{
	if (w == NULL)
		return;
	for (size_t i = 0; i < w->count; i++)
		free(w->intervals[i].copy);
	free(w->intervals);
	table_free(&w->by_tid);
	free(w);
}
