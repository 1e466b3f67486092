/*
 * Entering and leaving regions. Each thread has its own tree and counters, and
 * takes the common lock only for a region that is new to it.
 */
#include "pmc/region/region.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "pmc/kernel/library_thread.h"
#include "pmc/region/marks.h"

struct measured_thread {
	struct measured_thread *next; /* of its regions */
	struct measured_thread *next_live,
	    **live_link; /* while it has counters */
	struct pmc_counters *counters;
	struct pmci_mark_writer *marks; /* NULL with no recorder */
	pthread_mutex_t totals_lock;
	struct pmci_region_thread thread;
	struct pmci_region_node *inside;
	/* Ends still to come for a begin that failed, and for those within. */
	size_t skipped;
};

struct pmc_regions {
	struct pmc_regions *next, **link;
	pthread_key_t key;
	bool forked; /* the threads are the parent's */
	struct measured_thread *threads, **end;
	size_t nthreads;
	uint64_t missed;
	struct pmci_region_events events;
};

/* Covers the lists of threads, and the shape of every tree. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pmc_regions *all_regions;
static struct measured_thread *live;

static void
lock_all(void)
{
	pthread_mutex_lock(&lock);
}

static void
unlock_all(void)
{
	pthread_mutex_unlock(&lock);
}

static void
in_child(void)
{
	for (struct pmc_regions *r = all_regions; r != NULL; r = r->next) {
		(void)pthread_setspecific(r->key, NULL);
		r->forked = true;
	}
	unlock_all();
}

static void
watch_forks(void)
{
	pmci_watch_forks();
	(void)pthread_atfork(lock_all, unlock_all, in_child);
}

static void
close_counters(struct measured_thread *mt)
{
	if (mt->counters == NULL)
		return;
	pmc_counters_release(mt->counters);
	mt->counters = NULL;
	pmci_marks_close(mt->marks);
	mt->marks = NULL;
	if ((*mt->live_link = mt->next_live) != NULL)
		mt->next_live->live_link = mt->live_link;
}

/* The thread's state may have been freed by a release that raced with this
 * exit. */
static void
at_thread_exit(void *arg)
{
	lock_all();
	for (struct measured_thread *mt = live; mt != NULL;
	     mt = mt->next_live) {
		if (mt == arg && mt->thread.tid == gettid()) {
			close_counters(mt);
			break;
		}
	}
	unlock_all();
}

static void
drop_threads(struct pmc_regions *regions)
{
	while (regions->threads != NULL) {
		struct measured_thread *mt = regions->threads;

		regions->threads = mt->next;
		close_counters(mt);
		pmci_region_tree_free(&mt->thread.tree);
		free(mt);
	}
	regions->end = &regions->threads;
	regions->nthreads = 0;
}

/* A forked child starts with an empty table. Needs the lock. */
static void
reset_after_fork(struct pmc_regions *regions)
{
	if (!regions->forked)
		return;
	drop_threads(regions);
	regions->missed = 0;
	regions->forked = false;
}

static void
link_thread(struct pmc_regions *regions, struct measured_thread *mt)
{
	reset_after_fork(regions);
	*regions->end = mt;
	regions->end = &mt->next;
	regions->nthreads++;
	if ((mt->next_live = live) != NULL)
		live->live_link = &mt->next_live;
	mt->live_link = &live;
	live = mt;
}

static struct measured_thread *
new_thread(struct pmc_regions *regions)
{
	struct measured_thread *mt = calloc(1, sizeof(*mt));

	if (mt == NULL || pthread_setspecific(regions->key, mt) != 0) {
		free(mt);
		(void)pmci_no_memory();
		return NULL;
	}
	if ((mt->counters = pmci_region_events_open(&regions->events)) ==
	    NULL) {
		(void)pthread_setspecific(regions->key, NULL);
		free(mt);
		return NULL;
	}
	mt->marks = pmci_marks_open();
	pthread_mutex_init(&mt->totals_lock, NULL);
	mt->thread.tid = gettid();
	mt->thread.tree.nevents = regions->events.count;
	(void)prctl(PR_GET_NAME, mt->thread.name);
	lock_all();
	link_thread(regions, mt);
	unlock_all();
	return mt;
}

