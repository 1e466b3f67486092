#include "pmcstat/count/counting.h"

#include "analysis/util/failure.h"
#include "base/array.h"

#define NOWHERE SIZE_MAX

/* The processes, one CPU or one cgroup, and the set that counts there. */
struct place {
	int cpu;
	const struct cgroup *cgroup;
	struct pmc_counters *set;
	size_t *positions; /* of each of its events in the lists, or NOWHERE */
	size_t count, capacity;
	struct pmc_reading *readings;
};

typedef int read_fn(
    struct pmc_counters *, struct pmc_reading *, size_t, size_t);

static int
refused(void)
{
	return fail_from_pmc(pmc_last_error()->cause == PMC_CAUSE_TARGET ?
		EX_DATAERR :
		EX_OSERR);
}

bool
counting_takes(const struct options *options, const struct event_request *event)
{
	return !event_is_recorded(event) ||
	    (event->use == USE_COUNT &&
		(options->format_named || options->per_thread ||
		    options->prometheus != NULL));
}

static struct place *
find_place(const struct counting *c, int cpu, const struct cgroup *cgroup)
{
	for (size_t i = 0; i < c->nplaces; i++)
		if (c->places[i].cpu == cpu && c->places[i].cgroup == cgroup)
			return &c->places[i];
	return NULL;
}

static struct place *
add_place(struct counting *c, int cpu, const struct cgroup *cgroup)
{
	const bool threads = c->options->per_thread && cpu < 0;
	const struct pmc_counters_opts opts = { .size = sizeof(opts),
		.flags = PMC_COUNTERS_BOUNDS |
		    (threads ? PMC_COUNTERS_PER_THREAD : 0),
		.limit = c->options->counter_limit };
	struct place place = { .cpu = cpu, .cgroup = cgroup };

	if (!ARRAY_RESERVE(c->places, c->places_capacity, c->nplaces + 1)) {
		(void)fail_no_memory();
		return NULL;
	}
	if ((place.set = pmc_counters_create(&opts)) == NULL) {
		(void)refused();
		return NULL;
	}
	c->places[c->nplaces] = place;
	return &c->places[c->nplaces++];
}

static int
add_event(
    struct counting *c, struct place *place, const struct event_request *event)
{
	const struct count count = { .request = event,
		.cpu = place->cpu,
		.cgroup = place->cgroup != NULL ? place->cgroup->typed : NULL };
	struct pmc_event_opts opts = event_opts(event);

	opts.flags &= ~(PMC_EVENT_EXIT_COUNTS | PMC_EVENT_SWITCH_COUNTS);
	if (event->role != GROUP_MEMBER)
		opts.flags |= PMC_EVENT_MUX;
	if (pmc_counters_add(place->set, event->spec, &opts) < 0)
		return refused();
	if (!ARRAY_RESERVE(place->positions, place->capacity, place->count + 1))
		return fail_no_memory();
	place->positions[place->count++] = c->totals.count;
	return count_list_add(&c->totals, &count);
}

