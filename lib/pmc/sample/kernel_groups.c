#include "pmc/sample/kernel_groups.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/kernel/group.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/rings.h"

static void
set_target_attr(const struct pmc_sampler *s,
    const struct pmci_sampler_group *kg, const struct pmci_sampler_event *e,
    struct perf_event_attr *attr)
{
	const struct pmci_attachment *const a = kg->attachment;
	const struct pmci_event_group *const group =
	    a->group != PMCI_SIDEBAND_GROUP ? &s->groups[a->group] : NULL;

	if (pmci_inherits(a)) {
		attr->inherit = group == NULL || !group->no_inherit;
		attr->inherit_thread = attr->inherit && !a->descendants;
	}
	/* A member writes side-band records even while its leader is off. */
	if (kg->nfds > 0 && group != NULL)
		return;
	attr->disabled = 1;
	attr->enable_on_exec = a->target.on_exec;
	attr->pinned = group != NULL && (group->flags & PMC_EVENT_MUX) == 0 &&
	    (e->flags & PMC_EVENT_TRACE) == 0;
}

static int
register_fd(struct pmc_sampler *s, struct pmci_event_fd *event_fd)
{
	if (ioctl(event_fd->fd, PERF_EVENT_IOC_ID, &event_fd->id) < 0)
		return pmci_fail(errno, PMC_CAUSE_SANDBOX,
		    "cannot identify an event: %s", strerror(errno));
	event_fd->index = (uint32_t)s->nfds;
	if (!ARRAY_RESERVE(s->fds, s->fds_capacity, s->nfds + 1) ||
	    !table_add(&s->fd_by_id, event_fd->id, event_fd->index))
		return pmci_no_memory();
	s->fds[s->nfds++] = event_fd;
	return 0;
}

static int
open_fd(struct pmc_sampler *s, struct pmci_sampler_group *kg,
    struct pmci_sampler_event *e, struct perf_event_attr attr)
{
	const bool cgroup = kg->attachment->target.kind == PMC_TARGET_CGROUP;
	const int target = cgroup ? kg->attachment->target.fd : kg->tid;
	const int leader = kg->nfds > 0 ? kg->fds[0].fd : -1;
	const unsigned long flags = cgroup ? PERF_FLAG_PID_CGROUP : 0;
	struct pmci_event_fd *const event_fd = &kg->fds[kg->nfds];

	pmci_event_attr(s, e, &attr);
	set_target_attr(s, kg, e, &attr);
	*event_fd = (struct pmci_event_fd) { .event = e, .kernel_group = kg };
	event_fd->fd = e->event != NULL ?
	    pmci_event_open(e->event, &attr, target, kg->cpu, leader, flags) :
	    pmci_perf_open(e->info.name, &attr, target, kg->cpu, leader, flags);
	if (event_fd->fd < 0)
		return -1;
	e->info.precise = (uint32_t)min_u64(e->info.precise, attr.precise_ip);
	if (register_fd(s, event_fd) < 0) {
		(void)close(event_fd->fd);
		return -1;
	}
	kg->nfds++;
	e->in_attach |= !e->opened;
	e->opened = true;
	return 0;
}

/* An optional event that is refused and has never opened is left out. */
static int
skip_optional(struct pmci_sampler_event *e)
{
	const struct pmc_error *const error = pmc_last_error();

	if ((e->flags & PMC_EVENT_OPTIONAL) == 0 || e->opened ||
	    error->cause == PMC_CAUSE_TARGET ||
	    error->cause == PMC_CAUSE_DESCRIPTORS ||
	    error->cause == PMC_CAUSE_MEMORY)
		return -1;
	e->in_attach = true;
	e->reason = strdup(error->message);
	return e->reason != NULL ? 0 : pmci_no_memory();
}

static int
open_event(struct pmc_sampler *s, struct pmci_sampler_group *kg,
    struct pmci_sampler_event *e)
{
	for (size_t i = 0; e->reason == NULL && i < e->event->nparts; i++) {
		const struct pmci_event_part *const part = &e->event->parts[i];

		if (part->some_cpus && !CPU_ISSET((size_t)kg->cpu, &part->cpus))
			continue;
		if (open_fd(s, kg, e, part->attr) < 0)
			return skip_optional(e);
	}
	return 0;
}

static int
open_fds(struct pmc_sampler *s, struct pmci_sampler_group *kg)
{
	static const struct perf_event_attr none;
	const struct pmci_attachment *const a = kg->attachment;
	const struct pmci_event_group *group;

	if (a->group == PMCI_SIDEBAND_GROUP) {
		struct pmci_sampler_event *const sideband =
		    pmci_is_system(a) ? &s->cpu_sideband : &s->task_sideband;

		if (open_fd(s, kg, sideband, none) < 0)
			return -1;
		return pmci_sideband_is_split(s, sideband) ?
		    open_fd(s, kg, &s->map_sideband, none) :
		    0;
	}
	group = &s->groups[a->group];
	for (size_t i = 0; i < group->count; i++)
		if (open_event(s, kg, s->events[group->first + i]) < 0)
			return -1;
	if ((group->flags & PMC_EVENT_SWITCH_COUNTS) != 0 && kg->nfds > 0)
		return open_fd(s, kg, &s->switch_event, none);
	return 0;
}

