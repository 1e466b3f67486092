#include "analysis/profile/task_states.h"

#include "base/array.h"
#include "base/macros.h"

/* A wakeup can overtake the switch that it undoes, by about this much. */
#define EARLY_WAKEUP_NS (100 * NS_PER_US)

#define NO_INTERVAL SIZE_MAX

struct open_interval {
	struct timeline_interval interval; /* which has no end yet */
	bool unproven;    /* no switch of its own has been seen */
	bool woken_early; /* as it left the CPU, so it never blocked */
	size_t blocked;   /* the part of this wait before its wakeup */
	uint32_t next_stack;
	uint64_t last_wakeup_ns; /* that came while it was running; or 0 */
};

static void
open_interval(struct task_states *s, uint32_t task, uint64_t time_ns,
    enum task_state state)
{
	struct open_interval *const open = &s->open[task];

	open->interval = (struct timeline_interval) { .start_ns = time_ns,
		.task = task,
		.stack = PROFILE_NONE,
		.waker = PROFILE_NONE,
		.waker_stack = PROFILE_NONE,
		.cpu = -1,
		.state = (uint16_t)state };
	open->unproven = open->woken_early = false;
	open->blocked = NO_INTERVAL;
}

static void
open_unproven(struct task_states *s, uint32_t task, uint64_t time_ns)
{
	open_interval(s, task, time_ns, TASK_UNKNOWN);
	s->open[task].interval.flags = TIMELINE_CUT_AT_START;
	s->open[task].unproven = true;
}

static void
forget_state(struct timeline_interval *interval)
{
	interval->state = TASK_UNKNOWN;
	interval->stack = interval->waker = interval->waker_stack =
	    PROFILE_NONE;
	interval->lock = 0;
	interval->cpu = -1;
	interval->flags = 0;
}

static bool
append(struct task_states *s, struct timeline_interval interval)
{
	if (!ARRAY_RESERVE(s->intervals, s->capacity, s->count + 1))
		return false;
	s->intervals[s->count++] = interval;
	return true;
}

/* Ends the open interval, and opens the next. Time never runs backwards. */
static bool
change_state(struct task_states *s, uint32_t task, uint64_t time_ns,
    enum task_state state)
{
	struct timeline_interval closed = s->open[task].interval;

	closed.end_ns = max_u64(time_ns, closed.start_ns);
	open_interval(s, task, closed.end_ns, state);
	return closed.end_ns == closed.start_ns || append(s, closed);
}

bool
task_states_begin(struct task_states *s, uint64_t time_ns, bool forked)
{
	const uint32_t task = (uint32_t)s->nopen;

	if (!ARRAY_RESERVE(s->open, s->open_capacity, s->nopen + 1))
		return false;
	s->open[s->nopen++] =
	    (struct open_interval) { .next_stack = PROFILE_NONE };
	if (forked)
		open_interval(s, task, time_ns, TASK_RUNNABLE);
	else
		open_unproven(s, task, time_ns);
	return true;
}

void
task_states_seen_running(struct task_states *s, uint32_t task, int32_t cpu)
{
	struct open_interval *const open = &s->open[task];

	/* Had it come onto the CPU since, a switch would have said so. */
	if (open->unproven) {
		open->interval.state = TASK_RUNNING;
		open->interval.cpu = cpu;
		open->unproven = false;
	}
}

/* A task that was found not to be blocked may have been on a CPU all along. */
static void
cut_open_interval(struct open_interval *open)
{
	if (open->unproven && open->interval.state == TASK_RUNNABLE)
		forget_state(&open->interval);
	open->interval.flags |= TIMELINE_CUT_AT_END;
}

bool
task_states_begin_later(struct task_states *s, uint32_t task, uint64_t time_ns)
{
	struct open_interval *const open = &s->open[task];

	if (!open->unproven || s->count > s->first_interval ||
	    time_ns < open->interval.start_ns)
		return false;
	open->interval.start_ns = time_ns;
	return true;
}

