/*
 * A thread that inherited an event reports its count as it exits, just after
 * its EXIT record. One that was there at the attach reports nothing: its count
 * is its event fd's less that of the threads that inherited from it, which is
 * known once they have all exited.
 */
#include "pmc/sample/count_records.h"

#include <errno.h>
#include <poll.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/kernel/tasks.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/read.h"

/* What a process's exited threads counted, or a thread at its last switch. */
struct task_count {
	pid_t task;
	uint64_t key; /* the event's index, or the event fd's id */
	uint64_t value;
};

struct task_counts {
	struct task_count *items;
	size_t count, capacity;
	struct table by_task;
};

struct exiting_process {
	pid_t pid;
	bool gone; /* every count of its own is in a ring */
	bool told; /* that its total is held up */
};

struct pmci_counts {
	struct task_counts exits, switches;
	struct exiting_process *exiting;
	size_t nexiting, capacity;
	bool overrun;
};

static struct task_count *
find_count(const struct task_counts *t, pid_t task, const uint64_t *key)
{
	size_t step = 0;
	uint32_t i;

	while (
	    (i = table_next(&t->by_task, (uint32_t)task, &step)) != TABLE_NONE)
		if (t->items[i].task == task &&
		    (key == NULL || t->items[i].key == *key))
			return &t->items[i];
	return NULL;
}

static struct task_count *
find_or_add_count(struct task_counts *t, pid_t task, uint64_t key)
{
	struct task_count *const known = find_count(t, task, &key);

	if (known != NULL)
		return known;
	if (!ARRAY_RESERVE(t->items, t->capacity, t->count + 1) ||
	    !table_add(&t->by_task, (uint32_t)task, (uint32_t)t->count))
		return NULL;
	t->items[t->count] = (struct task_count) { task, key, 0 };
	return &t->items[t->count++];
}

/* Drops a task's counts, and packs the rest once most are dropped. */
static void
drop_counts(struct task_counts *t, pid_t task)
{
	struct task_count *found;
	size_t kept = 0;

	while ((found = find_count(t, task, NULL)) != NULL) {
		found->task = 0;
		/* This removes the first under the key, which is that one. */
		table_remove(&t->by_task, (uint32_t)task);
	}
	if (t->count < 2 * t->by_task.count + 64)
		return;
	/* The table only shrinks, so nothing is allocated. */
	for (size_t i = 0; i < t->count; i++)
		if (t->items[i].task != 0)
			table_remove(&t->by_task, (uint32_t)t->items[i].task);
	for (size_t i = 0; i < t->count; i++) {
		if (t->items[i].task == 0)
			continue;
		t->items[kept] = t->items[i];
		(void)table_add(
		    &t->by_task, (uint32_t)t->items[i].task, (uint32_t)kept++);
	}
	t->count = kept;
}

static void
clear_counts(struct task_counts *t)
{
	free(t->items);
	table_free(&t->by_task);
	*t = (struct task_counts) { 0 };
}

int
pmci_counts_prepare(struct pmc_sampler *s)
{
	for (size_t i = 0; s->counts == NULL && i < s->ngroups; i++)
		if ((s->groups[i].flags & PMCI_COUNTS_FLAGS) != 0 &&
		    (s->counts = calloc(1, sizeof(*s->counts))) == NULL)
			return pmci_no_memory();
	return 0;
}

void
pmci_counts_reset(struct pmc_sampler *s)
{
	if (s->counts == NULL)
		return;
	clear_counts(&s->counts->exits);
	clear_counts(&s->counts->switches);
}

void
pmci_counts_free(struct pmc_sampler *s)
{
	pmci_counts_reset(s);
	if (s->counts != NULL)
		free(s->counts->exiting);
	free(s->counts);
}

int
pmci_counts_take_switch(
    struct pmc_sampler *s, const struct pmci_ring_record *in, size_t n)
{
	const struct pmci_sampler_group *const kg = in->event_fd->kernel_group;
	const size_t first = s->groups[kg->attachment->group].first;

