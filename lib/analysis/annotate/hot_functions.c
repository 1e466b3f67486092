#include "analysis/annotate/hot_functions.h"

#include "analysis/profile/locations.h"
#include "analysis/util/failure.h"
#include "base/array.h"

static void
choose_columns(struct hot_functions *hot)
{
	const struct report *report = hot->report;

	for (size_t i = 0; i < report->nseries; i++) {
		const struct series *series = &report->series[i];

		if (series->samples == 0 ||
		    (series->event->flags & PMC_DECLARED_OFF_CPU) != 0)
			continue;
		if (hot->ncolumns == EVENT_COLUMNS_MAX)
			hot->events_left_out++;
		else
			hot->columns[hot->ncolumns++] =
			    (struct event_column) { series,
				    series_has_sampling_error(
					series, &report->profile->quality) };
	}
}

/* `ncolumns' if its event has none. */
static size_t
column_of(const struct hot_functions *hot, const struct profile_entry *entry)
{
	const struct series *series =
	    series_of_event(hot->report, entry->event);
	size_t column = 0;

	while (column < hot->ncolumns && hot->columns[column].series != series)
		column++;
	return column;
}

void
hot_functions_add_entry(const struct hot_functions *hot, struct tallies *sum,
    const struct profile_entry *entry)
{
	const size_t column = column_of(hot, entry);
	const struct tally tally = tally_of_entry(
	    entry, series_has_weights(hot->columns[column].series));

	tally_add(&sum->of[column], &tally);
}

void
tallies_add(struct tallies *sum, const struct tallies *more)
{
	for (size_t i = 0; i < EVENT_COLUMNS_MAX; i++)
		tally_add(&sum->of[i], &more->of[i]);
}

uint64_t
tallies_samples(const struct tallies *tallies)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < EVENT_COLUMNS_MAX; i++)
		samples += tallies->of[i].samples;
	return samples;
}

double
tallies_greatest_share(const struct tallies *part, const struct tallies *whole)
{
	double greatest = 0;

	for (size_t i = 0; i < EVENT_COLUMNS_MAX; i++) {
		const double share = (double)part->of[i].amount /
		    (double)max_u64(whole->of[i].amount, 1);

		if (share > greatest)
			greatest = share;
	}
	return greatest;
}

static bool
add_entry(struct hot_functions *hot, uint32_t *item_plus_1, uint32_t entry)
{
	const struct profile *p = hot->report->profile;
	const struct profile_location *leaf =
	    &p->locations[entry_location(p, entry)];
	const uint32_t id =
	    p->frames[leaf->first_frame + leaf->nframes - 1].function;
	struct hot_function *item;

	hot_functions_add_entry(hot, &hot->whole, &p->entries[entry]);
	if (p->functions[id].object == PROFILE_NONE)
		return true;
	if (item_plus_1[id] == 0) {
		if (!ARRAY_RESERVE(hot->items, hot->capacity, hot->count + 1))
			return false;
		hot->items[hot->count++] =
		    (struct hot_function) { .function = &p->functions[id],
			    .object = &p->objects[p->functions[id].object],
			    .first_entry = PROFILE_NONE };
		item_plus_1[id] = (uint32_t)hot->count;
	}
	item = &hot->items[item_plus_1[id] - 1];
	hot_functions_add_entry(hot, &item->self, &p->entries[entry]);
	hot->next_entry[entry] = item->first_entry;
	item->first_entry = entry;
	return true;
}

int
tallies_compare(const struct tallies *a, const struct tallies *b)
{
	for (size_t i = 0; i < EVENT_COLUMNS_MAX; i++)
		if (a->of[i].amount != b->of[i].amount)
			return compare_u64(b->of[i].amount, a->of[i].amount);
	return 0;
}

static int
by_heat(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;
	int order = tallies_compare(&a->with_namesakes, &b->with_namesakes);

	if (order == 0)
		order = hot_function_compare_names(a, b);
	if (order == 0)
		order = tallies_compare(&a->self, &b->self);
	return order != 0 ? order :
			    compare_u64(a->function->start, b->function->start);
}

/* While the sums are all zero, the first sort goes by name. */
static void
sort_by_heat(struct hot_functions *hot)
{
	struct hot_function *const items = hot->items;

	qsort(items, hot->count, sizeof(*items), by_heat);
	for (size_t first = 0, end = 0; first < hot->count; first = end) {
		struct tallies sum = { 0 };

		while (end < hot->count &&
		    hot_function_compare_names(&items[first], &items[end]) == 0)
			tallies_add(&sum, &items[end++].self);
		for (size_t i = first; i < end; i++) {
			items[i].with_namesakes = sum;
			items[i].copies = (uint32_t)(end - first);
		}
	}
	qsort(items, hot->count, sizeof(*items), by_heat);
}

int
hot_functions_gather(struct hot_functions *hot, const struct report *report)
{
	const struct profile *p = report->profile;
	uint32_t *item_plus_1 = calloc(p->nfunctions + 1, sizeof(uint32_t));
	bool ok;

	*hot = (struct hot_functions) { .report = report,
		.next_entry = calloc(p->nentries + 1, sizeof(uint32_t)) };
	ok = item_plus_1 != NULL && hot->next_entry != NULL;
	choose_columns(hot);
	for (uint32_t i = 0; ok && i < p->nentries; i++)
		if (p->entries[i].samples != 0 &&
		    column_of(hot, &p->entries[i]) < hot->ncolumns)
			ok = add_entry(hot, item_plus_1, i);
	free(item_plus_1);
	if (!ok)
		return failure_no_memory();
	if (hot->count != 0)
		sort_by_heat(hot);
	return 0;
}

struct image *
hot_function_image(
    const struct hot_functions *hot, const struct hot_function *function)
{
	const struct profile *p = hot->report->profile;

	return p->origins[entry_location(p, function->first_entry)].image;
}

void
hot_functions_free(struct hot_functions *hot)
{
	free(hot->items);
	free(hot->next_entry);
	*hot = (struct hot_functions) { 0 };
}
