/* Making a set, adding its events, and releasing it. */
#include <errno.h>
#include <sys/pmc.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/sized_struct.h"
#include "pmc/counter/attach.h"
#include "pmc/counter/counter.h"
#include "pmc/counter/hotplug.h"
#include "pmc/counter/lock.h"
#include "pmc/counter/mux_thread.h"
#include "pmc/counter/per_thread.h"
#include "pmc/counter/switch_count.h"
#include "pmc/counter/user_read.h"
#include "pmc/kernel/library_thread.h"

#define SET_FLAGS \
	(PMC_COUNTERS_BOUNDS | PMC_COUNTERS_USER_READ | PMC_COUNTERS_PER_THREAD)
#define LEADER_FLAGS \
	(PMC_EVENT_MUX | PMC_EVENT_NO_SPLIT | PMC_EVENT_DESCENDANTS)
#define EVENT_FLAGS                                             \
	(LEADER_FLAGS | PMC_EVENT_MEMBER | PMC_EVENT_OPTIONAL | \
	    PMC_EVENT_COUNT_ONLY | PMC_EVENT_SYSTEM)

enum { EVENTS_MAX = 4096, SLICE_US_MIN = 50 };

static pthread_mutex_t sets_lock = PTHREAD_MUTEX_INITIALIZER;
static struct pmc_counters *sets;

static void
before_fork(void)
{
	pthread_mutex_lock(&sets_lock);
	for (struct pmc_counters *set = sets; set != NULL; set = set->next)
		pthread_mutex_lock(&set->lock);
	pmci_reservations_lock();
}

static void
after_fork(void)
{
	pmci_reservations_unlock();
	for (struct pmc_counters *set = sets; set != NULL; set = set->next)
		pthread_mutex_unlock(&set->lock);
	pthread_mutex_unlock(&sets_lock);
}

static void
in_child(void)
{
	for (struct pmc_counters *set = sets; set != NULL; set = set->next) {
		set->forked = set->attached;
		set->user_read.reader = set->user_read.owner = NULL;
	}
	after_fork();
}

/*
 * Handlers that are registered first take their locks last. These must come
 * after those of whatever calls a set, and before those of what a set calls.
 */
__attribute__((constructor(101))) static void
watch_forks(void)
{
	pmci_watch_forks();
	(void)pthread_atfork(before_fork, after_fork, in_child);
}

static int
check_options(const struct pmc_counters_opts *opts)
{
	if ((opts->flags & ~SET_FLAGS) != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "unknown flags %#x for a set of counters",
		    opts->flags & ~SET_FLAGS);
	if (opts->slice_us > 0 && opts->slice_us < SLICE_US_MIN)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a turn cannot be shorter than %d microseconds",
		    SLICE_US_MIN);
	return 0;
}

struct pmc_counters *
pmc_counters_create(const struct pmc_counters_opts *opts)
{
	struct pmc_counters_opts ours;
	struct pmc_counters *set;

	if (pmci_struct_in(&ours, sizeof(ours), opts) < 0 ||
	    check_options(&ours) < 0)
		return NULL;
	if ((set = calloc(1, sizeof(*set))) == NULL) {
		(void)pmci_no_memory();
		return NULL;
	}
	set->opts = ours;
	set->mux_thread.wake = set->mux_thread.epoll = -1;
	set->rotation.random = monotonic_ns();
	pthread_mutex_init(&set->lock, NULL);
	pthread_mutex_lock(&sets_lock);
	if ((set->next = sets) != NULL)
		sets->link = &set->next;
	set->link = &sets;
	sets = set;
	pthread_mutex_unlock(&sets_lock);
	return set;
}

void
pmci_counters_need_whole_targets(struct pmc_counters *set)
{
	set->needs_whole_targets = true;
}

static void
free_counter(struct pmci_counter *counter)
{
	if (counter->event == NULL) {
		free((void *)counter->info.name);
		free((void *)counter->info.spec);
	}
	pmci_event_free(counter->event);
	free(counter->refusal);
}

static int
check_counter(const struct pmc_counters *set, uint32_t flags)
{
	if ((flags & ~EVENT_FLAGS) != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "event flags %#x are not for counting",
		    flags & ~EVENT_FLAGS);
	if (set->attached) {
		(void)pmci_fail(EBUSY, PMC_CAUSE_USAGE,
		    "cannot add an event to a set that has been attached");
		return pmci_remedy("add every event first");
	}
	if ((flags & PMC_EVENT_MEMBER) != 0 && set->ncounters == 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "the first event has no group to join");
	if (set->ncounters == EVENTS_MAX)
		return pmci_fail(E2BIG, PMC_CAUSE_USAGE,
		    "a set holds at most %d events", EVENTS_MAX);
	return 0;
}