	for (size_t i = 0; n > 0 && in->tid > 0 && i < kg->nfds; i++) {
		const struct pmci_sampler_event *const e = kg->fds[i].event;
		struct pmc_record record =
		    pmci_record_from(in, PMC_RECORD_COUNT);
		struct task_count *last;
		uint64_t now;

		if ((e->flags & PMC_EVENT_SWITCH_COUNTS) == 0 ||
		    (i > 0 && kg->fds[i - 1].event == e))
			continue;
		last = find_or_add_count(
		    &s->counts->switches, in->tid, kg->fds[i].id);
		if (last == NULL)
			return pmci_deliver_no_memory(s);
		now = pmci_in_units(e, s->values[e->index - first]);
		record.event = e->index;
		record.u.count.value = now - min_u64(now, last->value);
		last->value = now;
		if (pmci_deliver(s, &record) < 0)
			return -1;
	}
	return 0;
}

static int
add_to_process(struct pmc_sampler *s, pid_t pid,
    const struct pmci_sampler_event *e, uint64_t value)
{
	struct task_count *const sum =
	    find_or_add_count(&s->counts->exits, pid, e->index);

	if (sum == NULL)
		return pmci_deliver_no_memory(s);
	sum->value += value;
	return 0;
}

static struct exiting_process *
find_exiting(const struct pmci_counts *c, pid_t pid)
{
	for (size_t i = c->nexiting; i-- > 0;)
		if (c->exiting[i].pid == pid)
			return &c->exiting[i];
	return NULL;
}

static int
add_exiting(struct pmc_sampler *s, pid_t pid)
{
	struct pmci_counts *const c = s->counts;

	if (find_exiting(c, pid) != NULL)
		return 0;
	if (!ARRAY_RESERVE(c->exiting, c->capacity, c->nexiting + 1))
		return pmci_deliver_no_memory(s);
	c->exiting[c->nexiting++] = (struct exiting_process) { .pid = pid };
	return 0;
}

int
pmci_counts_take_exit(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	const struct perf_read *const read = &in->decoded.u.read;
	const pid_t pid = in->decoded.pid;
	const uint64_t value =
	    read->nr > 0 ? perf_read_value(read, 0).value : 0;

	in->event_fd->inherited += value;
	if (in->time_ns < s->reset_at || pid <= 0)
		return 0;
	/* No side-band event saw it exit if the sampler was stopped then. */
	if (pmci_process_find(&s->processes, pid) == NULL &&
	    add_exiting(s, pid) < 0)
		return -1;
	return add_to_process(s, pid, in->event_fd->event, value);
}

int
pmci_counts_take_occurrence(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	return in->pid > 0 ? add_to_process(s, in->pid, in->event_fd->event,
				 in->decoded.u.sample.period) :
			     0;
}

static bool
carries_counts(
    const struct pmc_sampler *s, const struct pmci_sampler_ring *ring)
{
	for (size_t i = 0; ring->kind == PMCI_RING_CPU && i < s->nevents; i++)
		if (s->events[i]->exits == PMCI_EXITS_SAMPLED)
			return true;
	return ring->kind == PMCI_RING_EXITS;
}

void
pmci_counts_overrun(struct pmc_sampler *s, const struct pmci_sampler_ring *ring)
{
	if (s->counts == NULL || !carries_counts(s, ring))
		return;
	if (!s->counts->overrun)
		pmci_notice(s,
		    "counts came faster than they were taken: no more totals are given at exits");
	s->counts->overrun = true;
}

int
pmci_counts_exit(struct pmc_sampler *s, const struct pmc_record *exit)
{
	if (s->counts == NULL)
		return 0;
	drop_counts(&s->counts->switches, exit->tid);
	return (exit->u.task.flags & PMC_TASK_PROCESS) != 0 ?
	    add_exiting(s, exit->pid) :
	    0;
}

/* The kernel hangs up once neither the thread nor any that inherited from it
 * has the event. */
