#include "analysis/view/code_counts.h"

#include <math.h>

#include "analysis/profile/locations.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/labels.h"
#include "base/array.h"

enum {
	SAMPLES_FEW = 1000, /* with fewer, most blocks that ran have none */
	NOTABLE_PERCENT = 1
};

struct code_gathering {
	const struct report *report;
	const struct profile *profile;
	struct code_counts *counts;
	uint32_t series, object;
};

bool
code_list_add(struct code_list *list, struct code_count item)
{
	if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
		return false;
	list->items[list->count++] = item;
	return true;
}

static int
by_addresses(const void *left, const void *right)
{
	const struct code_count *a = left, *b = right;

	return a->from != b->from ? compare_u64(a->from, b->from) :
				    compare_u64(a->to, b->to);
}

void
code_list_settle(struct code_list *list)
{
	size_t last = 0;

	if (list->count == 0)
		return;
	qsort(list->items, list->count, sizeof(*list->items), by_addresses);
	for (size_t i = 1; i < list->count; i++) {
		const struct code_count *item = &list->items[i];

		if (by_addresses(item, &list->items[last]) != 0) {
			list->items[++last] = *item;
			continue;
		}
		list->items[last].count += item->count;
		list->items[last].mispredicted += item->mispredicted;
	}
	list->count = last + 1;
}

