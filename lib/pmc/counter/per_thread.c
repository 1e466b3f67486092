#include "pmc/counter/per_thread.h"

#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "pmc/counter/instance.h"
#include "pmc/counter/mux_thread.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/kernel/tasks.h"

/* The first few families are the likeliest to grow, and get larger rings. */
enum { BAND_BYTES = 64 * 1024, LARGE_BYTES = 32 * 1024, LARGE_FAMILIES = 8 };

/* Where heirs tell their part of one copy of an event. */
struct outlet {
	struct pmci_ring ring;
	size_t figure;
};

struct pmci_family {
	struct pmci_census *census;
	uint32_t founder;
	int *feeds;
	size_t nfeeds;
	/*
	 * Not inherited, so that the kernel never swaps the founder's events
	 * with an heir's. They are listed in another order, and inherit_stat
	 * would pair them wrongly.
	 */
	int anchor;
	/*
	 * Threads that end at once are kept from writing at once only by their
	 * event's own lock, so no two events can share a ring.
	 */
	struct outlet *outlets;
	size_t noutlets, capacity, nfigures;
};

/* Records wait here, to be taken in order of time. */
struct pmci_news {
	uint64_t time;
	uint32_t type, founder;
	bool exec;
	pid_t pid, tid, parent_pid, parent_tid;
	char name[16];
	size_t figure, expected;
	struct pmci_tally tally;
};

struct source {
	struct pmci_census *census;
	const struct pmci_family *family;
	size_t figure;
};

static struct pmci_person *
add_person(struct pmci_census *census, pid_t pid, pid_t tid)
{
	if (!ARRAY_RESERVE(
		census->people, census->capacity, census->count + 1) ||
	    !table_set(
		&census->by_tid, (uint64_t)tid, (uint32_t)census->count)) {
		census->lost = true;
		return NULL;
	}
	census->people[census->count] = (struct pmci_person) {
		.pid = pid, .tid = tid, .founder = TABLE_NONE
	};
	return &census->people[census->count++];
}

static struct pmci_person *
find_person(const struct pmci_census *census, pid_t tid)
{
	const uint32_t index = table_get(&census->by_tid, (uint64_t)tid);

	return index >= census->count || census->people == NULL ?
	    NULL :
	    &census->people[index];
}

