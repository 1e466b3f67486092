#include "analysis/record/scheduling.h"

#include "analysis/tracepoint/sched_events.h"
#include "analysis/util/failure.h"
#include "base/procfs.h"
#include "base/record.h"
#include "base/table.h"

/* Past this many, wakers from outside the recording are named afresh. */
enum { NAMED_WAKERS_MAX = 4096 };

struct scheduling {
	uint32_t first, other_wakeups;
	pmc_record_fn *next;
	void *arg;
	struct sched_events *events;
	struct table named_wakers;
};

struct scheduling *
scheduling_create(
    uint32_t first, uint32_t other_wakeups, pmc_record_fn *next, void *arg)
{
	struct scheduling *const s = malloc(sizeof(*s));

	if (s != NULL) {
		*s = (struct scheduling) { first, other_wakeups, next, arg,
			sched_events_create(), { 0 } };
		if (s->events != NULL)
			return s;
	}
	free(s);
	(void)failure_no_memory();
	return NULL;
}

static int
note_named(struct scheduling *s, int32_t tid)
{
	if (table_get(&s->named_wakers, (uint32_t)tid) != TABLE_NONE)
		return 0;
	if (s->named_wakers.count == NAMED_WAKERS_MAX)
		table_free(&s->named_wakers);
	return table_add(&s->named_wakers, (uint32_t)tid, 0) ?
	    0 :
	    failure_no_memory();
}

static int
name_outside_waker(struct scheduling *s, const struct pmc_record *wakeup)
{
	struct pmc_record name = record_blank(PMC_RECORD_NAME, wakeup->time_ns);
	struct pmci_proc_stat stat;

	if (wakeup->tid <= 0 ||
	    table_get(&s->named_wakers, (uint32_t)wakeup->tid) != TABLE_NONE)
		return 0;
	if (note_named(s, wakeup->tid) < 0)
		return -1;
	if (!pmci_proc_stat(wakeup->pid, wakeup->tid, &stat))
		return 0;
	name.pid = wakeup->pid;
	name.tid = wakeup->tid;
	name.u.task.name = stat.comm;
	name.u.task.flags = PMC_TASK_OUTSIDE;
	return s->next(s->arg, &name);
}

/* The log has no maps by which to name the user frames of an outside waker. */
static int
pass_wakeup(struct scheduling *s, struct pmc_record *wakeup, uint32_t event)
{
	if ((wakeup->u.sample.flags & PMC_SAMPLE_INTERRUPT) != 0) {
		/* Whoever it interrupted may be no part of the recording. */
		wakeup->pid = wakeup->tid = -1;
	} else if (!sched_events_knows(s->events, wakeup->tid)) {
		sample_drop_user_stack(&wakeup->u.sample);
		if (name_outside_waker(s, wakeup) < 0)
			return -1;
	} else if (event == s->other_wakeups) {
		return 0;
	}
	return s->next(s->arg, wakeup);
}

int
scheduling_add(void *stage, const struct pmc_record *record)
{
	struct scheduling *const s = stage;
	const bool added =
	    record->event >= s->first && record->event != PMC_RECORD_NO_EVENT;
	struct sched_result result;

	/* The user's own events are samples like any others, whatever they are.
	 */
	if (!added &&
	    (record->type == PMC_RECORD_SAMPLE ||
		record->type == PMC_RECORD_EVENT))
		return s->next(s->arg, record);
	if (sched_events_apply(s->events, record, &result) < 0)
		return -1;
	/* A thread wakes its parent or its joiner after its EXIT. */
	if (record->type == PMC_RECORD_EXIT && note_named(s, record->tid) < 0)
		return -1;
	if (record->type == PMC_RECORD_SWITCH)
		return result.count > 0 ? s->next(s->arg, result.records) : 0;
	if (record->type != PMC_RECORD_SAMPLE ||
	    (result.leaving && record->u.sample.raw_size == 0))
		return s->next(s->arg, record);
	return result.count > 0 && result.records->type == PMC_RECORD_WAKEUP ?
	    pass_wakeup(s, result.records, record->event) :
	    0;
}

int
scheduling_add_existing(struct scheduling *s, const struct pmc_record *name)
{
	struct pmc_record earlier =
	    record_blank(PMC_RECORD_SWITCH, name->time_ns);
	struct pmci_proc_stat stat;

	if (name->tid <= 0 || !pmci_proc_stat(name->pid, name->tid, &stat) ||
	    strchr("ZX", stat.state) != NULL)
		return 0;
	earlier.pid = name->pid;
	earlier.tid = name->tid;
	earlier.u.switched.flags = PMC_SWITCH_OUT | PMC_SWITCH_EARLIER |
	    (stat.state == 'R' ? PMC_SWITCH_PREEMPTED : 0);
	return s->next(s->arg, &earlier);
}

void
scheduling_free(struct scheduling *s)
{
	if (s == NULL)
		return;
	sched_events_free(s->events);
	table_free(&s->named_wakers);
	free(s);
}