static int
append(struct pmc_counters *set, const struct pmci_counter *model)
{
	struct pmci_counter *counter;

	if (check_counter(set, model->flags) < 0)
		return -1;
	if (!ARRAY_RESERVE(set->counters, set->capacity, set->ncounters + 1))
		return pmci_no_memory();
	counter = &set->counters[set->ncounters];
	*counter = *model;
	if ((counter->flags & PMC_EVENT_MEMBER) != 0) {
		counter->flags = (counter->flags & ~LEADER_FLAGS) |
		    (counter[-1].flags & LEADER_FLAGS);
		counter->info.group = counter[-1].info.group;
	} else if (set->ncounters > 0) {
		counter->info.group = counter[-1].info.group + 1;
	}
	if (pmci_plan_admit(
		set->counters, set->ncounters + 1, set->opts.limit) < 0 &&
	    ((counter->flags & PMC_EVENT_OPTIONAL) == 0 ||
		pmci_failed_for_shortage() || pmci_counter_refuse(counter) < 0))
		return -1;
	return (int)set->ncounters++;
}

/* Takes the counter over, even on failure. */
static int
adopt(struct pmc_counters *set, struct pmci_counter *counter)
{
	int index = pmci_set_enter(set);

	if (index == 0)
		index = pmci_set_leave(set, append(set, counter));
	if (index < 0)
		free_counter(counter);
	return index;
}

int
pmci_counters_adopt(
    struct pmc_counters *set, struct pmci_event *event, uint32_t flags)
{
	struct pmci_counter counter = {
		.event = event, .info = event->info, .flags = flags
	};

	return adopt(set, &counter);
}

/* An optional event that could not be resolved. */
static int
add_absent(struct pmc_counters *set, const char *spec,
    const struct pmc_event_opts *opts)
{
	struct pmci_counter counter = { .flags = opts->flags,
		.info = { .size = sizeof(counter.info),
		    .name = strdup(opts->name != NULL ? opts->name : spec),
		    .spec = strdup(spec),
		    .unit = "",
		    .scale = 1,
		    .pmc_class = PMC_CLASS_SOFT,
		    .width = 64 } };

	if (counter.info.name != NULL && counter.info.spec != NULL &&
	    pmci_counter_refuse(&counter) == 0)
		return adopt(set, &counter);
	free_counter(&counter);
	return pmci_no_memory();
}

int
pmc_counters_add(struct pmc_counters *set, const char *spec,
    const struct pmc_event_opts *opts)
{
	struct pmc_event_opts ours;
	struct pmci_event *event;

	if (set == NULL || spec == NULL)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "the %s is NULL",
		    set == NULL ? "set of counters" : "event's name");
	if (pmci_struct_in(&ours, sizeof(ours), opts) < 0)
		return -1;
	event = pmci_event_resolve(spec,
	    &(struct pmci_event_use) {
		.system = (ours.flags & PMC_EVENT_SYSTEM) != 0,
		.name = ours.name,
		.filter = ours.filter });
	if (event != NULL)
		return pmci_counters_adopt(set, event, ours.flags);
	if ((ours.flags & PMC_EVENT_OPTIONAL) == 0 ||
	    pmci_failed_for_shortage() ||
	    pmc_last_error()->cause == PMC_CAUSE_USAGE)
		return -1;
	return add_absent(set, spec, &ours);
}

int
pmc_counters_info(
    const struct pmc_counters *set, int index, struct pmc_event_info *info)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	if (index < 0 || (size_t)index >= set->ncounters)
		return pmci_set_leave(set,
		    pmci_fail(EINVAL, PMC_CAUSE_USAGE,
			"the set has no event %d", index));
	return pmci_set_leave(set,
	    pmci_struct_out(info, &set->counters[index].info, sizeof(*info)));
}

void
pmc_counters_release(struct pmc_counters *set)
{
	const int saved = errno;

	if (set == NULL)
		return;
	pmci_mux_thread_end(set);
	pthread_mutex_lock(&sets_lock);
	if ((*set->link = set->next) != NULL)
		set->next->link = set->link;
	pthread_mutex_unlock(&sets_lock);
	pmci_user_read_free(set);
	pmci_set_free_attachments(set);
	pmci_hotplug_free(set);
	pmci_switch_counts_free(set);
	pmci_thread_tables_free(set);
	pmci_plan_free(&set->plan);
	for (size_t i = 0; i < set->ncounters; i++)
		free_counter(&set->counters[i]);
	free(set->counters);
	pthread_mutex_destroy(&set->lock);
	free(set);
	errno = saved;
}
