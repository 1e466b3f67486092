#include "pmc/counter/instance.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/counter/per_thread.h"
#include "pmc/counter/switch_count.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/kernel/user_page.h"

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct opener {
	struct pmc_counters *set;
	struct pmci_site *site;
	struct pmci_refused *refused;
	cpu_set_t cpus; /* if its events have a copy for each */
};

/* Ends the CPUs that an event is opened on. */
enum { NO_MORE = CPU_SETSIZE };
/* A quarter of the smallest ring. */
enum { EXITS_WAKEUP_BYTES = 1024 };

static int
next_cpu(const struct opener *o, const cpu_set_t *only, int cpu)
{
	if (!pmci_site_has_copies(o->set, o->site))
		return NO_MORE;
	while (++cpu < NO_MORE)
		if (CPU_ISSET((size_t)cpu, &o->cpus) &&
		    (only == NULL || CPU_ISSET((size_t)cpu, only)))
			break;
	return cpu;
}

static int
first_cpu(const struct opener *o, const cpu_set_t *only)
{
	return pmci_site_has_copies(o->set, o->site) ? next_cpu(o, only, -1) :
						       o->site->cpu;
}

struct perf_event_attr
pmci_timer_attr(void)
{
	return (struct perf_event_attr) { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = TIMES,
		.exclude_kernel = 1,
		.exclude_hv = 1 };
}

void
pmci_site_attr(const struct pmci_site *site, struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	attr->disabled = 1;
	attr->enable_on_exec = site->waiting;
	attr->inherit = site->inherits;
	attr->inherit_thread = site->inherits && !site->descendants;
}

static void
report_exits(const struct pmc_counters *set, const struct pmci_site *site,
    struct perf_event_attr *attr)
{
	if (!pmci_site_has_copies(set, site))
		return;
	attr->inherit_stat = attr->sample_id_all = attr->use_clockid = 1;
	attr->sample_type = PERF_SAMPLE_TIME;
	attr->clockid = CLOCK_MONOTONIC;
	attr->watermark = 1;
	attr->wakeup_watermark = EXITS_WAKEUP_BYTES;
}

static unsigned long
open_flags(const struct pmci_site *site)
{
	return site->cgroup ? PERF_FLAG_PID_CGROUP : 0;
}

static struct perf_event_attr
lane_attr(const struct pmc_counters *set, const struct pmci_site *site,
    const struct pmci_entry *entry, const struct pmci_event_part *part)
{
	struct perf_event_attr attr = part->attr;

	pmci_site_attr(site, &attr);
	attr.read_format = TIMES;
	report_exits(set, site, &attr);
	if (site->cpu >= 0 && entry->event->tick_hz != 0)
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
	if ((set->opts.flags & PMC_COUNTERS_USER_READ) != 0 && site->cpu < 0 &&
	    !site->inherits && entry->event->pool == PMCI_POOL_CORE)
		pmci_userpage_request(&attr);
	return attr;
}

static int
open_dummy(const struct opener *o, int cpu, struct pmci_cell *cell)
{
	const struct pmci_plan *plan = &o->set->plan;
	struct perf_event_attr attr = pmci_timer_attr();
	int fd;

	pmci_site_attr(o->site, &attr);
	report_exits(o->set, o->site, &attr);
	fd = pmci_perf_open(plan->members[0]->info.name, &attr, o->site->tid,
	    cpu, -1, open_flags(o->site));
	return fd < 0 ? -1 : pmci_cell_add(cell, fd);
}

static int
open_clock(const struct opener *o)
{
	for (int cpu = first_cpu(o, NULL); cpu != NO_MORE;
	     cpu = next_cpu(o, NULL, cpu))
		if (open_dummy(o, cpu, &o->site->clock) < 0)
			return -1;
	return 0;
}

static bool
opens_alone(const struct pmci_site *site, struct perf_event_attr attr)
{
	int fd;

	attr.disabled = 1;
	fd = pmci_perf_open_quietly(
	    &attr, site->tid, site->cpu, -1, open_flags(site));
	return fd >= 0 && close(fd) == 0;
}