struct pmc_regions *
pmc_regions_create(const char *events)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct pmc_regions *regions = calloc(1, sizeof(*regions));
	int code;

	if (regions == NULL) {
		(void)pmci_no_memory();
		return NULL;
	}
	if ((code = pthread_key_create(&regions->key, at_thread_exit)) != 0) {
		free(regions);
		(void)pmci_fail(code, PMC_CAUSE_MEMORY,
		    "the process has no key left for thread-specific data");
		return NULL;
	}
	pthread_once(&once, watch_forks);
	regions->end = &regions->threads;
	lock_all();
	if ((regions->next = all_regions) != NULL)
		all_regions->link = &regions->next;
	regions->link = &all_regions;
	all_regions = regions;
	unlock_all();
	/* This thread's counters open now, so that a refusal comes from here.
	 */
	if (pmci_region_events_parse(&regions->events, events) == 0 &&
	    new_thread(regions) != NULL)
		return regions;
	pmc_regions_release(regions);
	errno = pmc_last_error()->code;
	return NULL;
}

void
pmc_regions_release(struct pmc_regions *regions)
{
	if (regions == NULL)
		return;
	lock_all();
	(void)pthread_key_delete(regions->key);
	drop_threads(regions);
	if ((*regions->link = regions->next) != NULL)
		regions->next->link = regions->link;
	unlock_all();
	pmc_counters_release(regions->events.model);
	free(regions);
}

/* Keeps the reason why pmc_regions_create() gave NULL, if it did. */
static int
no_regions(void)
{
	static const char prefix[] = "the regions are NULL";
	const char *before = pmc_last_error()->message;

	if (strncmp(before, prefix, strlen(prefix)) == 0)
		return pmci_recode(EINVAL);
	return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "%s%s%s", prefix,
	    before[0] != '\0' ? "; the failure before was: " : "", before);
}

static int
miss(struct pmc_regions *regions)
{
	lock_all();
	reset_after_fork(regions);
	regions->missed++;
	unlock_all();
	return -1;
}

static int
take_counts(const struct measured_thread *mt, struct pmci_region_count *counts)
{
	struct pmc_reading readings[PMC_REGION_EVENTS_MAX];
	const size_t n = mt->thread.tree.nevents;

	if (pmc_counters_read(mt->counters, readings, n, sizeof(readings[0])) <
	    0)
		return -1;
	for (size_t i = 0; i < n; i++) {
		const struct pmc_reading *r = &readings[i];

		if (r->status == PMC_STATUS_UNAVAILABLE) {
			(void)pmci_fail(
			    EIO, PMC_CAUSE_UNSUPPORTED, "%s", r->reason);
			return -1;
		}
		counts[i] = (struct pmci_region_count) { r->raw, r->enabled_ns,
			r->status == PMC_STATUS_EXACT ? r->enabled_ns :
							r->running_ns };
	}
	return 0;
}

static struct pmci_region_node *
node_for(struct measured_thread *mt, const char *name)
{
	struct pmci_region_tree *tree = &mt->thread.tree;
	struct pmci_region_node *node;

	if (name == NULL ||
	    strnlen(name, PMC_REGION_NAME_MAX + 1) > PMC_REGION_NAME_MAX) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a region needs a name, of at most %d bytes",
		    PMC_REGION_NAME_MAX);
		return NULL;
	}
	if (mt->inside != NULL &&
	    mt->inside->depth + 1 == PMC_REGION_DEPTH_MAX) {
		(void)pmci_fail(E2BIG, PMC_CAUSE_USAGE,
		    "regions nest at most %d deep", PMC_REGION_DEPTH_MAX);
		return NULL;
	}
	if ((node = pmci_region_find(tree, mt->inside, name)) != NULL)
		return node;
	lock_all();
	node = pmci_region_add(tree, mt->inside, name);
	unlock_all();
	return node;
}

static int
within_failed(void)
{
	return pmci_fail(ECANCELED, PMC_CAUSE_USAGE,
	    "this region, or one around it, failed to begin");
}

static int
enter(struct measured_thread *mt, const char *name)
{
	struct pmci_region_node *node;

	if (mt->skipped > 0)
		return within_failed();
	if ((node = node_for(mt, name)) == NULL)
		return -1;
	/* Last, so that the region holds as little of this call as can be. */
	node->entered_at = monotonic_ns();
	if (take_counts(mt, node->counts + mt->thread.tree.nevents) < 0)
		return -1;
	mt->inside = node;
	if (mt->marks != NULL)
		pmci_marks_begin(mt->marks, node);
	return 0;
}

