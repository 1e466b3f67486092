/*
 * A thread that inherited an event reports its count as it exits, just after
 * its EXIT record. One that was there at the attach reports nothing: its count
 * is its slot's less that of its heirs, which is known once they have all gone.
 */
#include "pmc/sample/count_records.h"

#include <errno.h>
#include <poll.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/kernel/tasks.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/read.h"

/* What a process's exited threads counted, or a thread's slot at its switch. */
struct tally {
	pid_t task;
	uint64_t key; /* the event's index, or the slot's id */
	uint64_t value;
};

struct tallies {
	struct tally *items;
	size_t count, capacity;
	struct table by_task;
};

struct leaver {
	pid_t pid;
	bool gone; /* every count of its own is in a ring */
	bool told; /* that its total is held up */
};

struct pmci_counts {
	struct tallies exits, switches;
	struct leaver *leavers;
	size_t nleavers, capacity;
	bool overrun;
};

static struct tally *
find_tally(const struct tallies *t, pid_t task, const uint64_t *key)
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

static struct tally *
get_tally(struct tallies *t, pid_t task, uint64_t key)
{
	struct tally *const known = find_tally(t, task, &key);

	if (known != NULL)
		return known;
	if (!ARRAY_RESERVE(t->items, t->capacity, t->count + 1) ||
	    !table_add(&t->by_task, (uint32_t)task, (uint32_t)t->count))
		return NULL;
	t->items[t->count] = (struct tally) { task, key, 0 };
	return &t->items[t->count++];
}