static bool
switch_out(struct task_states *s, uint32_t task, uint64_t time_ns, int32_t cpu,
    const struct pmc_record_switch *switched)
{
	const bool preempted = (switched->flags & PMC_SWITCH_PREEMPTED) != 0;
	struct open_interval *const open = &s->open[task];

	task_states_seen_running(s, task, cpu);
	if (open->interval.state != TASK_RUNNING)
		forget_state(&open->interval);
	if (!change_state(
		s, task, time_ns, preempted ? TASK_RUNNABLE : TASK_BLOCKED))
		return false;
	open->interval.stack = open->next_stack;
	open->next_stack = PROFILE_NONE;
	open->interval.lock = preempted ? 0 : switched->futex;
	open->woken_early = !preempted && open->last_wakeup_ns != 0 &&
	    time_ns - open->last_wakeup_ns < EARLY_WAKEUP_NS;
	open->last_wakeup_ns = 0;
	return true;
}

static bool
switch_in(struct task_states *s, uint32_t task, uint64_t time_ns, int32_t cpu)
{
	struct open_interval *const open = &s->open[task];

	if (open->interval.state == TASK_RUNNING) {
		/* The start of a trace repeats who is running. */
		if (open->interval.cpu == cpu)
			return true;
		forget_state(&open->interval);
	} else if (open->woken_early) {
		open->interval.state = TASK_RUNNABLE;
		open->interval.lock = 0;
	}
	if (!change_state(s, task, time_ns, TASK_RUNNING))
		return false;
	open->interval.cpu = cpu;
	open->next_stack = PROFILE_NONE;
	return true;
}

bool
task_states_switch(struct task_states *s, uint32_t task, uint64_t time_ns,
    int32_t cpu, const struct pmc_record_switch *switched)
{
	struct open_interval *const open = &s->open[task];

	if ((switched->flags & PMC_SWITCH_OUT) == 0)
		return switch_in(s, task, time_ns, cpu);
	s->saw_switch = true;
	if ((switched->flags & PMC_SWITCH_EARLIER) == 0)
		return switch_out(s, task, time_ns, cpu, switched);
	if (open->unproven)
		open->interval.state =
		    (switched->flags & PMC_SWITCH_PREEMPTED) != 0 ?
		    TASK_RUNNABLE :
		    TASK_BLOCKED;
	return true;
}

bool
task_states_wake(
    struct task_states *s, uint32_t task, uint64_t time_ns, struct waker waker)
{
	struct open_interval *const open = &s->open[task];
	struct timeline_interval *const interval = &open->interval;
	const uint32_t stack = interval->stack;
	const uint16_t in_region = interval->flags & TIMELINE_IN_REGION;
	const size_t before = s->count;

	if (interval->state == TASK_RUNNING)
		open->last_wakeup_ns = time_ns;
	if (interval->state != TASK_BLOCKED && !open->unproven)
		return true;
	interval->state = TASK_BLOCKED;
	interval->waker = waker.task;
	interval->waker_stack = waker.stack;
	interval->flags |= waker.flags;
	if (!change_state(s, task, time_ns, TASK_RUNNABLE))
		return false;
	interval->stack = stack;
	interval->flags = in_region;
	if (s->count > before)
		open->blocked = before;
	return true;
}

void
task_states_set_stack(struct task_states *s, uint32_t task, uint32_t leaf)
{
	struct open_interval *const open = &s->open[task];

	if (open->interval.state != TASK_RUNNABLE &&
	    open->interval.state != TASK_BLOCKED)
		return;
	open->interval.stack = leaf;
	if (open->blocked != NO_INTERVAL)
		s->intervals[open->blocked].stack = leaf;
}

void
task_states_set_next_stack(struct task_states *s, uint32_t task, uint32_t leaf)
{
	s->open[task].next_stack = leaf;
}

void
task_states_set_in_region(struct task_states *s, uint32_t task)
{
	s->open[task].interval.flags |= TIMELINE_IN_REGION;
}