int
pmc_region_begin(struct pmc_regions *regions, const char *name)
{
	struct measured_thread *mt;

	if (regions == NULL)
		return no_regions();
	if ((mt = pthread_getspecific(regions->key)) == NULL &&
	    (mt = new_thread(regions)) == NULL)
		return miss(regions);
	if (enter(mt, name) == 0)
		return 0;
	mt->skipped++;
	return miss(regions);
}

static uint64_t
growth(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

static int
add_visit(struct measured_thread *mt, struct pmci_region_node *node,
    const struct pmci_region_count *now, uint64_t wall)
{
	const size_t n = mt->thread.tree.nevents;

	pthread_mutex_lock(&mt->totals_lock);
	if (pmci_histogram_add(&node->durations, wall) < 0) {
		pthread_mutex_unlock(&mt->totals_lock);
		return -1;
	}
	node->calls++;
	node->wall_ns += wall;
	for (size_t i = 0; i < n; i++) {
		const struct pmci_region_count *then = &node->counts[n + i];

		node->counts[i].raw += growth(then->raw, now[i].raw);
		node->counts[i].enabled +=
		    growth(then->enabled, now[i].enabled);
		node->counts[i].running +=
		    growth(then->running, now[i].running);
	}
	pthread_mutex_unlock(&mt->totals_lock);
	return 0;
}

int
pmc_region_end(struct pmc_regions *regions, const char *name)
{
	struct pmci_region_count now[PMC_REGION_EVENTS_MAX];
	struct pmci_region_node *node;
	struct measured_thread *mt;
	uint64_t left_at;
	int rc;

	if (regions == NULL)
		return no_regions();
	mt = pthread_getspecific(regions->key);
	if (mt != NULL && mt->skipped > 0) {
		mt->skipped--;
		return within_failed();
	}
	if (mt == NULL || (node = mt->inside) == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "this thread is in no region");
	rc = take_counts(mt, now);
	if (name != NULL && strcmp(name, node->name) != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "the innermost region is \"%.200s\", not \"%.200s\"",
		    node->name, name);
	mt->inside = node->parent;
	left_at = monotonic_ns();
	if (mt->marks != NULL)
		pmci_marks_end(mt->marks, node, left_at);
	if (rc < 0 || add_visit(mt, node, now, left_at - node->entered_at) < 0)
		return miss(regions);
	return 0;
}

static int
copy_thread(struct pmci_region_table *table, struct measured_thread *mt)
{
	struct pmci_region_thread *copy = &table->threads[table->count];
	int rc;

	if (mt->thread.tree.count == 0)
		return 0;
	table->count++;
	copy->tid = mt->thread.tid;
	memcpy(copy->name, mt->thread.name, sizeof(copy->name));
	copy->tree.nevents = table->events->count;
	pthread_mutex_lock(&mt->totals_lock);
	rc = pmci_region_merge(&copy->tree, &mt->thread.tree);
	pthread_mutex_unlock(&mt->totals_lock);
	return rc < 0 ? -1 :
			pmci_region_merge(&table->threads[0].tree, &copy->tree);
}

static int
copy_threads(const struct pmc_regions *regions, struct pmci_region_table *table)
{
	table->threads = calloc(regions->nthreads + 1, sizeof(*table->threads));
	if (table->threads == NULL)
		return pmci_no_memory();
	table->threads[0].tid = PMC_REGION_ALL_THREADS;
	table->threads[0].tree.nevents = regions->events.count;
	table->count = 1;
	for (struct measured_thread *mt = regions->threads; mt != NULL;
	     mt = mt->next)
		if (copy_thread(table, mt) < 0)
			return -1;
	return 0;
}

int
pmci_region_table_take(
    struct pmc_regions *regions, struct pmci_region_table *table)
{
	int rc;

	*table = (struct pmci_region_table) { 0 };
	if (regions == NULL)
		return no_regions();
	table->events = &regions->events;
	lock_all();
	reset_after_fork(regions);
	table->missed = regions->missed;
	rc = copy_threads(regions, table);
	unlock_all();
	return rc;
}
