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
aim(const struct pmc_sampler *s, const struct pmci_binding *b,
    const struct pmci_sampled *e, struct perf_event_attr *attr)
{
	const struct pmci_attachment *const a = b->attachment;
	const struct pmci_group *const group =
	    a->group != PMCI_TRACKER_GROUP ? &s->groups[a->group] : NULL;

	if (pmci_inherits(a)) {
		attr->inherit = group == NULL || !group->no_inherit;
		attr->inherit_thread = attr->inherit && !a->descendants;
	}
	/* A member writes side-band records even while its leader is off. */
	if (b->nslots > 0 && group != NULL)
		return;
	attr->disabled = 1;
	attr->enable_on_exec = a->target.on_exec;
	attr->pinned = group != NULL && (group->flags & PMC_EVENT_MUX) == 0 &&
	    (e->flags & PMC_EVENT_TRACE) == 0;
}

static int
register_slot(struct pmc_sampler *s, struct pmci_slot *slot)
{
	if (ioctl(slot->fd, PERF_EVENT_IOC_ID, &slot->id) < 0)
		return pmci_fail(errno, PMC_CAUSE_SANDBOX,
		    "cannot identify an event: %s", strerror(errno));
	slot->place = (uint32_t)s->nslots;
	if (!ARRAY_RESERVE(s->slots, s->slots_capacity, s->nslots + 1) ||
	    !table_add(&s->slot_by_id, slot->id, slot->place))
		return pmci_no_memory();
	s->slots[s->nslots++] = slot;
	return 0;
}

static int
open_slot(struct pmc_sampler *s, struct pmci_binding *b, struct pmci_sampled *e,
    struct perf_event_attr attr)
{
	const bool cgroup = b->attachment->target.kind == PMC_TARGET_CGROUP;
	const int target = cgroup ? b->attachment->target.fd : b->tid;
	const int leader = b->nslots > 0 ? b->slots[0].fd : -1;
	const unsigned long flags = cgroup ? PERF_FLAG_PID_CGROUP : 0;
	struct pmci_slot *const slot = &b->slots[b->nslots];

	pmci_event_attr(s, e, &attr);
	aim(s, b, e, &attr);
	*slot = (struct pmci_slot) { .event = e, .binding = b };
	slot->fd = e->event != NULL ?
	    pmci_event_open(e->event, &attr, target, b->cpu, leader, flags) :
	    pmci_perf_open(e->info.name, &attr, target, b->cpu, leader, flags);
	if (slot->fd < 0)
		return -1;
	e->info.precise = (uint32_t)min_u64(e->info.precise, attr.precise_ip);
	if (register_slot(s, slot) < 0) {
		(void)close(slot->fd);
		return -1;
	}
	b->nslots++;
	e->in_attach |= !e->opened;
	e->opened = true;
	return 0;
}

/* An optional event that is refused and has never opened is left out. */
static int
excuse(struct pmci_sampled *e)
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
open_event(
    struct pmc_sampler *s, struct pmci_binding *b, struct pmci_sampled *e)
{
	for (size_t i = 0; e->reason == NULL && i < e->event->nparts; i++) {
		const struct pmci_event_part *const part = &e->event->parts[i];

		if (part->some_cpus && !CPU_ISSET((size_t)b->cpu, &part->cpus))
			continue;
		if (open_slot(s, b, e, part->attr) < 0)
			return excuse(e);
	}
	return 0;
}

static int
open_slots(struct pmc_sampler *s, struct pmci_binding *b)
{
	static const struct perf_event_attr none;
	const struct pmci_attachment *const a = b->attachment;
	const struct pmci_group *group;

	if (a->group == PMCI_TRACKER_GROUP) {
		struct pmci_sampled *const tracker =
		    pmci_is_system(a) ? &s->cpu_tracker : &s->task_tracker;

		if (open_slot(s, b, tracker, none) < 0)
			return -1;
		return pmci_tracker_is_split(s, tracker) ?
		    open_slot(s, b, &s->map_tracker, none) :
		    0;
	}
	group = &s->groups[a->group];
	for (size_t i = 0; i < group->count; i++)
		if (open_event(s, b, s->events[group->first + i]) < 0)
			return -1;
	if ((group->flags & PMC_EVENT_SWITCH_COUNTS) != 0 && b->nslots > 0)
		return open_slot(s, b, &s->switcher, none);
	return 0;
}