static int
open_copy(const struct opener *o, struct pmci_entry *entry,
    struct perf_event_attr *attr, int cpu, int leader)
{
	const struct pmci_site *site = o->site;
	const int fd = pmci_event_open(
	    entry->event, attr, site->tid, cpu, leader, open_flags(site));
	const int code = errno;

	if (fd >= 0)
		return fd;
	/* If not even a dummy opens, the target is at fault. */
	if (code != ESRCH && opens_alone(site, pmci_timer_attr())) {
		o->refused->entry = entry;
		o->refused->in_group =
		    leader >= 0 && code == EINVAL && opens_alone(site, *attr);
	} else if (site->cpu < 0 && (code == ESRCH || errno == ESRCH)) {
		return pmci_fail(ESRCH, PMC_CAUSE_TARGET,
		    "process or thread %d has ended", site->tid);
	}
	errno = code;
	return -1;
}

/* `bundle' is NULL for a slot. */
static int
open_lane(const struct opener *o, size_t lane, struct pmci_entry *entry,
    struct perf_event_attr *attr, const struct pmci_bundle *bundle)
{
	const cpu_set_t *only = bundle != NULL ? bundle->cpus : NULL;
	struct pmci_cell *cells = o->site->cells;

	for (int cpu = first_cpu(o, only); cpu != NO_MORE;
	     cpu = next_cpu(o, only, cpu)) {
		const int leader = bundle == NULL || bundle->lane == lane ?
		    -1 :
		    pmci_cell_fd(
			&cells[bundle->lane], pmci_cell_copies(&cells[lane]));
		const int fd = open_copy(o, entry, attr, cpu, leader);

		if (fd < 0 || pmci_cell_add(&cells[lane], fd) < 0)
			return -1;
	}
	o->refused->slots += (entry->flags & PMC_EVENT_MUX) != 0 &&
	    entry->event->pool == PMCI_POOL_BREAKPOINT;
	return 0;
}

static bool
belongs_at(const struct pmci_bundle *bundle, const struct pmci_site *site)
{
	return site->cpu < 0 ||
	    (bundle->away < 0 &&
		(bundle->cpus == NULL ||
		    CPU_ISSET((size_t)site->cpu, bundle->cpus)));
}

static int
open_bundle(const struct opener *o, const struct pmci_team *team,
    const struct pmci_bundle *bundle)
{
	if (bundle->away >= 0)
		return open_dummy(
		    o, bundle->away, &o->site->cells[bundle->lane]);
	for (size_t i = 0; i < bundle->nlanes; i++) {
		const struct pmci_lane *lane =
		    &o->set->plan.lanes[bundle->lane + i];
		struct perf_event_attr attr =
		    lane_attr(o->set, o->site, lane->entry, lane->part);

		attr.disabled = i == 0;
		attr.enable_on_exec &= i == 0 && team->on;
		attr.pinned = i == 0 && team->pinned;
		if (i == 0 && bundle->nlanes > 1)
			attr.read_format |= PERF_FORMAT_GROUP;
		if (open_lane(o, bundle->lane + i, lane->entry, &attr, bundle) <
		    0)
			return -1;
	}
	return 0;
}

/* Pinned teams go first, so that they get the debug registers. */
static int
open_teams(const struct opener *o, bool mux)
{
	const struct pmci_plan *plan = &o->set->plan;

	for (size_t t = 0; t < plan->nteams; t++) {
		const struct pmci_team *team = &plan->teams[t];

		if (team->mux != mux || !pmci_site_has(o->site, team))
			continue;
		for (size_t b = 0; b < team->nbundles; b++) {
			const struct pmci_bundle *bundle =
			    &plan->bundles[team->bundle + b];

			if (belongs_at(bundle, o->site) &&
			    open_bundle(o, team, bundle) < 0)
				return -1;
		}
	}
	return 0;
}

