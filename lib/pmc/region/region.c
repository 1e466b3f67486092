/*
 * Entering and leaving regions. Each thread has a track of its own, and takes
 * the common lock only for a region that is new to it.
 */
#include "pmc/region/region.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "pmc/kernel/library_thread.h"

struct track {
	struct track *next;                   /* of its regions */
	struct track *next_live, **live_link; /* while it has counters */
	struct pmc_counters *counters;
	pthread_mutex_t totals_lock;
	struct pmci_region_thread thread;
	struct pmci_region_node *inside;
	/* Ends still to come for a begin that failed, and for those within. */
	size_t skipped;
};

struct pmc_regions {
	struct pmc_regions *next, **link;
	pthread_key_t key;
	bool forked; /* the tracks are the parent's */
	struct track *tracks, **end;
	size_t ntracks;
	uint64_t missed;
	struct pmci_region_events events;
};

/* Covers the lists of tracks, and the shape of every tree. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pmc_regions *all_regions;
static struct track *live;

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
close_counters(struct track *track)
{
	if (track->counters == NULL)
		return;
	pmc_counters_release(track->counters);
	track->counters = NULL;
	if ((*track->live_link = track->next_live) != NULL)
		track->next_live->live_link = track->live_link;
}

/* The track may have been freed by a release that raced with this exit. */
static void
at_thread_exit(void *arg)
{
	lock_all();
	for (struct track *track = live; track != NULL;
	     track = track->next_live) {
		if (track == arg && track->thread.tid == gettid()) {
			close_counters(track);
			break;
		}
	}
	unlock_all();
}

static void
drop_tracks(struct pmc_regions *regions)
{
	while (regions->tracks != NULL) {
		struct track *track = regions->tracks;

		regions->tracks = track->next;
		close_counters(track);
		pmci_region_tree_free(&track->thread.tree);
		free(track);
	}
	regions->end = &regions->tracks;
	regions->ntracks = 0;
}

/* A forked child starts with an empty table. Needs the lock. */
static void
leave_parent(struct pmc_regions *regions)
{
	if (!regions->forked)
		return;
	drop_tracks(regions);
	regions->missed = 0;
	regions->forked = false;
}

static void
enlist(struct pmc_regions *regions, struct track *track)
{
	leave_parent(regions);
	*regions->end = track;
	regions->end = &track->next;
	regions->ntracks++;
	if ((track->next_live = live) != NULL)
		live->live_link = &track->next_live;
	track->live_link = &live;
	live = track;
}

static struct track *
new_track(struct pmc_regions *regions)
{
	struct track *track = calloc(1, sizeof(*track));

	if (track == NULL || pthread_setspecific(regions->key, track) != 0) {
		free(track);
		(void)pmci_no_memory();
		return NULL;
	}
	if ((track->counters = pmci_region_events_open(&regions->events)) ==
	    NULL) {
		(void)pthread_setspecific(regions->key, NULL);
		free(track);
		return NULL;
	}
	pthread_mutex_init(&track->totals_lock, NULL);
	track->thread.tid = gettid();
	track->thread.tree.nevents = regions->events.count;
	(void)prctl(PR_GET_NAME, track->thread.name);
	lock_all();
	enlist(regions, track);
	unlock_all();
	return track;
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
	regions->end = &regions->tracks;
	lock_all();
	if ((regions->next = all_regions) != NULL)
		all_regions->link = &regions->next;
	regions->link = &all_regions;
	all_regions = regions;
	unlock_all();
	/* This thread's counters open now, so that a refusal comes from here.
	 */
	if (pmci_region_events_parse(&regions->events, events) == 0 &&
	    new_track(regions) != NULL)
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
	drop_tracks(regions);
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
	leave_parent(regions);
	regions->missed++;
	unlock_all();
	return -1;
}

