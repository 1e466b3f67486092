/*
 * Who has the counters: kernel/events/core.c. Nothing rotates in real time. One
 * round of rotations is worked out, and gives each group its share of the time.
 */
#include <stdlib.h>
#include <sys/syscall.h>

#include "model.h"

enum { ON_PMU_MAX = 2 * GROUP_MAX, OTHERS_MAX = 16 };

/* The events that are on one CPU's PMU at one moment. */
struct placement {
	struct event *events[ON_PMU_MAX];
	int counters[ON_PMU_MAX];
	size_t count;
};

struct group {
	struct event *leader;
	size_t time_slices;
};

/* The enabled groups of one task on one CPU, and those of that CPU. */
struct competing_groups {
	const struct pmu *pmu;
	pid_t tid;
	int cpu;
	struct placement pinned;
	struct group *flexible;
	size_t nflexible;
};

/* group_sched_in(): all of a group's enabled events, or none. */
static bool
place(struct placement *p, struct event *leader, const struct pmu *pmu)
{
	struct event *list[GROUP_MAX];
	const size_t count = group_list(leader, list);
	struct placement tried = *p;

	for (size_t i = 0; i < count; i++)
		if (list[i]->pmu == pmu && list[i]->enabled)
			tried.events[tried.count++] = list[i];
	if (!assign_counters(tried.events, tried.count, tried.counters))
		return false;
	*p = tried;
	return true;
}

/*
 * The watchdog is a pinned event for cycles on each CPU (kernel/watchdog_perf.c
 * wd_hw_attr). The counters that the knob takes are pinned general ones.
 */
static void
place_others(struct competing_groups *c, struct event others[OTHERS_MAX])
{
	const struct settings *s = settings();
	const size_t count = s->watchdog + s->taken;

	if (!c->pmu->driver->x86 && !c->pmu->driver->arm)
		return;
	for (size_t i = 0; i < count && i < OTHERS_MAX; i++) {
		struct event *e = &others[i];

		*e = (struct event) {
			.leader = e, .pmu = c->pmu, .enabled = true
		};
		e->attr.exclude_guest = 1;
		(void)c->pmu->driver->init(e);
		if (i > 0 || !s->watchdog)
			e->hw.counters = general_counters(e);
		(void)place(&c->pinned, e, c->pmu);
	}
}

static bool
is_candidate(struct event *e, const struct pmu *pmu)
{
	return e->leader == e && e->enabled && !e->evicted &&
	    group_pmu(e) == pmu;
}

/* A group for any CPU is judged on the first of its PMU. */
static int
cpu_of(const struct event *e, const struct pmu *pmu)
{
	return e->cpu >= 0 ? e->cpu : pmu->first;
}

/* perf_swevent_init_hrtimer() has turned a clock's frequency into a period. */
static void
set_period(const struct event *e, bool silent)
{
	const struct perf_event_attr *attr = &e->real_attr;
	const bool clock = attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config <= PERF_COUNT_SW_TASK_CLOCK;
	uint64_t period = attr->sample_period;

	if (silent)
		period = attr->freq && !clock ? 1 : UINT64_C(1) << 60;
	else if (attr->freq && clock && period != 0)
		period = 1000000000 / period;
	if (is_sampling(e))
		(void)real_call(SYS_ioctl, e->fd, (long)PERF_EVENT_IOC_PERIOD,
		    (long)&period, 0, 0, 0);
}

static void
set_state(struct event *leader, double share, bool evicted)
{
	struct event *list[GROUP_MAX];
	const size_t count = group_list(leader, list);

	if (share != leader->share || evicted != leader->evicted)
		counts_mark(leader);
	for (size_t i = 0; i < count; i++) {
		if (share == 0 || leader->share == 0)
			set_period(list[i], share == 0);
		list[i]->counter = -1;
	}
	leader->share = share;
	leader->evicted = evicted;
}

static bool
is_scheduled_by(const struct event *leader, const struct competing_groups *c)
{
	return leader->tid == c->tid && cpu_of(leader, c->pmu) == c->cpu;
}