static int
note_record(void *arg, const struct perf_event_header *record)
{
	const struct source *source = arg;
	struct pmci_census *census = source->census;
	const char *body = (const char *)(record + 1);
	struct pmci_news news = { .type = record->type };
	int32_t ids[4];
	uint64_t words[4];

	memcpy(ids, body, sizeof(ids));
	news.pid = ids[0];
	news.tid = ids[1];
	if (record->type == PERF_RECORD_READ && source->family != NULL) {
		/* A group's has a count first, and its leader's value next. */
		const bool group = record->size >
		    3 * sizeof(uint64_t) + sizeof(struct pmci_tally);

		memcpy(words, body + 8, (group ? 4 : 3) * sizeof(*words));
		news.tally = (struct pmci_tally) { words[group ? 3 : 0],
			words[1], words[2] };
		news.founder = source->family->founder;
		news.figure = source->figure;
		news.expected = source->family->noutlets;
	} else if (record->type == PERF_RECORD_FORK ||
	    record->type == PERF_RECORD_EXIT) {
		news.parent_pid = ids[1];
		news.tid = ids[2];
		news.parent_tid = ids[3];
	} else if (record->type == PERF_RECORD_COMM) {
		(void)snprintf(news.name, sizeof(news.name), "%.15s", body + 8);
		news.exec = (record->misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
	} else {
		return 0;
	}
	memcpy(&news.time, (const char *)record + record->size - 8, 8);
	if (!ARRAY_RESERVE(
		census->news, census->news_capacity, census->nnews + 1))
		census->lost = true;
	else
		census->news[census->nnews++] = news;
	return 0;
}

static void
take_birth(struct pmci_census *census, const struct pmci_news *news)
{
	struct pmci_person *person = find_person(census, news->tid);
	const struct pmci_person *parent;

	/* One that was born during the attach may have a site of its own. */
	if (person != NULL && person->family != NULL && !person->withdrawn &&
	    news->time < person->founded)
		return;
	/* A switch may have been seen first. */
	if (person == NULL || person->founder != TABLE_NONE)
		person = add_person(census, news->pid, news->tid);
	if (person == NULL ||
	    (parent = find_person(census, news->parent_tid)) == NULL)
		return;
	memcpy(person->name, parent->name, sizeof(person->name));
	person->founder = parent->founder;
}

static void
take_figure(
    struct pmci_census *census, const struct pmci_news *news, size_t nfigures)
{
	struct pmci_person *person = find_person(census, news->tid);

	if (person == NULL || person->family != NULL ||
	    (person->told > 0 && person->told == person->expected))
		person = add_person(census, news->pid, news->tid);
	if (person == NULL)
		return;
	person->founder = news->founder;
	person->expected = news->expected;
	if (person->figures == NULL)
		person->figures = calloc(nfigures, sizeof(*person->figures));
	if (person->figures != NULL) {
		pmci_tally_join(&person->figures[news->figure], &news->tally);
		person->told++;
	}
}

/* A thread that calls exec takes over the id of its process's first. */
static struct pmci_person *
find_successor(struct pmci_census *census, pid_t pid)
{
	for (size_t i = census->count; i-- > 0;) {
		struct pmci_person *person = &census->people[i];

		if (person->pid != pid || person->ended || person->withdrawn)
			continue;
		/* The key is there, so this allocates nothing. */
		(void)table_set(&census->by_tid, (uint64_t)pid, (uint32_t)i);
		return person;
	}
	return NULL;
}

static void
take_name(struct pmci_census *census, const struct pmci_news *news)
{
	struct pmci_person *person = find_person(census, news->tid);

	if (person != NULL && person->ended && news->exec)
		person = find_successor(census, news->pid);
	if (person != NULL)
		memcpy(person->name, news->name, sizeof(person->name));
}

static int
by_time(const void *a, const void *b)
{
	return compare_u64(((const struct pmci_news *)a)->time,
	    ((const struct pmci_news *)b)->time);
}

static void
take_news(struct pmci_census *census, bool descendants, size_t nfigures)
{
	if (census->nnews > 1)
		qsort(census->news, census->nnews, sizeof(*census->news),
		    by_time);
	for (size_t i = 0; i < census->nnews; i++) {
		const struct pmci_news *news = &census->news[i];
		struct pmci_person *person;

		if (news->type == PERF_RECORD_READ)
			take_figure(census, news, nfigures);
		else if (news->type == PERF_RECORD_FORK &&
		    (descendants || news->pid == news->parent_pid))
			take_birth(census, news);
		else if (news->type == PERF_RECORD_COMM)
			take_name(census, news);
		else if (news->type == PERF_RECORD_EXIT &&
		    (person = find_person(census, news->tid)) != NULL)
			person->ended = true;
	}
	census->nnews = 0;
}

/* Deaths are looked at first, so that none is seen before its birth. */
void
pmci_census_drain(struct pmc_counters *set)
{
	if (!pmci_by_thread(set))
		return;
	PMCI_EACH_SITE (site, set) {
		const struct pmci_family *family = site->family;

		for (size_t i = 0; family != NULL && i < family->noutlets; i++)
			(void)pmci_sideband_drain_ring(&family->outlets[i].ring,
			    note_record,
			    &(struct source) { family->census, family,
				family->outlets[i].figure });
	}
	for (size_t i = 0; i < nitems(set->censuses); i++) {
		struct pmci_census *census = set->censuses[i];

		if (census == NULL)
			continue;
		if (!pmci_sideband_drain(&census->band, note_record,
			&(struct source) { .census = census }))
			census->lost = true;
		take_news(census, i > 0, set->plan.nlanes + 1);
	}
}

void
pmci_census_switch(
    struct pmci_census *census, const struct perf_event_header *record)
{
	struct pmci_person *person;
	int32_t ids[2];

	memcpy(ids, record + 1, sizeof(ids));
	if ((person = find_person(census, ids[1])) == NULL &&
	    (person = add_person(census, ids[0], ids[1])) == NULL)
		return;
	person->switches++;
}

static void
close_outlets(struct pmci_family *family)
{
	while (family->noutlets > 0)
		pmci_ring_unmap(&family->outlets[--family->noutlets].ring);
}

static int
open_outlet(
    struct pmc_counters *set, struct pmci_family *family, size_t figure, int fd)
{
	const uint64_t bytes = max_u64((uint64_t)getpagesize(),
	    family->founder < LARGE_FAMILIES ? LARGE_BYTES : 0);
	struct outlet outlet = { .figure = figure };

	if (!ARRAY_RESERVE(
		family->outlets, family->capacity, family->noutlets + 1))
		return pmci_no_memory();
	if (pmci_ring_map(&outlet.ring, fd, bytes) < 0)
		return -1;
	family->outlets[family->noutlets++] = outlet;
	return pmci_monitor_watch(set, fd);
}

/* Without locked memory for these, heirs are counted with their founder. */
static int
open_outlets(struct pmc_counters *set, const struct pmci_site *site)
{
	for (size_t i = 0; i < site->family->nfigures; i++) {
		const struct pmci_cell *cell =
		    i < site->ncells ? &site->cells[i] : &site->clock;

		for (size_t copy = 0; copy < pmci_cell_copies(cell); copy++) {
			if (open_outlet(set, site->family, i,
				pmci_cell_fd(cell, copy)) == 0)
				continue;
			close_outlets(site->family);
			return pmc_last_error()->cause ==
				PMC_CAUSE_LOCKED_MEMORY ?
			    0 :
			    -1;
		}
	}
	return 0;
}

static int
follow_heirs(struct pmc_counters *set, const struct pmci_site *site)
{
	struct pmci_family *family = site->family;
	struct pmci_sideband *band = &family->census->band;
	struct perf_event_attr attr = pmci_timer_attr();

	family->anchor = pmci_perf_open(
	    set->plan.members[0]->info.name, &attr, site->tid, -1, -1, 0);
	if (family->anchor < 0)
		return -1;
	if (band->count == 0 &&
	    pmci_monitor_open_band(set, band, BAND_BYTES) < 0)
		return -1;
	if ((family->feeds = calloc(band->count, sizeof(int))) == NULL)
		return pmci_no_memory();
	pmci_site_attr(site, &attr);
	attr.disabled = attr.enable_on_exec = 0;
	attr.task = attr.comm = attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TIME;
	if (pmci_sideband_feed(band, &attr, site->tid, family->feeds) < 0)
		return -1;
	family->nfeeds = band->count;
	return open_outlets(set, site);
}

static int
found(struct pmci_family *family, const struct pmci_site *site)
{
	struct pmci_person *founder =
	    add_person(family->census, site->pid, site->tid);
	struct pmci_task_state state;

	if (founder == NULL)
		return pmci_no_memory();
	founder->founder = family->founder =
	    (uint32_t)family->census->count - 1;
	founder->withdrawn = true;
	founder->founded = monotonic_ns();
	if (pmci_task_state(site->tid, &state))
		memcpy(founder->name, state.name, sizeof(founder->name));
	founder->figures = calloc(family->nfigures, sizeof(*founder->figures));
	founder->family = calloc(family->nfigures, sizeof(*founder->family));
	if (founder->figures == NULL || founder->family == NULL)
		return pmci_no_memory();
	return 0;
}

int
pmci_family_open(struct pmc_counters *set, struct pmci_site *site)
{
	struct pmci_census **census = &set->censuses[site->descendants];

	if (!pmci_by_thread(set) || site->cpu >= 0)
		return 0;
	if ((*census == NULL &&
		(*census = calloc(1, sizeof(**census))) == NULL) ||
	    (site->family = calloc(1, sizeof(*site->family))) == NULL)
		return pmci_no_memory();
	site->family->census = *census;
	site->family->anchor = -1;
	site->family->nfigures = site->ncells + 1;
	if (found(site->family, site) < 0)
		return -1;
	return site->inherits ? follow_heirs(set, site) : 0;
}

void
pmci_family_update(const struct pmci_site *site)
{
	struct pmci_person *founder;

	if (site->family == NULL)
		return;
	founder = &site->family->census->people[site->family->founder];
	founder->withdrawn = false;
	for (size_t i = 0; i < site->ncells; i++)
		founder->family[i] = site->cells[i].last;
	founder->family[site->ncells] = site->clock.last;
}

void
pmci_family_close(struct pmci_site *site)
{
	struct pmci_family *family = site->family;

	if (family == NULL)
		return;
	close_outlets(family);
	if (family->anchor >= 0)
		(void)close(family->anchor);
	while (family->nfeeds > 0)
		(void)close(family->feeds[--family->nfeeds]);
	free(family->outlets);
	free(family->feeds);
	free(family);
	site->family = NULL;
}

size_t
pmci_family_descriptors(
    const struct pmc_counters *set, const struct pmci_site *site)
{
	return pmci_by_thread(set) && site->inherits ?
	    pmci_sideband_width() + 1 :
	    0;
}

void
pmci_census_free(struct pmc_counters *set)
{
	for (size_t i = 0; i < nitems(set->censuses); i++) {
		struct pmci_census *census = set->censuses[i];

		if (census == NULL)
			continue;
		for (size_t p = 0; p < census->count; p++) {
			free(census->people[p].figures);
			free(census->people[p].family);
		}
		pmci_sideband_close(&census->band);
		table_free(&census->by_tid);
		free(census->people);
		free(census->news);
		free(census);
		set->censuses[i] = NULL;
	}
}