static struct perf_event_attr
slot_attr(
    const struct pmc_counters *set, const struct pmci_site *site, size_t lane)
{
	const struct pmci_entry *entry = set->plan.lanes[lane].entry;

	if (entry == NULL)
		entry = set->plan.slot_model;
	return lane_attr(set, site, entry, &entry->event->parts[0]);
}

static bool
has_slots(const struct pmci_plan *plan, const struct pmci_site *site)
{
	return plan->nslots > 0 &&
	    (site->cpu >= 0 ||
		site->descendants ==
		    ((plan->slot_model->flags & PMC_EVENT_DESCENDANTS) != 0));
}

static int
open_slots(const struct opener *o)
{
	const struct pmci_plan *plan = &o->set->plan;

	if (!has_slots(plan, o->site))
		return 0;
	for (size_t i = plan->nlanes - plan->nslots; i < plan->nlanes; i++) {
		struct perf_event_attr attr = slot_attr(o->set, o->site, i);

		attr.enable_on_exec &= plan->lanes[i].entry != NULL;
		if (open_lane(o, i, (struct pmci_entry *)plan->slot_model,
			&attr, NULL) < 0)
			return -1;
	}
	return 0;
}

static bool
needs_clock(const struct pmc_counters *set, const struct pmci_site *site)
{
	return set->plan.pins || set->plan.rotates || site->waiting ||
	    pmci_site_has_copies(set, site);
}

size_t
pmci_site_descriptors(
    const struct pmc_counters *set, const struct pmci_site *site)
{
	const struct pmci_plan *plan = &set->plan;
	size_t count = needs_clock(set, site);

	if (has_slots(plan, site))
		count += plan->nslots;
	for (size_t t = 0; t < plan->nteams; t++) {
		const struct pmci_team *team = &plan->teams[t];
		const struct pmci_bundle *bundle = plan->bundles + team->bundle;

		for (size_t b = 0; b < team->nbundles; b++)
			if (pmci_site_has(site, team) &&
			    belongs_at(&bundle[b], site))
				count += bundle[b].nlanes;
	}
	if (pmci_site_has_copies(set, site))
		count *= pmci_sideband_width();
	return count + (site->cpu >= 0) + pmci_journal_descriptors(set, site) +
	    pmci_family_descriptors(set, site);
}

static void
turn(struct pmci_site *site, const struct pmci_cell *cell, bool on)
{
	const int code = pmci_cell_switch(cell, on);

	if (code != 0)
		site->error = code;
}

int
pmci_site_check(struct pmci_site *site)
{
	const int code = site->error;

	site->error = 0;
	if (code == 0)
		return 0;
	return pmci_fail(code,
	    code == EPERM || code == EACCES ? PMC_CAUSE_SANDBOX : PMC_CAUSE_IO,
	    "cannot switch a counter on or off: %s", strerror(code));
}

void
pmci_site_switch(const struct pmci_plan *plan, struct pmci_site *site,
    const struct pmci_team *team, bool on)
{
	for (size_t i = 0; site->cells != NULL && i < team->nbundles; i++) {
		const struct pmci_bundle *bundle =
		    &plan->bundles[team->bundle + i];

		if (bundle->away < 0)
			turn(site, &site->cells[bundle->lane], on);
	}
}

void
pmci_site_aim(const struct pmc_counters *set, struct pmci_site *site,
    size_t lane, bool on)
{
	struct perf_event_attr attr;

	if (site->cells == NULL || site->cells[lane].fd < 0)
		return;
	if (!on || set->plan.lanes[lane].entry == NULL) {
		turn(site, &site->cells[lane], false);
		return;
	}
	attr = slot_attr(set, site, lane);
	attr.disabled = 0;
	/* If this fails the slot stays off, and the times say so. */
	for (size_t i = 0; i < pmci_cell_copies(&site->cells[lane]); i++)
		(void)ioctl(pmci_cell_fd(&site->cells[lane], i),
		    PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr);
}

