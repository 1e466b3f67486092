#include "analysis/record/off_cpu.h"

#include <stdlib.h>

#include "analysis/record/switch_overlap.h"
#include "analysis/util/failure.h"
#include "base/procfs.h"
#include "base/record.h"
#include "base/record_copy.h"
#include "base/task_table.h"

struct off_cpu_interval {
	struct task_entry thread;
	int32_t pid, cpu;
	uint64_t since;
	/* A stack was taken, and its SWITCH is yet to come. */
	bool leaving;
	/* It may be on a CPU, so this is a wait only if it is switched in. */
	bool maybe_running;
	struct pmc_record *stack; /* a copy of the sample with it, or NULL */
};

struct off_cpu {
	uint32_t event;
	pmc_record_fn *next;
	void *arg;
	struct task_table intervals; /* those that have not ended */
	/*
	 * Threads that exited since the last TIMES, and before that since the
	 * one before. A CPU's events still report their last switch, which is
	 * no wait.
	 */
	struct table exited[2];
	struct switch_overlap overlap;
	uint64_t began_ns; /* earlier time is no part of the recording */
};

static void
release_interval(void *entry)
{
	free(((struct off_cpu_interval *)entry)->stack);
}

struct off_cpu *
off_cpu_create(uint32_t event, pmc_record_fn *next, void *arg)
{
	struct off_cpu *const s = malloc(sizeof(*s));

	if (s == NULL)
		(void)failure_no_memory();
	else
		*s = (struct off_cpu) { .event = event,
			.next = next,
			.arg = arg,
			.intervals = TASK_TABLE_OF(
			    struct off_cpu_interval, release_interval) };
	return s;
}

/* A wait that is still open here lost its end, so its length is unknown. */
static struct off_cpu_interval *
begin(struct off_cpu *s, const struct pmc_record *record)
{
	struct off_cpu_interval *const interval =
	    pmci_task_add(&s->intervals, record->tid);

	if (interval == NULL)
		return NULL;
	free(interval->stack);
	*interval = (struct off_cpu_interval) { .thread = interval->thread,
		.pid = record->pid,
		.cpu = record->cpu,
		.since = record->time_ns };
	return interval;
}

/* The stack is unwound when the wait ends, for the log that then takes it. */
static int
keep_stack(struct off_cpu *s, const struct pmc_record *record)
{
	struct off_cpu_interval *const interval = begin(s, record);
	struct pmc_record stack = *record;
	size_t bytes = 0;

	stack.u.sample.nvalues = 0;
	stack.u.sample.values = NULL;
	if (interval == NULL ||
	    (interval->stack = pmci_record_copy(&stack, &bytes)) == NULL)
		return failure_no_memory();
	interval->leaving = true;
	return 0;
}

/* Delivers, at `time_ns', a wait that lasted until `until_ns'. */
static int
end(struct off_cpu *s, struct off_cpu_interval *interval, uint64_t until_ns,
    uint64_t time_ns)
{
	const uint64_t since = max_u64(interval->since, s->began_ns);
	struct pmc_record record = record_blank(PMC_RECORD_SAMPLE, time_ns);
	int rc = 0;

	record.pid = interval->pid;
	record.tid = interval->thread.id;
	record.cpu = interval->cpu;
	record.event = s->event;
	if (interval->stack != NULL)
		record.u.sample = interval->stack->u.sample;
	if (until_ns > since) {
		const uint64_t length = until_ns - since;

		record.u.sample.weight =
		    length - min_u64(s->overlap.ns, length - 1);
		rc = s->next(s->arg, &record);
	}
	pmci_task_remove(&s->intervals, interval->thread.id);
	return rc;
}

static int
take_switch(struct off_cpu *s, const struct pmc_record *record)
{
	struct off_cpu_interval *const interval =
	    task_table_find(&s->intervals, record->tid);

	if ((record->u.switched.flags & PMC_SWITCH_OUT) == 0)
		return interval != NULL ?
		    end(s, interval, record->time_ns, record->time_ns) :
		    0;
	if (interval != NULL && interval->leaving) {
		interval->leaving = false;
		interval->since = record->time_ns;
		return 0;
	}
	return begin(s, record) != NULL ? 0 : failure_no_memory();
}

