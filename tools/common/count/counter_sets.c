#include "common/count/counter_sets.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/clock.h"
#include "common/target/cpus.h"

#define NOWHERE SIZE_MAX
#define CPU_CHECK_PERIOD_NS (200 * NS_PER_MS)

/* The processes, one CPU or one cgroup, and the set that counts there. */
struct count_target {
	int cpu;
	const struct cgroup *cgroup;
	struct pmc_counters *set;
	size_t *positions; /* of each of its events in the lists, or NOWHERE */
	size_t count, capacity;
	struct pmc_reading *readings;

	/* A CPU that came online during the run was not counted at first. */
	uint64_t late_ns;
	char *late_reason;
	bool late_in_interval; /* the next interval is to show that */
	bool refused;          /* its set could not be attached */
};

typedef int read_fn(
    struct pmc_counters *, struct pmc_reading *, size_t, size_t);

static int
refused(void)
{
	return failure_from_pmc(pmc_last_error()->cause == PMC_CAUSE_TARGET ?
		FAILURE_BAD_INPUT :
		FAILURE_SYSTEM);
}

bool
counting_takes(
    const struct run_request *request, const struct event_request *event)
{
	return !event_is_recorded(event) ||
	    (event->use == USE_COUNT &&
		(request->count.format_named || request->count.per_thread ||
		    request->count.prometheus != NULL));
}

static struct count_target *
find_target(const struct counting *c, int cpu, const struct cgroup *cgroup)
{
	for (size_t i = 0; i < c->ntargets; i++)
		if (c->targets[i].cpu == cpu && c->targets[i].cgroup == cgroup)
			return &c->targets[i];
	return NULL;
}

static struct count_target *
add_target(struct counting *c, int cpu, const struct cgroup *cgroup)
{
	const bool threads = c->request->count.per_thread && cpu < 0;
	const struct pmc_counters_opts opts = { .size = sizeof(opts),
		.flags = PMC_COUNTERS_BOUNDS |
		    (threads ? PMC_COUNTERS_PER_THREAD : 0),
		.limit = c->request->count.counter_limit };
	struct count_target target = { .cpu = cpu, .cgroup = cgroup };

	if (!ARRAY_RESERVE(c->targets, c->targets_capacity, c->ntargets + 1)) {
		(void)failure_no_memory();
		return NULL;
	}
	if ((target.set = pmc_counters_create(&opts)) == NULL) {
		(void)refused();
		return NULL;
	}
	c->targets[c->ntargets] = target;
	return &c->targets[c->ntargets++];
}

static enum placement
placement_of(const struct counting *c, const struct event_request *event)
{
	return c->placements[event - c->request->events.items];
}

static int
add_event(struct counting *c, struct count_target *target,
    const struct event_request *event)
{
	const struct count count = { .request = event,
		.cpu = target->cpu,
		.cgroup =
		    target->cgroup != NULL ? target->cgroup->typed : NULL };
	const enum placement placement = placement_of(c, event);
	struct pmc_event_opts opts = event_opts(event);

	opts.flags &= ~(PMC_EVENT_EXIT_COUNTS | PMC_EVENT_SWITCH_COUNTS);
	if (placement == PLACE_SINGLY)
		opts.flags &= ~PMC_EVENT_MEMBER;
	if (placement != PLACE_PINNED && (opts.flags & PMC_EVENT_MEMBER) == 0)
		opts.flags |= PMC_EVENT_MUX;
	if (pmc_counters_add(target->set, event->spec, &opts) < 0)
		return refused();
	if (!ARRAY_RESERVE(
		target->positions, target->capacity, target->count + 1))
		return failure_no_memory();
	target->positions[target->count++] = c->totals.count;
	return count_list_add(&c->totals, &count);
}

static int
add_group_at(struct counting *c, const struct event_request *leader, int cpu,
    const struct cgroup *cgroup)
{
	const struct event_list *events = &c->request->events;
	struct count_target *target = find_target(c, cpu, cgroup);

	if (target == NULL && (target = add_target(c, cpu, cgroup)) == NULL)
		return -1;
	for (const struct event_request *event = leader;
	     event < events->items + events->count &&
	     event->group == leader->group;
	     event++)
		if (add_event(c, target, event) < 0)
			return -1;
	return 0;
}

static int
add_group(struct counting *c, const struct event_request *leader,
    const struct cgroups *cgroups)
{
	if (!leader->system)
		return add_group_at(c, leader, -1, NULL);
	for (size_t i = 0; i < cgroups->count; i++)
		if (add_group_at(c, leader, -1, &cgroups->items[i]) < 0)
			return -1;
	if (cgroups->count > 0)
		return 0;
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &leader->cpus) &&
		    add_group_at(c, leader, (int)cpu, NULL) < 0)
			return -1;
	return 0;
}