static bool
is_final(const struct pmci_event_fd *event_fd)
{
	struct pollfd hang_up = { .fd = event_fd->fd };

	return poll(&hang_up, 1, 0) == 1 &&
	    pmci_ring_refresh(&event_fd->ring->buffer) == 0;
}

/* Adds the counts of a process's first threads. 0 if some must wait. */
static int
add_own_counts(struct pmc_sampler *s, pid_t pid)
{
	bool whole = true;

	for (size_t i = 0; i < s->nfds; i++) {
		struct pmci_event_fd *const event_fd = s->fds[i];
		uint64_t all;

		if (event_fd->kernel_group->pid != pid ||
		    event_fd->own_count_taken || event_fd->ring == NULL ||
		    event_fd->ring->kind != PMCI_RING_EXITS)
			continue;
		if (!is_final(event_fd)) {
			whole = false;
			continue;
		}
		event_fd->own_count_taken = true;
		all = pmci_event_fd_read(s, event_fd).value;
		if (add_to_process(s, pid, event_fd->event,
			all - min_u64(all, event_fd->inherited)) < 0)
			return -1;
	}
	return whole;
}

static int
deliver_totals(struct pmc_sampler *s, pid_t pid)
{
	struct pmci_counts *const c = s->counts;
	int rc = 0;

	for (uint64_t i = 0; rc == 0 && !c->overrun && i < s->nevents; i++) {
		const struct task_count *const sum =
		    find_count(&c->exits, pid, &i);
		struct pmc_record record = record_blank(PMC_RECORD_COUNT, 0);

		if (sum == NULL)
			continue;
		record.pid = record.tid = pid;
		record.event = (uint32_t)i;
		record.u.count.value = pmci_in_units(s->events[i], sum->value);
		record.u.count.at_exit = 1;
		rc = pmci_deliver(s, &record);
	}
	drop_counts(&c->exits, pid);
	return rc;
}

/* Returns 1 if the process is done with. */
static int
deliver_if_complete(struct pmc_sampler *s, struct exiting_process *exiting)
{
	const int whole = add_own_counts(s, exiting->pid);

	if (whole > 0)
		return deliver_totals(s, exiting->pid) < 0 ? -1 : 1;
	if (whole == 0 && !s->running && !exiting->told) {
		exiting->told = true;
		pmci_notice(s,
		    "process %d has no total at its exit: that is known only once its descendants have exited too",
		    exiting->pid);
	}
	return whole;
}

int
pmci_counts_pid_reused(struct pmc_sampler *s, pid_t pid)
{
	struct exiting_process *const exiting =
	    s->counts != NULL ? find_exiting(s->counts, pid) : NULL;

	if (exiting == NULL)
		return 0;
	if (deliver_if_complete(s, exiting) < 0)
		return -1;
	drop_counts(&s->counts->exits, pid);
	for (size_t i = 0; i < s->nfds; i++)
		s->fds[i]->own_count_taken |=
		    s->fds[i]->kernel_group->pid == pid;
	*exiting = s->counts->exiting[--s->counts->nexiting];
	return 0;
}

void
pmci_counts_check_exited(struct pmc_sampler *s)
{
	for (size_t i = 0; s->counts != NULL && i < s->counts->nexiting; i++) {
		struct exiting_process *const exiting = &s->counts->exiting[i];
		struct pmci_task_state state;

		exiting->gone = exiting->gone ||
		    (pmci_task_state(exiting->pid, &state) ?
			    state.state == 'Z' && state.threads == 1 :
			    pmci_task_is_gone(errno));
	}
}

int
pmci_counts_deliver(struct pmc_sampler *s)
{
	struct pmci_counts *const c = s->counts;
	size_t kept = 0;
	int rc = 0;

	if (c == NULL)
		return 0;
	for (size_t i = 0; i < c->nexiting; i++) {
		const int done = rc == 0 && c->exiting[i].gone ?
		    deliver_if_complete(s, &c->exiting[i]) :
		    0;

		if (done < 0)
			rc = -1;
		else if (done == 0)
			c->exiting[kept++] = c->exiting[i];
	}
	c->nexiting = kept;
	return rc;
}