static void
turn_side_events(const struct pmci_plan *plan, struct pmci_site *site, bool on)
{
	for (size_t i = 0; i < site->nfeeds; i++)
		turn(site, &(struct pmci_cell) { .fd = site->feeds[i] }, on);
	for (size_t i = 0; i < plan->nbundles; i++)
		if (plan->bundles[i].away >= 0)
			turn(site, &site->cells[plan->bundles[i].lane], on);
}

static void
turn_teams(const struct pmc_counters *set, struct pmci_site *site, bool on)
{
	const struct pmci_plan *plan = &set->plan;

	for (size_t i = plan->nlanes - plan->nslots; i < plan->nlanes; i++)
		pmci_site_aim(set, site, i, on);
	for (size_t i = 0; i < plan->nteams; i++)
		if (plan->teams[i].on)
			pmci_site_switch(plan, site, &plan->teams[i], on);
}

/*
 * The clock goes on last and off first, so that a team with less time than it
 * has really missed some.
 */
static void
turn_all_on(const struct pmc_counters *set, struct pmci_site *site)
{
	turn_side_events(&set->plan, site, true);
	turn_teams(set, site, true);
	turn(site, &site->clock, true);
}

/* Even where a site stays on, these would take turns from running sets. */
static void
turn_rivals(const struct pmci_plan *plan, struct pmci_site *site, bool on)
{
	for (size_t i = 0; i < plan->nteams; i++)
		if (plan->teams[i].on && plan->teams[i].mux &&
		    plan->teams[i].cost.counters > 0)
			pmci_site_switch(plan, site, &plan->teams[i], on);
}

void
pmci_site_enable(const struct pmc_counters *set, struct pmci_site *site)
{
	if (site->waiting || site->cells == NULL)
		return;
	if (site->stays_on)
		turn_rivals(&set->plan, site, true);
	else
		turn_all_on(set, site);
}

void
pmci_site_disable(const struct pmc_counters *set, struct pmci_site *site)
{
	if (site->cells == NULL)
		return;
	if (site->stays_on) {
		turn_rivals(&set->plan, site, false);
		return;
	}
	turn(site, &site->clock, false);
	turn_teams(set, site, false);
	turn_side_events(&set->plan, site, false);
}

int
pmci_site_open(struct pmc_counters *set, struct pmci_site *site,
    struct pmci_refused *refused)
{
	const struct pmci_plan *plan = &set->plan;
	struct opener o = { .set = set, .site = site, .refused = refused };

	if (pmci_site_has_copies(set, site))
		pmci_sideband_cpus(&o.cpus);
	*refused = (struct pmci_refused) { 0 };
	site->clock = (struct pmci_cell) { .fd = -1 };
	site->cells = calloc(plan->nlanes, sizeof(*site->cells));
	site->times = calloc(plan->nteams, sizeof(*site->times));
	if (site->cells == NULL || site->times == NULL) {
		pmci_site_close(site);
		return pmci_no_memory();
	}
	site->ncells = plan->nlanes;
	for (size_t i = 0; i < site->ncells; i++)
		site->cells[i].fd = -1;
	if (open_teams(&o, false) == 0 && open_teams(&o, true) == 0 &&
	    open_slots(&o) == 0 &&
	    (!needs_clock(set, site) || open_clock(&o) == 0) &&
	    pmci_journal_feed(set, site) == 0 &&
	    pmci_family_open(set, site) == 0) {
		if (site->stays_on && !site->waiting)
			turn_all_on(set, site);
		if (pmci_site_check(site) == 0)
			return 0;
	}
	pmci_site_close(site);
	errno = pmc_last_error()->code;
	return -1;
}

void
pmci_site_close(struct pmci_site *site)
{
	pmci_family_close(site);
	while (site->nfeeds > 0)
		(void)close(site->feeds[--site->nfeeds]);
	pmci_cell_close(&site->clock);
	while (site->ncells > 0)
		pmci_cell_close(&site->cells[--site->ncells]);
	free(site->feeds);
	free(site->cells);
	free(site->times);
	site->feeds = NULL;
	site->cells = NULL;
	site->times = NULL;
}