static int
prepare_target(struct count_target *target)
{
	struct pmc_target kernel_target = { .size = sizeof(kernel_target),
		.kind = PMC_TARGET_CPU,
		.id = target->cpu };

	target->readings = calloc(target->count, sizeof(*target->readings));
	if (target->readings == NULL)
		return failure_no_memory();
	if (target->cgroup != NULL)
		kernel_target =
		    (struct pmc_target) { .size = sizeof(kernel_target),
			    .kind = PMC_TARGET_CGROUP,
			    .path = target->cgroup->path };
	else if (target->cpu < 0)
		return 0;
	return pmc_counters_attach(target->set, &kernel_target) < 0 ?
	    refused() :
	    0;
}

/* As libpmc does for a CPU that comes back: the gap is enabled time. */
static void
add_late_start(const struct count_target *target, struct pmc_reading *r)
{
	const uint32_t kept =
	    r->flags & (PMC_READING_SPLIT | PMC_READING_BIASED);

	if (r->status == PMC_STATUS_UNAVAILABLE)
		return;
	(void)pmc_estimate(r->raw, r->enabled_ns + target->late_ns,
	    r->running_ns, r, sizeof(*r));
	r->flags |= kept;
	r->reason = target->late_reason;
}

static int
read_into(struct counting *c, read_fn *read, struct count_list *list)
{
	const bool interval = read == pmc_counters_read_interval;

	for (struct count_target *p = c->targets; p < c->targets + c->ntargets;
	     p++) {
		if (read(p->set, p->readings, p->count, sizeof(*p->readings)) <
		    0)
			return refused();
		for (size_t i = 0; i < p->count; i++) {
			struct count *count;

			if (p->positions[i] == NOWHERE)
				continue;
			count = &list->items[p->positions[i]];
			count->reading = p->readings[i];
			if (placement_of(c, count->request) == PLACE_SINGLY &&
			    count->request->role != GROUP_ALONE)
				count->reading.flags |= PMC_READING_SPLIT;
			if (p->late_ns > 0 &&
			    (!interval || p->late_in_interval || p->refused))
				add_late_start(p, &count->reading);
		}
		p->late_in_interval &= !interval;
	}
	return 0;
}

static bool
is_counted_elsewhere(const struct count_list *list, const struct count *count)
{
	if (count->cpu < 0 || count->reading.status != PMC_STATUS_UNAVAILABLE)
		return false;
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].request == count->request &&
		    list->items[i].reading.status != PMC_STATUS_UNAVAILABLE)
			return true;
	return false;
}

/* An uncore or energy event is counted through only some of the CPUs. */
static int
drop_idle_cpus(struct counting *c)
{
	struct count_list kept = { 0 };
	size_t *moved = calloc(c->totals.count, sizeof(*moved));
	int rc = moved != NULL ? read_into(c, pmc_counters_read, &c->totals) :
				 failure_no_memory();

	for (size_t i = 0; moved != NULL && rc == 0 && i < c->totals.count;
	     i++) {
		const struct count *count = &c->totals.items[i];

		moved[i] = is_counted_elsewhere(&c->totals, count) ? NOWHERE :
								     kept.count;
		if (moved[i] != NOWHERE)
			rc = count_list_add(&kept, count);
	}
	for (size_t p = 0; moved != NULL && rc == 0 && p < c->ntargets; p++)
		for (size_t i = 0; i < c->targets[p].count; i++)
			if (c->targets[p].positions[i] != NOWHERE)
				c->targets[p].positions[i] =
				    moved[c->targets[p].positions[i]];
	count_list_free(&c->totals);
	c->totals = kept;
	free(moved);
	return rc;
}

/* Gives each new total its interval. */
static int
extend_intervals(struct counting *c)
{
	for (size_t i = c->intervals.count; i < c->totals.count; i++)
		if (count_list_add(&c->intervals, &c->totals.items[i]) < 0)
			return -1;
	return 0;
}

static bool
leads_counted_group(const struct counting *c, const struct event_request *event)
{
	return event->role != GROUP_MEMBER && counting_takes(c->request, event);
}