static int
declare(const struct off_cpu *s, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_EVENT, time_ns);

	record.event = s->event;
	record.u.event = (struct pmc_record_event) {
		.name = "off-cpu", .unit = "ns", .flags = PMC_DECLARED_OFF_CPU
	};
	return s->next(s->arg, &record);
}

/* An idle CPU waits for nothing, and a thread that has been reaped has no id.
 */
static bool
can_wait(const struct off_cpu *s, int32_t tid)
{
	return tid > 0 &&
	    table_get(&s->exited[0], (uint32_t)tid) == TABLE_NONE &&
	    table_get(&s->exited[1], (uint32_t)tid) == TABLE_NONE;
}

static int
follow_exits(struct off_cpu *s, const struct pmc_record *record)
{
	const uint32_t tid = (uint32_t)record->tid;

	if (record->type == PMC_RECORD_EXIT) {
		pmci_task_remove(&s->intervals, record->tid);
		return table_set(&s->exited[0], tid, 0) ? 0 :
							  failure_no_memory();
	}
	if (record->type == PMC_RECORD_TIMES) {
		table_free(&s->exited[1]);
		s->exited[1] = s->exited[0];
		s->exited[0] = (struct table) { 0 };
	} else {
		table_remove(&s->exited[0], tid);
		table_remove(&s->exited[1], tid);
	}
	return 0;
}

int
off_cpu_add(void *stage, const struct pmc_record *record)
{
	struct off_cpu *const s = stage;
	const bool ours =
	    record->event >= s->event && record->event != PMC_RECORD_NO_EVENT;

	switch_overlap_add(&s->overlap, record);
	switch (record->type) {
	case PMC_RECORD_START:
		if (s->next(s->arg, record) < 0)
			return -1;
		return declare(s, record->time_ns);
	case PMC_RECORD_SWITCH:
		if (!can_wait(s, record->tid))
			return 0;
		if ((record->u.switched.flags & PMC_SWITCH_EARLIER) == 0 &&
		    take_switch(s, record) < 0)
			return -1;
		break;
	case PMC_RECORD_SAMPLE:
		if (ours)
			return can_wait(s, record->tid) ?
			    keep_stack(s, record) :
			    0;
		break;
	case PMC_RECORD_FORK:
	case PMC_RECORD_EXEC:
	case PMC_RECORD_EXIT:
	case PMC_RECORD_TIMES:
		if (follow_exits(s, record) < 0)
			return -1;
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
	return s->next(s->arg, record);
}

/* If the thread's first switch is outwards, begin() drops this wait. */
int
off_cpu_add_existing(struct off_cpu *s, const struct pmc_record *name)
{
	struct off_cpu_interval *interval;
	struct pmci_proc_stat stat;

	if (name->tid <= 0 || task_table_find(&s->intervals, name->tid) != NULL)
		return 0;
	if ((interval = begin(s, name)) == NULL)
		return failure_no_memory();
	interval->maybe_running =
	    !pmci_proc_stat(name->pid, name->tid, &stat) ||
	    strchr("RZX", stat.state) != NULL;
	return 0;
}

void
off_cpu_begin(struct off_cpu *s, uint64_t time_ns)
{
	s->began_ns = time_ns;
}

void
off_cpu_set_clock(struct off_cpu *s, uint64_t time_ns, uint64_t clock_ns)
{
	switch_overlap_set_clock(&s->overlap, time_ns, clock_ns);
}

int
off_cpu_end(struct off_cpu *s, uint64_t length_ns, uint64_t time_ns)
{
	switch_overlap_pause(&s->overlap);
	while (s->intervals.count > 0) {
		struct off_cpu_interval *const interval =
		    task_table_at(&s->intervals, s->intervals.count - 1);

		if (interval->maybe_running)
			pmci_task_remove(&s->intervals, interval->thread.id);
		else if (end(s, interval, s->began_ns + length_ns, time_ns) < 0)
			return -1;
	}
	return 0;
}

void
off_cpu_free(struct off_cpu *s)
{
	if (s == NULL)
		return;
	pmci_task_clear(&s->intervals);
	table_free(&s->exited[0]);
	table_free(&s->exited[1]);
	free(s);
}