/*
 * perf_event_sched_in() gives the order: the CPU's pinned groups, the task's,
 * and then the flexible ones. merge_sched_in() puts a pinned group that does
 * not fit in the error state.
 */
static void
enter(struct competing_groups *c, pid_t tid)
{
	for (struct event *e = events_first(); e != NULL; e = e->next) {
		if (e->tid != tid || (e->cpu >= 0 && e->cpu != c->cpu) ||
		    !is_candidate(e, c->pmu))
			continue;
		if (!e->attr.pinned) {
			c->flexible[c->nflexible++].leader = e;
		} else if (!place(&c->pinned, e, c->pmu)) {
			set_state(e, 0, true);
			log_action("evict", e);
		} else if (is_scheduled_by(e, c)) {
			set_state(e, 1, false);
		}
	}
}

/*
 * merge_sched_in() tries no group after one that failed, and
 * perf_rotate_context() then sends the first to the back.
 */
static struct placement
schedule_flexible(struct competing_groups *c, size_t rotation)
{
	struct placement p = c->pinned;

	for (size_t i = 0; i < c->nflexible; i++) {
		struct group *g = &c->flexible[(rotation + i) % c->nflexible];

		if (!place(&p, g->leader, c->pmu))
			break;
		g->time_slices++;
	}
	return p;
}

static void
schedule_context(const struct pmu *pmu, pid_t tid, int cpu, size_t nevents)
{
	struct competing_groups c = { .pmu = pmu, .tid = tid, .cpu = cpu };
	struct event others[OTHERS_MAX];
	struct placement now;

	if ((c.flexible = calloc(nevents + 1, sizeof(*c.flexible))) == NULL)
		abort();
	place_others(&c, others);
	enter(&c, -1);
	if (tid != -1)
		enter(&c, tid);
	now = schedule_flexible(&c, 0);
	for (size_t rotation = 1; rotation < c.nflexible; rotation++)
		(void)schedule_flexible(&c, rotation);
	for (const struct group *g = c.flexible; g < c.flexible + c.nflexible;
	     g++)
		if (is_scheduled_by(g->leader, &c))
			set_state(g->leader,
			    (double)g->time_slices / (double)c.nflexible,
			    false);
	for (size_t i = 0; i < now.count; i++)
		if (is_scheduled_by(now.events[i]->leader, &c))
			now.events[i]->counter = now.counters[i];
	free(c.flexible);
}

static bool
is_first_of_contest(struct event *leader, const struct pmu *pmu)
{
	for (struct event *e = events_first(); e != leader; e = e->next)
		if (e->tid == leader->tid &&
		    cpu_of(e, pmu) == cpu_of(leader, pmu) &&
		    is_candidate(e, pmu))
			return false;
	return true;
}

void
schedule(const struct pmu *pmu, pid_t tid)
{
	size_t nevents = 0;

	if (pmu == NULL || pmu->driver->general == 0)
		return;
	for (const struct event *e = events_first(); e != NULL; e = e->next)
		nevents++;
	for (struct event *e = events_first(); e != NULL; e = e->next) {
		if ((tid != -1 && e->tid != tid) || !is_candidate(e, pmu))
			continue;
		if (pmu->last < pmu->first)
			set_state(e, 0, false);
		else if (is_first_of_contest(e, pmu))
			schedule_context(pmu, e->tid, cpu_of(e, pmu), nevents);
	}
	for (struct event *e = events_first(); e != NULL; e = e->next)
		userpage_update(e);
}

/* _perf_event_enable() takes an event out of the error state. */
void
schedule_switch(struct event *event, bool on, bool whole_group)
{
	struct event *list[GROUP_MAX], *leader = event->leader;
	const size_t count = group_list(leader, list);

	for (size_t i = 0; i < count; i++)
		if (whole_group || list[i] == event)
			list[i]->enabled = on;
	if (on && leader->evicted && (whole_group || leader == event))
		set_state(leader, 0, false);
	schedule(group_pmu(leader), leader->tid);
}