int
counting_open(struct counting *counting, const struct run_request *request,
    const struct cgroups *cgroups)
{
	*counting = (struct counting) { .request = request,
		.cpus_checked_at = monotonic_ns(),
		.placements =
		    calloc(request->events.count, sizeof(enum placement)) };
	if (counting->placements == NULL)
		return failure_no_memory();
	pinning_choose(request, counting->placements);
	for (size_t i = 0; i < request->events.count; i++) {
		const struct event_request *event = &request->events.items[i];

		if (leads_counted_group(counting, event) &&
		    add_group(counting, event, cgroups) < 0)
			return -1;
	}
	for (size_t i = 0; i < counting->ntargets; i++)
		if (prepare_target(&counting->targets[i]) < 0)
			return -1;
	if (counting->ntargets > 1 && drop_idle_cpus(counting) < 0)
		return -1;
	return extend_intervals(counting);
}

int
counting_attach(struct counting *counting, const struct pmc_target *target)
{
	const struct count_target *processes = find_target(counting, -1, NULL);

	if (processes != NULL &&
	    pmc_counters_attach(processes->set, target) < 0)
		return refused();
	return 0;
}

static int
describe_place(struct counting *c, const struct count_target *target)
{
	for (size_t i = 0; i < target->count; i++) {
		const size_t at = target->positions[i];
		struct pmc_event_info info = { .size = sizeof(info) };

		if (at == NOWHERE)
			continue;
		if (pmc_counters_info(target->set, (int)i, &info) < 0)
			return refused();
		c->totals.items[at].info = info;
		if (at < c->intervals.count)
			c->intervals.items[at].info = info;
	}
	return 0;
}

int
counting_describe(struct counting *counting)
{
	for (size_t i = 0; i < counting->ntargets; i++)
		if (describe_place(counting, &counting->targets[i]) < 0)
			return -1;
	return 0;
}

static void
free_place(struct count_target *target)
{
	pmc_counters_release(target->set);
	free(target->positions);
	free(target->readings);
	free(target->late_reason);
}

static int
explain_late_start(struct count_target *target, uint64_t late_ns)
{
	const int length = target->refused ?
	    asprintf(&target->late_reason,
		"CPU %d came online, and cannot be counted: %s", target->cpu,
		failure_text()) :
	    asprintf(&target->late_reason,
		"CPU %d came online, and up to %" PRIu64 " ms went uncounted",
		target->cpu, late_ns / NS_PER_MS + 1);

	if (length < 0) {
		target->late_reason = NULL;
		return failure_no_memory();
	}
	target->late_ns = late_ns;
	target->late_in_interval = true;
	return 0;
}

/* Adds a CPU that was offline at the start, if some event is for all CPUs. */
static int
add_late_cpu(struct counting *c, int cpu, bool missed)
{
	const struct event_list *events = &c->request->events;
	const size_t before = c->totals.count;
	struct count_target *target;

	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].all_cpus &&
		    leads_counted_group(c, &events->items[i]) &&
		    add_group_at(c, &events->items[i], cpu, NULL) < 0)
			return -1;
	if ((target = find_target(c, cpu, NULL)) == NULL)
		return 0;
	target->refused = prepare_target(target) < 0;
	if (target->readings == NULL)
		return -1;
	if (target->refused && pmc_last_error()->code == ENODEV) {
		/* It is offline again. */
		free_place(&c->targets[--c->ntargets]);
		c->totals.count = before;
		return 0;
	}
	if (c->running && !target->refused &&
	    pmc_counters_start(target->set) < 0)
		return refused();
	if ((missed || target->refused) &&
	    explain_late_start(target, monotonic_ns() - c->cpus_checked_at) < 0)
		return -1;
	if (describe_place(c, target) < 0 || drop_idle_cpus(c) < 0)
		return -1;
	return extend_intervals(c);
}

/* `missed' says that the others have counted since the last check. */
static int
add_late_cpus(struct counting *c, bool missed)
{
	const uint64_t now = monotonic_ns();
	bool on_cpus = false;
	cpu_set_t online;

	for (size_t i = 0; i < c->ntargets; i++)
		on_cpus |= c->targets[i].cpu >= 0;
	CPU_ZERO(&online);
	if (on_cpus && cpus_online(&online) < 0)
		return -1;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET((size_t)cpu, &online) &&
		    find_target(c, cpu, NULL) == NULL &&
		    add_late_cpu(c, cpu, missed) < 0)
			return -1;
	c->cpus_checked_at = now;
	return 0;
}

uint64_t
counting_due_at(const struct counting *counting)
{
	for (size_t i = 0; counting->running && i < counting->ntargets; i++)
		if (counting->targets[i].cpu >= 0 ||
		    counting->targets[i].cgroup != NULL)
			return counting->cpus_checked_at + CPU_CHECK_PERIOD_NS;
	return UINT64_MAX;
}

