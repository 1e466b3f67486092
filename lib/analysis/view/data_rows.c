#include "analysis/view/data_rows.h"

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/labels.h"
#include "base/array.h"
#include "base/table.h"

/* The amount of each pair of row and function. */
struct function_amounts {
	struct table index;
	uint64_t *amounts;
	size_t capacity;
};

/* Such code touches memory for its callers, as memset() and malloc() do. */
static bool
is_runtime(const struct profile_object *object)
{
	static const char *const prefixes[] = { "libc.so", "libc-", "ld-",
		"libstdc++", "libc++", "libjemalloc", "libtcmalloc",
		"libmimalloc", "libasan" };
	const char *name = path_base(object->path);

	for (size_t i = 0; i < nitems(prefixes); i++)
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return object->kernel;
}

/* With no function of the program's own in the stack, it is the innermost. */
static uint32_t
responsible_function(const struct profile *p, uint32_t node)
{
	struct frame_iter frames = { p, node, 0 };
	uint32_t innermost = PROFILE_NONE;
	struct frame_ref at;

	while (frame_iter_next(&frames, &at)) {
		const uint32_t function = p->frames[at.frame].function;
		const uint32_t object = p->functions[function].object;

		if (object != PROFILE_NONE && !is_runtime(&p->objects[object]))
			return function;
		if (innermost == PROFILE_NONE)
			innermost = function;
	}
	return innermost;
}

static bool
charge(struct function_amounts *f, struct data_row *row, uint32_t function,
    uint64_t amount)
{
	const uint64_t key = (uint64_t)row->item->location << 32 | function;
	uint32_t at = table_get(&f->index, key);

	if (at == TABLE_NONE) {
		at = (uint32_t)f->index.count;
		if (!ARRAY_RESERVE(f->amounts, f->capacity, (size_t)at + 1) ||
		    !table_add(&f->index, key, at))
			return false;
		f->amounts[at] = 0;
	}
	f->amounts[at] += amount;
	if (f->amounts[at] >= row->function_amount) {
		row->function = function;
		row->function_amount = f->amounts[at];
	}
	return true;
}

static bool
add_entries(struct data_rows *r, const struct report *report, uint32_t series)
{
	const struct profile *p = report->profile;
	const bool weighed = series_has_weights(&report->series[series]);
	struct function_amounts amounts = { 0 };
	struct table by_location = { 0 };
	bool ok = true;

	for (uint32_t i = 0; ok && i < r->count; i++)
		ok = table_add(&by_location, r->rows[i].item->location, i);
	for (size_t i = 0; ok && i < p->nentries; i++) {
		const struct profile_entry *entry = &p->entries[i];
		const struct profile_node *leaf = &p->nodes[entry->leaf];
		const struct tally tally = tally_of_entry(entry, weighed);
		const uint32_t at = table_get(&by_location, leaf->location);

		if (report->series_of[entry->event] != series)
			continue;
		tally_add(&r->whole, &tally);
		if (at == TABLE_NONE)
			continue;
		tally_add(&r->addressed, &tally);
		tally_add(&r->rows[at].tally, &tally);
		ok = charge(&amounts, &r->rows[at],
		    responsible_function(p, leaf->caller), tally.amount);
	}
	table_free(&by_location);
	table_free(&amounts.index);
	free(amounts.amounts);
	return ok;
}

static bool
add_access(struct data_rows *r, const struct data_profile *data,
    const struct data_access *access)
{
	struct data_row *row = &r->rows[access->item];

	row->pages += access->pages;
	row->timed += access->timed;
	row->latency += access->latency;
	if (access->levels == UINT32_MAX)
		return true;
	if (row->levels == PROFILE_NONE) {
		if (!ARRAY_RESERVE(
			r->levels, r->level_capacity, r->nlevels + 1))
			return false;
		r->levels[r->nlevels] = (struct data_levels) { 0 };
		row->levels = (uint32_t)r->nlevels++;
	}
	for (size_t i = 0; i < DATA_LEVEL_COUNT; i++)
		r->levels[row->levels].samples[i] +=
		    data->levels[access->levels].samples[i];
	return true;
}

/* Ties go by first appearance. */
static int
hottest_first(const void *left, const void *right)
{
	const struct data_row *a = left, *b = right;
	int order = compare_u64(b->tally.amount, a->tally.amount);

	if (order == 0)
		order = compare_u64(b->tally.samples, a->tally.samples);
	return order != 0 ? order :
			    compare_u64(a->item->location, b->item->location);
}

int
data_rows_build(
    struct data_rows *r, const struct report *report, uint32_t series)
{
	const struct data_profile *data = report->profile->data;

	*r = (struct data_rows) { .rows = calloc(
				      data->nitems + 1, sizeof(*r->rows)) };
	if (r->rows == NULL)
		return failure_no_memory();
	for (; r->count < data->nitems; r->count++)
		r->rows[r->count] = (struct data_row) { &data->items[r->count],
			.levels = PROFILE_NONE, .function = PROFILE_NONE };
	for (size_t i = 0; i < data->naccesses; i++)
		if (report->series_of[data->accesses[i].event] == series &&
		    !add_access(r, data, &data->accesses[i]))
			return failure_no_memory();
	if (!add_entries(r, report, series))
		return failure_no_memory();
	qsort(r->rows, r->count, sizeof(*r->rows), hottest_first);
	while (r->count > 0 && r->rows[r->count - 1].tally.samples == 0)
		r->count--;
	return 0;
}

void
data_rows_free(struct data_rows *r)
{
	free(r->rows);
	free(r->levels);
}