bool
task_states_pause(struct task_states *s, uint32_t task, struct stretch pause)
{
	struct open_interval *const open = &s->open[task];

	cut_open_interval(open);
	if (!change_state(s, task, pause.start_ns, TASK_UNKNOWN) ||
	    !change_state(s, task, pause.end_ns, TASK_UNKNOWN))
		return false;
	open_unproven(s, task, open->interval.start_ns);
	return true;
}

/* Losses come by their ends, and are kept apart from each other. */
bool
task_states_add_loss(struct task_states *s, struct stretch loss)
{
	while (s->nlosses > 0 &&
	    s->losses[s->nlosses - 1].end_ns >= loss.start_ns) {
		const struct stretch last = s->losses[--s->nlosses];

		loss.start_ns = min_u64(loss.start_ns, last.start_ns);
		loss.end_ns = max_u64(loss.end_ns, last.end_ns);
	}
	if (!ARRAY_RESERVE(s->losses, s->loss_capacity, s->nlosses + 1))
		return false;
	s->losses[s->nlosses++] = loss;
	return true;
}

bool
task_states_end(
    struct task_states *s, uint32_t task, uint64_t *time_ns, bool exited)
{
	struct timeline_interval *const interval = &s->open[task].interval;

	if (exited) {
		task_states_seen_running(s, task, -1);
		if (interval->state != TASK_RUNNING)
			forget_state(interval);
	} else {
		cut_open_interval(&s->open[task]);
	}
	*time_ns = max_u64(*time_ns, interval->start_ns);
	return change_state(s, task, *time_ns, TASK_UNKNOWN);
}

/* The first loss that ends after the time, or NULL. */
static const struct stretch *
loss_after(const struct task_states *s, uint64_t time_ns)
{
	size_t low = 0, high = s->nlosses;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (s->losses[middle].end_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low < s->nlosses ? &s->losses[low] : NULL;
}

static void
cut_end(struct timeline_interval *interval, uint64_t end_ns)
{
	interval->end_ns = end_ns;
	interval->flags |= TIMELINE_CUT_AT_END;
}

/* From a loss on, an interval may hide any number of others. */
static bool
cut_at_loss(struct task_states *s, size_t i)
{
	struct timeline_interval *const known = &s->intervals[i];
	const struct stretch *const loss = loss_after(s, known->start_ns);
	struct timeline_interval rest = *known;

	if (loss == NULL || loss->start_ns >= known->end_ns)
		return true;
	forget_state(&rest);
	if (loss->start_ns <= known->start_ns) {
		*known = rest;
		return true;
	}
	rest.start_ns = loss->start_ns;
	cut_end(known, loss->start_ns);
	/* These may be of a later wait. */
	known->stack = known->waker = known->waker_stack = PROFILE_NONE;
	known->flags &= (uint16_t)~TIMELINE_WOKEN_BY_INTERRUPT;
	return append(s, rest);
}

bool
task_states_end_recording(struct task_states *s, struct stretch range)
{
	size_t kept = s->first_interval;

	if (!s->saw_switch)
		s->count = kept;
	for (size_t i = s->count; i-- > kept;)
		if (!cut_at_loss(s, i))
			return false;
	for (size_t i = kept; i < s->count; i++) {
		struct timeline_interval interval = s->intervals[i];

		if (interval.start_ns < range.start_ns) {
			interval.start_ns = range.start_ns;
			interval.flags |= TIMELINE_CUT_AT_START;
		}
		if (interval.end_ns > range.end_ns)
			cut_end(&interval, range.end_ns);
		if (interval.start_ns < interval.end_ns)
			s->intervals[kept++] = interval;
	}
	s->first_interval = s->count = kept;
	s->nlosses = 0;
	s->saw_switch = false;
	return true;
}

void
task_states_free(struct task_states *s)
{
	free(s->open);
	free(s->intervals);
	free(s->losses);
}