size_t
pmci_sampler_group_parts(const struct pmc_sampler *s, int group)
{
	size_t n = 0;

	for (size_t i = 0;
	     group != PMCI_SIDEBAND_GROUP && i < s->groups[group].count; i++) {
		const struct pmci_sampler_event *const e =
		    s->events[s->groups[group].first + i];

		n += e->reason == NULL ? e->event->nparts : 0;
	}
	return n;
}

int
pmci_sampler_group_open(struct pmc_sampler *s, struct pmci_attachment *a,
    pid_t pid, pid_t tid, int cpu)
{
	/* Two more, for the sampler's own events. */
	const size_t max_fds = pmci_sampler_group_parts(s, a->group) + 2;
	struct pmci_sampler_group *const kg =
	    malloc(sizeof(*kg) + max_fds * sizeof(kg->fds[0]));
	int rc;

	if (kg == NULL)
		return pmci_no_memory();
	*kg = (struct pmci_sampler_group) { .next = a->kernel_groups,
		.attachment = a,
		.pid = pid,
		.tid = tid,
		.cpu = cpu,
		.timer_fd = -1 };
	a->kernel_groups = kg;
	rc = open_fds(s, kg);
	if (rc < 0 || kg->nfds == 0)
		pmci_sampler_group_close(s, &a->kernel_groups);
	return rc;
}

static void
close_fd(struct pmc_sampler *s, const struct pmci_event_fd *event_fd)
{
	struct pmci_event_fd *const last = s->fds[--s->nfds];

	s->fds[last->index = event_fd->index] = last;
	/* The key is there, so this allocates nothing. */
	(void)table_set(&s->fd_by_id, last->id, last->index);
	table_remove(&s->fd_by_id, event_fd->id);
	(void)close(event_fd->fd);
	if (event_fd->ring != NULL && event_fd->ring->kind == PMCI_RING_EXITS)
		pmci_rings_remove(s, event_fd->ring);
}

void
pmci_sampler_group_close(
    struct pmc_sampler *s, struct pmci_sampler_group **link)
{
	struct pmci_sampler_group *const kg = *link;
	const int saved = errno;

	*link = kg->next;
	while (kg->nfds > 0)
		close_fd(s, &kg->fds[--kg->nfds]);
	if (kg->timer_fd >= 0)
		(void)close(kg->timer_fd);
	free(kg);
	errno = saved;
}

int
pmci_sampler_group_enable(const struct pmci_sampler_group *kg, bool enable)
{
	const bool sideband = kg->attachment->group == PMCI_SIDEBAND_GROUP;

	if (pmci_group_set_enabled(kg->fds[0].fd, enable, sideband) == 0)
		return 0;
	return pmci_fail(errno, PMC_CAUSE_SANDBOX, "cannot %s %s: %s",
	    enable ? "start" : "stop", kg->fds[0].event->info.name,
	    strerror(errno));
}

static bool
competes_for_counters(const struct pmci_sampler_event *e)
{
	return e->event != NULL && e->event->pool != PMCI_POOL_NONE &&
	    e->event->pool != PMCI_POOL_BREAKPOINT;
}

/* A software event waits for a counter when its group does. */
bool
pmci_sampler_group_competes(const struct pmci_sampler_group *kg)
{
	bool competes = false;

	for (size_t i = 0; i < kg->nfds; i++) {
		const struct pmci_event *const event = kg->fds[i].event->event;

		/* Time on a type of core that lacks the event is no loss. */
		if (kg->tid >= 0 && event != NULL && event->nparts == 1 &&
		    event->parts[0].some_cpus)
			return false;
		competes |= competes_for_counters(kg->fds[i].event);
	}
	return competes;
}

int
pmci_timer_open(
    const struct pmc_sampler *s, struct pmci_attachment *a, pid_t tid)
{
	struct pmci_sampler_group *const kg = a->kernel_groups;
	struct perf_event_attr attr = pmci_dummy_attr();

	if (kg == NULL || kg->tid != tid || !pmci_sampler_group_competes(kg) ||
	    (s->groups[a->group].flags & (PMC_EVENT_MUX | PMC_EVENT_TRACE)) !=
		0)
		return 0;
	attr.disabled = 1;
	attr.enable_on_exec = a->target.on_exec;
	attr.inherit = pmci_inherits(a) && !s->groups[a->group].no_inherit;
	attr.inherit_thread = attr.inherit && !a->descendants;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	kg->timer_fd =
	    pmci_perf_open(kg->fds[0].event->info.name, &attr, tid, -1, -1, 0);
	return kg->timer_fd < 0 ? -1 : 0;
}

void
pmci_timers_enable(const struct pmci_attachment *a, bool enable)
{
	for (const struct pmci_sampler_group *kg = a->kernel_groups; kg != NULL;
	     kg = kg->next)
		if (kg->timer_fd >= 0)
			(void)pmci_group_set_enabled(
			    kg->timer_fd, enable, false);
}

uint64_t
pmci_timer_read(const struct pmci_sampler_group *kg)
{
	uint64_t words[2];

	return pmci_group_read(kg->timer_fd, words, 2) == sizeof(words) ?
	    words[1] :
	    0;
}