static int
take_counts(const struct track *track, struct pmci_region_count *counts)
{
	struct pmc_reading readings[PMC_REGION_EVENTS_MAX];
	const size_t n = track->thread.tree.nevents;

	if (pmc_counters_read(
		track->counters, readings, n, sizeof(readings[0])) < 0)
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
node_for(struct track *track, const char *name)
{
	struct pmci_region_tree *tree = &track->thread.tree;
	struct pmci_region_node *node;

	if (name == NULL ||
	    strnlen(name, PMC_REGION_NAME_MAX + 1) > PMC_REGION_NAME_MAX) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a region needs a name, of at most %d bytes",
		    PMC_REGION_NAME_MAX);
		return NULL;
	}
	if (track->inside != NULL &&
	    track->inside->depth + 1 == PMC_REGION_DEPTH_MAX) {
		(void)pmci_fail(E2BIG, PMC_CAUSE_USAGE,
		    "regions nest at most %d deep", PMC_REGION_DEPTH_MAX);
		return NULL;
	}
	if ((node = pmci_region_find(tree, track->inside, name)) != NULL)
		return node;
	lock_all();
	node = pmci_region_add(tree, track->inside, name);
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
enter(struct track *track, const char *name)
{
	struct pmci_region_node *node;

	if (track->skipped > 0)
		return within_failed();
	if ((node = node_for(track, name)) == NULL)
		return -1;
	/* Last, so that the region holds as little of this call as can be. */
	node->entered_at = monotonic_ns();
	if (take_counts(track, node->counts + track->thread.tree.nevents) < 0)
		return -1;
	track->inside = node;
	return 0;
}

int
pmc_region_begin(struct pmc_regions *regions, const char *name)
{
	struct track *track;

	if (regions == NULL)
		return no_regions();
	if ((track = pthread_getspecific(regions->key)) == NULL &&
	    (track = new_track(regions)) == NULL)
		return miss(regions);
	if (enter(track, name) == 0)
		return 0;
	track->skipped++;
	return miss(regions);
}

static uint64_t
growth(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

static void
add_visit(struct track *track, struct pmci_region_node *node,
    const struct pmci_region_count *now)
{
	const uint64_t wall = monotonic_ns() - node->entered_at;
	const size_t n = track->thread.tree.nevents;

	pthread_mutex_lock(&track->totals_lock);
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
	pthread_mutex_unlock(&track->totals_lock);
}

int
pmc_region_end(struct pmc_regions *regions, const char *name)
{
	struct pmci_region_count now[PMC_REGION_EVENTS_MAX];
	struct pmci_region_node *node;
	struct track *track;
	int rc;

	if (regions == NULL)
		return no_regions();
	track = pthread_getspecific(regions->key);
	if (track != NULL && track->skipped > 0) {
		track->skipped--;
		return within_failed();
	}
	if (track == NULL || (node = track->inside) == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "this thread is in no region");
	rc = take_counts(track, now);
	if (name != NULL && strcmp(name, node->name) != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "the innermost region is \"%.200s\", not \"%.200s\"",
		    node->name, name);
	track->inside = node->parent;
	if (rc < 0)
		return miss(regions);
	add_visit(track, node, now);
	return 0;
}

static int
copy_track(struct pmci_region_table *table, struct track *track)
{
	struct pmci_region_thread *copy = &table->threads[table->count];
	int rc;

	if (track->thread.tree.count == 0)
		return 0;
	table->count++;
	copy->tid = track->thread.tid;
	memcpy(copy->name, track->thread.name, sizeof(copy->name));
	copy->tree.nevents = table->events->count;
	pthread_mutex_lock(&track->totals_lock);
	rc = pmci_region_merge(&copy->tree, &track->thread.tree);
	pthread_mutex_unlock(&track->totals_lock);
	return rc < 0 ? -1 :
			pmci_region_merge(&table->threads[0].tree, &copy->tree);
}

static int
copy_tracks(const struct pmc_regions *regions, struct pmci_region_table *table)
{
	table->threads = calloc(regions->ntracks + 1, sizeof(*table->threads));
	if (table->threads == NULL)
		return pmci_no_memory();
	table->threads[0].tid = PMC_REGION_ALL_THREADS;
	table->threads[0].tree.nevents = regions->events.count;
	table->count = 1;
	for (struct track *track = regions->tracks; track != NULL;
	     track = track->next)
		if (copy_track(table, track) < 0)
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
	leave_parent(regions);
	table->missed = regions->missed;
	rc = copy_tracks(regions, table);
	unlock_all();
	return rc;
}