int
counting_check_cpus(struct counting *counting)
{
	if (add_late_cpus(counting, true) < 0)
		return -1;
	/* A read makes libpmc reopen the events of a CPU that has come back. */
	for (struct count_target *p = counting->targets;
	     p < counting->targets + counting->ntargets; p++) {
		if (p->cpu < 0 && p->cgroup == NULL)
			continue;
		if (pmc_counters_read(p->set, p->readings, p->count,
			sizeof(*p->readings)) < 0)
			return refused();
	}
	return 0;
}

static int
for_each_set(struct counting *c, int (*call)(struct pmc_counters *))
{
	for (size_t i = 0; i < c->ntargets; i++)
		if (!c->targets[i].refused && call(c->targets[i].set) < 0)
			return refused();
	return 0;
}

int
counting_start(struct counting *counting)
{
	if (add_late_cpus(counting, false) < 0)
		return -1;
	counting->running = true;
	return for_each_set(counting, pmc_counters_start);
}

int
counting_stop(struct counting *counting)
{
	counting->running = false;
	if (for_each_set(counting, pmc_counters_stop) < 0)
		return -1;
	return add_late_cpus(counting, true);
}

int
counting_read_totals(struct counting *counting)
{
	return read_into(counting, pmc_counters_read, &counting->totals);
}

int
counting_read_intervals(struct counting *counting)
{
	return read_into(
	    counting, pmc_counters_read_interval, &counting->intervals);
}

/* Its index in the target's set, or -1. */
static int
index_at(const struct count_target *target, const struct count_list *list,
    const struct count *like)
{
	for (size_t i = 0; i < target->count; i++) {
		const size_t at = target->positions[i];

		if (at != NOWHERE && list->items[at].request == like->request &&
		    list->items[at].cgroup == like->cgroup)
			return (int)i;
	}
	return -1;
}

static double
width_at(
    const struct count_target *target, const struct count_list *list, int index)
{
	const struct count *count =
	    index >= 0 ? &list->items[target->positions[index]] : NULL;

	return count != NULL && count_has_bounds(count) ?
	    (double)(count->reading.high - count->reading.low) :
	    0;
}

double
counting_correlation(const struct counting *counting, bool interval,
    const struct count *a, const struct count *b)
{
	const struct count_list *list =
	    interval ? &counting->intervals : &counting->totals;
	double both = 0, square_a = 0, square_b = 0;

	for (const struct count_target *p = counting->targets;
	     p < counting->targets + counting->ntargets; p++) {
		const int i = index_at(p, list, a), j = index_at(p, list, b);
		const double x = width_at(p, list, i), y = width_at(p, list, j);
		double r = 0;

		if (x * y > 0 &&
		    pmc_counters_correlation(p->set, i, j,
			interval ? PMC_CORRELATION_INTERVAL : 0, &r) < 0)
			return NAN;
		both += r * x * y;
		square_a += x * x;
		square_b += y * y;
	}
	return square_a * square_b > 0 ? both / sqrt(square_a * square_b) : NAN;
}

struct thread_visit {
	struct counting *counting;
	const struct count_target *target;
	int rc;
};

static int
keep_thread(void *arg, int32_t pid, int32_t tid, const char *name, int index,
    const struct pmc_reading *reading)
{
	struct thread_visit *visit = arg;
	struct count count =
	    visit->counting->totals.items[visit->target->positions[index]];

	count.pid = pid;
	count.tid = tid;
	count.reading = *reading;
	(void)snprintf(
	    count.thread, sizeof(count.thread), "%s", name != NULL ? name : "");
	visit->rc = count_list_add(&visit->counting->threads, &count);
	return visit->rc;
}

int
counting_read_threads(struct counting *counting)
{
	struct thread_visit visit = { counting, find_target(counting, -1, NULL),
		0 };

	counting->threads.count = 0;
	if (visit.target == NULL)
		return 0;
	if (pmc_counters_threads(visit.target->set, keep_thread, &visit) < 0 &&
	    visit.rc == 0)
		return refused();
	count_list_sort_threads(&counting->threads);
	return visit.rc;
}

void
counting_close(struct counting *counting)
{
	for (size_t i = 0; i < counting->ntargets; i++)
		free_place(&counting->targets[i]);
	free(counting->placements);
	free(counting->targets);
	count_list_free(&counting->totals);
	count_list_free(&counting->intervals);
	count_list_free(&counting->threads);
	*counting = (struct counting) { 0 };
}