size_t
code_list_seek(const struct code_list *list, uint64_t from)
{
	size_t low = 0;

	for (size_t high = list->count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (list->items[middle].from < from)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool
is_usable(const struct series *series)
{
	return series->samples != 0 &&
	    (series->event->flags & PMC_DECLARED_OFF_CPU) == 0;
}

/* The first event that has branch records, or else the first with samples. */
static int
choose_series(struct code_gathering *g)
{
	const struct report *report = g->report;
	size_t usable = 0;

	g->series = PROFILE_NONE;
	for (uint32_t i = 0; i < report->nseries; i++)
		if (is_usable(&report->series[i]) && usable++ == 0)
			g->series = i;
	if (usable == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "there are no samples of running code; record a longer run");
	for (size_t i = g->profile->nevents; i-- > 0;)
		if (g->profile->events[i].branches != 0 &&
		    report->series_of[i] != PROFILE_NONE) {
			g->series = report->series_of[i];
			g->counts->from_branches = true;
		}
	g->counts->series = &report->series[g->series];
	if (usable > 1)
		warning(
		    "the profile is made from %s alone; choose another event with %s",
		    g->counts->series->title, front_end->event);
	return 0;
}

static bool
is_chosen(const struct code_gathering *g, uint32_t event)
{
	return g->report->series_of[event] == g->series;
}

static uint32_t
object_of(const struct profile *p, uint32_t location)
{
	const uint32_t mapping = p->locations[location].mapping;

	return mapping != PROFILE_NONE ? p->mappings[mapping].object :
					 PROFILE_NONE;
}

/* By object, its samples or the branch records that end in it; then their sum.
 */
static uint64_t *
count_by_object(const struct code_gathering *g)
{
	const struct profile *p = g->profile;
	const bool branches = g->counts->from_branches;
	uint64_t *counts = calloc(p->nobjects + 1, sizeof(*counts));

	for (size_t i = 0;
	     counts != NULL && i < (branches ? p->nbranches : p->nentries);
	     i++) {
		const uint32_t object = object_of(p,
		    branches ? p->branches[i].to :
			       p->nodes[p->entries[i].leaf].location);
		const uint64_t count =
		    branches ? p->branches[i].count : p->entries[i].samples;

		if (object != PROFILE_NONE &&
		    is_chosen(g,
			branches ? p->branches[i].event :
				   p->entries[i].event)) {
			counts[object] += count;
			counts[p->nobjects] += count;
		}
	}
	return counts;
}

static bool
is_named(const char *path, const char *wanted, const char *resolved)
{
	return strcmp(path, wanted) == 0 ||
	    strcmp(path_base(path), wanted) == 0 ||
	    (resolved != NULL && strcmp(path, resolved) == 0);
}

static bool
is_program(const struct profile_object *object)
{
	const char *suffix = strstr(path_base(object->path), ".so");

	return !object->kernel && object->path[0] == '/' &&
	    (suffix == NULL || (suffix[3] != '\0' && suffix[3] != '.'));
}

/* The busiest of that name; with no name, of the programs if there are any. */
static uint32_t
busiest_object(
    const struct profile *p, const uint64_t *counts, const char *wanted)
{
	char *resolved = wanted != NULL ? realpath(wanted, NULL) : NULL;
	uint32_t best = PROFILE_NONE;
	int best_rank = 0;

	for (uint32_t i = 0; i < p->nobjects; i++) {
		const struct profile_object *object = &p->objects[i];
		const int rank = wanted != NULL ?
		    is_named(object->path, wanted, resolved) :
		    !object->kernel + is_program(object);

		if (counts[i] != 0 && rank > 0 &&
		    (rank > best_rank ||
			(rank == best_rank && counts[i] > counts[best]))) {
			best = i;
			best_rank = rank;
		}
	}
	free(resolved);
	return best;
}

static void
warn_of_choice(const struct code_gathering *g, const uint64_t *counts)
{
	const struct profile *p = g->profile;
	const uint64_t own = counts[g->object], all = counts[p->nobjects];
	const char *unit =
	    g->counts->from_branches ? "branch records" : "samples";
	bool others = false;

	for (size_t i = 0; i < p->nobjects; i++)
		others |= i != g->object && !p->objects[i].kernel &&
		    counts[i] > all / 100 * NOTABLE_PERCENT;
	if (others && g->report->options.binary == NULL)
		warning(
		    "the profile is of %s alone, which has %s%% of the %s; choose another binary with %s",
		    p->objects[g->object].path,
		    number_percent(own, all, 1).text, unit, front_end->binary);
	if (own < SAMPLES_FEW)
		warning(
		    "the profile rests on only %s %s, so code that ran may seem cold; record for longer, or raise %s",
		    number_count(own).text, unit, front_end->frequency);
}

static int
choose_object(struct code_gathering *g)
{
	const char *wanted = g->report->options.binary;
	uint64_t *counts = count_by_object(g);

	if (counts == NULL)
		return failure_no_memory();
	g->object = busiest_object(g->profile, counts, wanted);
	if (g->object != PROFILE_NONE)
		warn_of_choice(g, counts);
	free(counts);
	if (g->object != PROFILE_NONE)
		return 0;
	if (wanted != NULL)
		return failure_set(FAILURE_USAGE,
		    "no sample is in \"%s\"; give the path or the name of a binary that ran",
		    wanted);
	return failure_set(FAILURE_BAD_INPUT,
	    "no sample is in a program or library; record a longer run");
}

static int
open_binary(const struct code_gathering *g)
{
	const struct profile *p = g->profile;
	struct code_counts *c = g->counts;
	const char *problem = NULL;

	c->path = p->objects[g->object].path;
	for (uint32_t i = 0; c->image == NULL && i < p->nlocations; i++)
		if (object_of(p, i) == g->object)
			c->image = p->origins[i].image;
	if (c->image != NULL &&
	    (problem = image_open_code(c->image, &c->machine)) == NULL &&
	    c->machine != 0)
		return 0;
	return failure_set(FAILURE_NO_INPUT,
	    "the profile needs the very build of %s that was recorded: %s",
	    c->path, problem != NULL ? problem : "it was not found");
}

/* The location's address, or CODE_ELSEWHERE. Lists its function as one that
 * ran. */
static uint64_t
visit(const struct code_gathering *g, uint32_t location, bool *ok)
{
	const struct profile_location *at = &g->profile->locations[location];
	const struct profile_function *function;

	if (object_of(g->profile, location) != g->object)
		return CODE_ELSEWHERE;
	function = location_function(g->profile, at);
	if (function->named && function->start < function->end)
		*ok &= code_list_add(&g->counts->functions,
		    (struct code_count) {
			.from = function->start, .to = function->end });
	return at->address;
}

/* Where periods vary, a sample counts as its weight over the mean weight. */
static void
rescale_samples(struct code_counts *c)
{
	const double mean =
	    (double)c->series->weight / (double)c->series->samples;

	for (size_t i = 0; series_is_weighed(c->series) && i < c->samples.count;
	     i++)
		c->samples.items[i].count = (uint64_t)fmax(1,
		    round((double)c->samples.items[i].count / fmax(mean, 1)));
}

static bool
gather_samples(const struct code_gathering *g)
{
	const struct profile *p = g->profile;
	struct code_counts *c = g->counts;
	bool ok = true;

	for (size_t i = 0; ok && i < p->nentries; i++) {
		const struct profile_entry *entry = &p->entries[i];
		uint64_t address;

		if (is_chosen(g, entry->event) &&
		    (address = visit(g, p->nodes[entry->leaf].location, &ok)) !=
			CODE_ELSEWHERE)
			ok &= code_list_add(&c->samples,
			    (struct code_count) { address, address,
				.count = series_amount(c->series,
				    entry->samples, entry->weight) });
	}
	code_list_settle(&c->samples);
	rescale_samples(c);
	return ok;
}

static bool
gather_branches(const struct code_gathering *g)
{
	const struct profile *p = g->profile;
	struct code_counts *c = g->counts;
	bool ok = true;

	for (size_t i = 0; ok && i < p->nbranches; i++) {
		const struct profile_branch *branch = &p->branches[i];
		struct code_count item = { .count = branch->count,
			.mispredicted = branch->mispredicted };

		if (!is_chosen(g, branch->event))
			continue;
		item.from = visit(g, branch->from, &ok);
		item.to = visit(g, branch->to, &ok);
		if (item.from != CODE_ELSEWHERE || item.to != CODE_ELSEWHERE)
			ok &= code_list_add(&c->branches, item);
	}
	for (size_t i = 0; ok && i < p->nranges; i++) {
		const struct profile_range *range = &p->ranges[i];

		if (is_chosen(g, range->event) &&
		    object_of(p, range->first) == g->object)
			ok = code_list_add(&c->ranges,
			    (struct code_count) {
				p->locations[range->first].address,
				p->locations[range->last].address,
				.count = range->count });
	}
	code_list_settle(&c->branches);
	code_list_settle(&c->ranges);
	return ok;
}

int
code_counts_gather(struct code_counts *counts, const struct report *report)
{
	struct code_gathering g = { report, report->profile, .counts = counts };

	*counts = (struct code_counts) { 0 };
	if (choose_series(&g) < 0 || choose_object(&g) < 0 ||
	    open_binary(&g) < 0)
		return -1;
	if (!(counts->from_branches ? gather_branches : gather_samples)(&g))
		return failure_no_memory();
	code_list_settle(&counts->functions);
	if (counts->from_branches && counts->ranges.count == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "the branch records of %s do not show which code ran between them; record branches of every kind, or none",
		    counts->path);
	return 0;
}

void
code_counts_free(struct code_counts *counts)
{
	free(counts->samples.items);
	free(counts->branches.items);
	free(counts->ranges.items);
	free(counts->functions.items);
	*counts = (struct code_counts) { 0 };
}

int
code_counts_check_left_out(const struct code_counts *counts, uint64_t left_out,
    uint64_t whole, const char *why)
{
	if (left_out >= whole)
		return failure_set(FAILURE_BAD_INPUT, "all that ran in %s %s",
		    counts->path, why);
	if (left_out > whole / 100 * NOTABLE_PERCENT)
		warning("%s%% of what ran in %s is left out, as it %s",
		    number_percent(left_out, whole, 1).text, counts->path, why);
	return 0;
}