static size_t
most_slots(const struct pmc_sampler *s, int group)
{
	size_t n = 2; /* the trackers, or the switcher */

	for (size_t i = 0;
	     group != PMCI_TRACKER_GROUP && i < s->groups[group].count; i++) {
		const struct pmci_sampled *const e =
		    s->events[s->groups[group].first + i];

		n += e->reason == NULL ? e->event->nparts : 0;
	}
	return n;
}

int
pmci_binding_open(struct pmc_sampler *s, struct pmci_attachment *a, pid_t pid,
    pid_t tid, int cpu)
{
	struct pmci_binding *const b =
	    malloc(sizeof(*b) + most_slots(s, a->group) * sizeof(b->slots[0]));
	int rc;

	if (b == NULL)
		return pmci_no_memory();
	*b = (struct pmci_binding) { .next = a->bindings,
		.attachment = a,
		.pid = pid,
		.tid = tid,
		.cpu = cpu,
		.timer_fd = -1 };
	a->bindings = b;
	rc = open_slots(s, b);
	if (rc < 0 || b->nslots == 0)
		pmci_binding_close(s, &a->bindings);
	return rc;
}

static void
close_slot(struct pmc_sampler *s, const struct pmci_slot *slot)
{
	struct pmci_slot *const last = s->slots[--s->nslots];

	s->slots[last->place = slot->place] = last;
	/* The key is there, so this allocates nothing. */
	(void)table_set(&s->slot_by_id, last->id, last->place);
	table_remove(&s->slot_by_id, slot->id);
	(void)close(slot->fd);
	if (slot->stream != NULL && slot->stream->kind == PMCI_STREAM_EXITS)
		pmci_stream_close(s, slot->stream);
}

void
pmci_binding_close(struct pmc_sampler *s, struct pmci_binding **link)
{
	struct pmci_binding *const b = *link;
	const int saved = errno;

	*link = b->next;
	while (b->nslots > 0)
		close_slot(s, &b->slots[--b->nslots]);
	if (b->timer_fd >= 0)
		(void)close(b->timer_fd);
	free(b);
	errno = saved;
}

int
pmci_binding_enable(const struct pmci_binding *b, bool enable)
{
	const bool tracker = b->attachment->group == PMCI_TRACKER_GROUP;

	if (pmci_group_set_enabled(b->slots[0].fd, enable, tracker) == 0)
		return 0;
	return pmci_fail(errno, PMC_CAUSE_SANDBOX, "cannot %s %s: %s",
	    enable ? "start" : "stop", b->slots[0].event->info.name,
	    strerror(errno));
}

static bool
competes_for_counters(const struct pmci_sampled *e)
{
	return e->event != NULL && e->event->pool != PMCI_POOL_NONE &&
	    e->event->pool != PMCI_POOL_BREAKPOINT;
}

/* A software event waits for a counter when its group does. */
bool
pmci_binding_competes(const struct pmci_binding *b)
{
	bool competes = false;

	for (size_t i = 0; i < b->nslots; i++) {
		const struct pmci_event *const event = b->slots[i].event->event;

		/* Time on a type of core that lacks the event is no loss. */
		if (b->tid >= 0 && event != NULL && event->nparts == 1 &&
		    event->parts[0].some_cpus)
			return false;
		competes |= competes_for_counters(b->slots[i].event);
	}
	return competes;
}

int
pmci_timer_open(
    const struct pmc_sampler *s, struct pmci_attachment *a, pid_t tid)
{
	struct pmci_binding *const b = a->bindings;
	struct perf_event_attr attr = pmci_dummy_attr();

	if (b == NULL || b->tid != tid || !pmci_binding_competes(b) ||
	    (s->groups[a->group].flags & (PMC_EVENT_MUX | PMC_EVENT_TRACE)) !=
		0)
		return 0;
	attr.disabled = 1;
	attr.enable_on_exec = a->target.on_exec;
	attr.inherit = pmci_inherits(a) && !s->groups[a->group].no_inherit;
	attr.inherit_thread = attr.inherit && !a->descendants;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	b->timer_fd =
	    pmci_perf_open(b->slots[0].event->info.name, &attr, tid, -1, -1, 0);
	return b->timer_fd < 0 ? -1 : 0;
}

void
pmci_timers_enable(const struct pmci_attachment *a, bool enable)
{
	for (const struct pmci_binding *b = a->bindings; b != NULL; b = b->next)
		if (b->timer_fd >= 0)
			(void)pmci_group_set_enabled(
			    b->timer_fd, enable, false);
}

uint64_t
pmci_timer_read(const struct pmci_binding *b)
{
	uint64_t words[2];

	return pmci_group_read(b->timer_fd, words, 2) == sizeof(words) ?
	    words[1] :
	    0;
}