/* Drops a task's tallies, and packs the rest once most are dropped. */
static void
drop_tallies(struct tallies *t, pid_t task)
{
	struct tally *tally;
	size_t kept = 0;

	while ((tally = find_tally(t, task, NULL)) != NULL) {
		tally->task = 0;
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
clear_tallies(struct tallies *t)
{
	free(t->items);
	table_free(&t->by_task);
	*t = (struct tallies) { 0 };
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
	clear_tallies(&s->counts->exits);
	clear_tallies(&s->counts->switches);
}

void
pmci_counts_free(struct pmc_sampler *s)
{
	pmci_counts_reset(s);
	if (s->counts != NULL)
		free(s->counts->leavers);
	free(s->counts);
}

int
pmci_counts_take_switch(
    struct pmc_sampler *s, const struct pmci_raw *raw, size_t n)
{
	const struct pmci_binding *const b = raw->slot->binding;
	const size_t first = s->groups[b->attachment->group].first;

	for (size_t i = 0; n > 0 && raw->tid > 0 && i < b->nslots; i++) {
		const struct pmci_sampled *const e = b->slots[i].event;
		struct pmc_record record =
		    pmci_raw_record(raw, PMC_RECORD_COUNT);
		struct tally *last;
		uint64_t now;

		if ((e->flags & PMC_EVENT_SWITCH_COUNTS) == 0 ||
		    (i > 0 && b->slots[i - 1].event == e))
			continue;
		last =
		    get_tally(&s->counts->switches, raw->tid, b->slots[i].id);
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
add_to_process(struct pmc_sampler *s, pid_t pid, const struct pmci_sampled *e,
    uint64_t value)
{
	struct tally *const sum = get_tally(&s->counts->exits, pid, e->index);

	if (sum == NULL)
		return pmci_deliver_no_memory(s);
	sum->value += value;
	return 0;
}

static struct leaver *
find_leaver(const struct pmci_counts *c, pid_t pid)
{
	for (size_t i = c->nleavers; i-- > 0;)
		if (c->leavers[i].pid == pid)
			return &c->leavers[i];
	return NULL;
}

static int
add_leaver(struct pmc_sampler *s, pid_t pid)
{
	struct pmci_counts *const c = s->counts;

	if (find_leaver(c, pid) != NULL)
		return 0;
	if (!ARRAY_RESERVE(c->leavers, c->capacity, c->nleavers + 1))
		return pmci_deliver_no_memory(s);
	c->leavers[c->nleavers++] = (struct leaver) { .pid = pid };
	return 0;
}

int
pmci_counts_take_exit(struct pmc_sampler *s, struct pmci_raw *raw)
{
	const struct perf_read *const read = &raw->decoded.u.read;
	const pid_t pid = raw->decoded.pid;
	const uint64_t value =
	    read->nr > 0 ? perf_read_value(read, 0).value : 0;

	raw->slot->inherited += value;
	if (raw->time_ns < s->reset_at || pid <= 0)
		return 0;
	/* No tracker saw it exit if the sampler was stopped then. */
	if (pmci_process_find(&s->processes, pid) == NULL &&
	    add_leaver(s, pid) < 0)
		return -1;
	return add_to_process(s, pid, raw->slot->event, value);
}

int
pmci_counts_take_occurrence(struct pmc_sampler *s, struct pmci_raw *raw)
{
	return raw->pid > 0 ? add_to_process(s, raw->pid, raw->slot->event,
				  raw->decoded.u.sample.period) :
			      0;
}

static bool
carries_counts(const struct pmc_sampler *s, const struct pmci_stream *stream)
{
	for (size_t i = 0; stream->kind == PMCI_STREAM_CPU && i < s->nevents;
	     i++)
		if (s->events[i]->exits == PMCI_EXITS_SAMPLED)
			return true;
	return stream->kind == PMCI_STREAM_EXITS;
}

void
pmci_counts_overrun(struct pmc_sampler *s, const struct pmci_stream *stream)
{
	if (s->counts == NULL || !carries_counts(s, stream))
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
	drop_tallies(&s->counts->switches, exit->tid);
	return (exit->u.task.flags & PMC_TASK_PROCESS) != 0 ?
	    add_leaver(s, exit->pid) :
	    0;
}

/* The kernel hangs up once neither the thread nor any heir has the event. */
static bool
is_final(const struct pmci_slot *slot)
{
	struct pollfd hang_up = { .fd = slot->fd };

	return poll(&hang_up, 1, 0) == 1 &&
	    pmci_ring_refresh(&slot->stream->ring) == 0;
}

/* Adds the counts of a process's first threads. 0 if some must wait. */
static int
add_own_counts(struct pmc_sampler *s, pid_t pid)
{
	bool whole = true;

	for (size_t i = 0; i < s->nslots; i++) {
		struct pmci_slot *const slot = s->slots[i];
		uint64_t all;

		if (slot->binding->pid != pid || slot->tallied ||
		    slot->stream == NULL ||
		    slot->stream->kind != PMCI_STREAM_EXITS)
			continue;
		if (!is_final(slot)) {
			whole = false;
			continue;
		}
		slot->tallied = true;
		all = pmci_slot_read(s, slot).value;
		if (add_to_process(s, pid, slot->event,
			all - min_u64(all, slot->inherited)) < 0)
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
		const struct tally *const sum = find_tally(&c->exits, pid, &i);
		struct pmc_record record = record_blank(PMC_RECORD_COUNT, 0);

		if (sum == NULL)
			continue;
		record.pid = record.tid = pid;
		record.event = (uint32_t)i;
		record.u.count.value = pmci_in_units(s->events[i], sum->value);
		record.u.count.at_exit = 1;
		rc = pmci_deliver(s, &record);
	}
	drop_tallies(&c->exits, pid);
	return rc;
}

/* Returns 1 if the process is done with. */
static int
settle(struct pmc_sampler *s, struct leaver *leaver)
{
	const int whole = add_own_counts(s, leaver->pid);

	if (whole > 0)
		return deliver_totals(s, leaver->pid) < 0 ? -1 : 1;
	if (whole == 0 && !s->running && !leaver->told) {
		leaver->told = true;
		pmci_notice(s,
		    "process %d has no total at its exit: that is known only once its descendants have exited too",
		    leaver->pid);
	}
	return whole;
}

int
pmci_counts_reuse(struct pmc_sampler *s, pid_t pid)
{
	struct leaver *const leaver =
	    s->counts != NULL ? find_leaver(s->counts, pid) : NULL;

	if (leaver == NULL)
		return 0;
	if (settle(s, leaver) < 0)
		return -1;
	drop_tallies(&s->counts->exits, pid);
	for (size_t i = 0; i < s->nslots; i++)
		s->slots[i]->tallied |= s->slots[i]->binding->pid == pid;
	*leaver = s->counts->leavers[--s->counts->nleavers];
	return 0;
}

void
pmci_counts_look(struct pmc_sampler *s)
{
	for (size_t i = 0; s->counts != NULL && i < s->counts->nleavers; i++) {
		struct leaver *const leaver = &s->counts->leavers[i];
		struct pmci_task_state state;

		leaver->gone = leaver->gone ||
		    (pmci_task_state(leaver->pid, &state) ?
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
	for (size_t i = 0; i < c->nleavers; i++) {
		const int done = rc == 0 && c->leavers[i].gone ?
		    settle(s, &c->leavers[i]) :
		    0;

		if (done < 0)
			rc = -1;
		else if (done == 0)
			c->leavers[kept++] = c->leavers[i];
	}
	c->nleavers = kept;
	return rc;
}
