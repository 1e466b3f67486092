#include "analysis/view/flat_profile.h"

#include "analysis/profile/functions.h"
#include "analysis/util/failure.h"
#include "base/array.h"

/* By row: the entry, counted from 1, that last added to its total. */
struct last_entries {
	size_t *items;
	size_t capacity;
};

static bool
cover_rows(struct flat_run *run, struct last_entries *last, size_t count)
{
	if (!ARRAY_RESERVE(run->costs, run->capacity, count) ||
	    !ARRAY_RESERVE(last->items, last->capacity, count))
		return false;
	for (; run->count < count; run->count++) {
		run->costs[run->count] = (struct flat_cost) { 0 };
		last->items[run->count] = 0;
	}
	return true;
}

static void
add_stack(struct flat_run *run, size_t *last, const struct row_mapper *stack,
    struct tally tally)
{
	tally_add(&run->whole, &tally);
	tally_add(&run->costs[stack->path[0]].self, &tally);
	for (size_t i = 0; i < stack->depth; i++) {
		const uint32_t row = stack->path[i];

		if (last[row] != stack->next)
			tally_add(&run->costs[row].total, &tally);
		last[row] = stack->next;
	}
}

int
flat_profile_add(struct flat_profile *flat, const struct flat_source *source)
{
	const struct series *series = &source->report->series[source->series];
	const bool weighed = series_has_weights(series);
	struct flat_run *run = source->baseline ? &flat->baseline : &flat->run;
	struct last_entries last = { 0 };
	struct row_mapper mapper;

	*run = (struct flat_run) { .event = pmci_strings_intern(
				       &flat->rows.strings, series->title),
		.unit = series_weight_unit(series),
		.sampled = series_has_sampling_error(
		    series, &source->report->profile->quality),
		.model = series_noise_model(series) };
	if (run->event == NULL)
		return failure_no_memory();
	row_mapper_start(&mapper, &flat->rows, flat->by, source);
	while (row_mapper_next(&mapper)) {
		const struct tally tally =
		    tally_of_entry(mapper.entry, weighed);

		if (functions_is_unmapped(
			source->report->profile, mapper.entry))
			tally_add(&run->unmapped, &tally);
		if (cover_rows(run, &last, flat->rows.count))
			add_stack(run, last.items, &mapper, tally);
		else
			mapper.failed = true;
	}
	free(last.items);
	return row_mapper_finish(&mapper);
}

void
flat_profile_free(struct flat_profile *flat)
{
	flat_rows_free(&flat->rows);
	free(flat->run.costs);
	free(flat->baseline.costs);
	*flat = (struct flat_profile) { 0 };
}

static int
compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a != NULL ? a : "", b != NULL ? b : "");
}

int
flat_key_compare(const struct flat_key *a, const struct flat_key *b)
{
	int order;

	if ((order = compare_texts(a->name, b->name)) != 0 ||
	    (order = compare_texts(a->object, b->object)) != 0 ||
	    (order = compare_texts(a->file, b->file)) != 0 ||
	    (order = compare_texts(a->process, b->process)) != 0 ||
	    (order = compare_u64(a->line, b->line)) != 0 ||
	    (order = compare_u64((uint32_t)a->pid, (uint32_t)b->pid)) != 0)
		return order;
	return compare_u64((uint32_t)a->tid, (uint32_t)b->tid);
}

struct flat_ordering {
	const struct flat_profile *flat;
	bool by_total;
};

static int
hottest_first(const void *left, const void *right, void *arg)
{
	const struct flat_ordering *o = arg;
	const uint32_t a = *(const uint32_t *)left,
		       b = *(const uint32_t *)right;

	for (int second = 0; second <= 1; second++) {
		const bool total = o->by_total != second;
		const int order =
		    compare_u64(flat_tally(&o->flat->run, b, total)->amount,
			flat_tally(&o->flat->run, a, total)->amount);

		if (order != 0)
			return order;
	}
	return flat_key_compare(&o->flat->rows.keys[a], &o->flat->rows.keys[b]);
}

uint32_t *
flat_profile_order(const struct flat_profile *flat, bool by_total)
{
	struct flat_ordering ordering = { flat, by_total };
	uint32_t *order = calloc(flat->rows.count + 1, sizeof(*order));

	if (order == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	for (uint32_t i = 0; i < flat->rows.count; i++)
		order[i] = i;
	qsort_r(
	    order, flat->rows.count, sizeof(*order), hottest_first, &ordering);
	return order;
}