static int
add_group_at(struct counting *c, const struct event_request *leader, int cpu,
    const struct cgroup *cgroup)
{
	const struct event_list *events = &c->options->events;
	struct place *place = find_place(c, cpu, cgroup);

	if (place == NULL && (place = add_place(c, cpu, cgroup)) == NULL)
		return -1;
	for (const struct event_request *event = leader;
	     event < events->items + events->count &&
	     event->group == leader->group;
	     event++)
		if (add_event(c, place, event) < 0)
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
prepare_place(struct place *place)
{
	struct pmc_target target = {
		.size = sizeof(target), .kind = PMC_TARGET_CPU, .id = place->cpu
	};

	place->readings = calloc(place->count, sizeof(*place->readings));
	if (place->readings == NULL)
		return fail_no_memory();
	if (place->cgroup != NULL)
		target = (struct pmc_target) { .size = sizeof(target),
			.kind = PMC_TARGET_CGROUP,
			.path = place->cgroup->path };
	else if (place->cpu < 0)
		return 0;
	return pmc_counters_attach(place->set, &target) < 0 ? refused() : 0;
}

static int
read_into(struct counting *c, read_fn *read, struct count_list *list)
{
	for (const struct place *p = c->places; p < c->places + c->nplaces;
	     p++) {
		if (read(p->set, p->readings, p->count, sizeof(*p->readings)) <
		    0)
			return refused();
		for (size_t i = 0; i < p->count; i++)
			if (p->positions[i] != NOWHERE)
				list->items[p->positions[i]].reading =
				    p->readings[i];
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
				 fail_no_memory();

	for (size_t i = 0; moved != NULL && rc == 0 && i < c->totals.count;
	     i++) {
		const struct count *count = &c->totals.items[i];

		moved[i] = is_counted_elsewhere(&c->totals, count) ? NOWHERE :
								     kept.count;
		if (moved[i] != NOWHERE)
			rc = count_list_add(&kept, count);
	}
	for (size_t p = 0; moved != NULL && rc == 0 && p < c->nplaces; p++)
		for (size_t i = 0; i < c->places[p].count; i++)
			c->places[p].positions[i] =
			    moved[c->places[p].positions[i]];
	count_list_free(&c->totals);
	c->totals = kept;
	free(moved);
	return rc;
}

int
counting_open(struct counting *counting, const struct options *options,
    const struct cgroups *cgroups)
{
	*counting = (struct counting) { .options = options };
	for (size_t i = 0; i < options->events.count; i++) {
		const struct event_request *event = &options->events.items[i];

		if (event->role != GROUP_MEMBER &&
		    counting_takes(options, event) &&
		    add_group(counting, event, cgroups) < 0)
			return -1;
	}
	for (size_t i = 0; i < counting->nplaces; i++)
		if (prepare_place(&counting->places[i]) < 0)
			return -1;
	if (counting->nplaces > 1 && drop_idle_cpus(counting) < 0)
		return -1;
	for (size_t i = 0; i < counting->totals.count; i++)
		if (count_list_add(
			&counting->intervals, &counting->totals.items[i]) < 0)
			return -1;
	return 0;
}

int
counting_attach(struct counting *counting, const struct pmc_target *target)
{
	const struct place *place = find_place(counting, -1, NULL);

	if (place != NULL && pmc_counters_attach(place->set, target) < 0)
		return refused();
	return 0;
}

int
counting_describe(struct counting *counting)
{
	for (size_t at = 0; at < counting->nplaces; at++) {
		const struct place *p = &counting->places[at];

		for (size_t i = 0; i < p->count; i++) {
			struct pmc_event_info info = { .size = sizeof(info) };

			if (p->positions[i] == NOWHERE)
				continue;
			if (pmc_counters_info(p->set, (int)i, &info) < 0)
				return refused();
			counting->totals.items[p->positions[i]].info = info;
			counting->intervals.items[p->positions[i]].info = info;
		}
	}
	return 0;
}

static int
for_each_set(struct counting *c, int (*call)(struct pmc_counters *))
{
	for (size_t i = 0; i < c->nplaces; i++)
		if (call(c->places[i].set) < 0)
			return refused();
	return 0;
}

int
counting_start(struct counting *counting)
{
	return for_each_set(counting, pmc_counters_start);
}

int
counting_stop(struct counting *counting)
{
	return for_each_set(counting, pmc_counters_stop);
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

struct thread_visit {
	struct counting *counting;
	const struct place *place;
	int rc;
};

static int
keep_thread(void *arg, int32_t pid, int32_t tid, const char *name, int index,
    const struct pmc_reading *reading)
{
	struct thread_visit *visit = arg;
	struct count count =
	    visit->counting->totals.items[visit->place->positions[index]];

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
	struct thread_visit visit = { counting, find_place(counting, -1, NULL),
		0 };

	counting->threads.count = 0;
	if (visit.place == NULL)
		return 0;
	if (pmc_counters_threads(visit.place->set, keep_thread, &visit) < 0 &&
	    visit.rc == 0)
		return refused();
	count_list_sort_threads(&counting->threads);
	return visit.rc;
}

void
counting_close(struct counting *counting)
{
	for (size_t i = 0; i < counting->nplaces; i++) {
		pmc_counters_release(counting->places[i].set);
		free(counting->places[i].positions);
		free(counting->places[i].readings);
	}
	free(counting->places);
	count_list_free(&counting->totals);
	count_list_free(&counting->intervals);
	count_list_free(&counting->threads);
	*counting = (struct counting) { 0 };
}
