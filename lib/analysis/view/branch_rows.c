#include "analysis/view/branch_rows.h"

#include <math.h>

#include "analysis/util/failure.h"
#include "base/table.h"

/* Generated code has no address that processes share. */
static uint64_t
key_of(const struct profile *p, uint32_t location)
{
	const struct profile_location *at = &p->locations[location];

	return at->mapping == PROFILE_NONE ?
	    hash_mix(at->pc, PROFILE_NONE) :
	    hash_mix(at->address,
		(uint64_t)p->frames[at->first_frame].function << 32 |
		    p->mappings[at->mapping].object);
}

static void
merge(struct profile_branch *row, const struct profile_branch *more)
{
	row->count += more->count;
	row->mispredicted += more->mispredicted;
	row->predicted += more->predicted;
	row->timed += more->timed;
	row->cycles += more->cycles;
	row->squares += more->squares;
	row->products += more->products;
}

static int
most_taken_first(const void *left, const void *right)
{
	const struct profile_branch *a = left, *b = right;
	int order = compare_u64(b->count, a->count);

	if (order == 0)
		order = compare_u64(a->from, b->from);
	return order != 0 ? order : compare_u64(a->to, b->to);
}

static int
most_mispredicted_first(const void *left, const void *right)
{
	const struct profile_branch *a = left, *b = right;
	const int order = compare_u64(b->mispredicted, a->mispredicted);

	return order != 0 ? order : most_taken_first(a, b);
}

int
branch_rows_build(
    struct branch_rows *r, const struct report *report, uint32_t series)
{
	const struct profile *p = report->profile;
	struct table index = { 0 };
	bool ok;

	*r = (struct branch_rows) { .rows = calloc(
					p->nbranches + 1, sizeof(*r->rows)) };
	ok = r->rows != NULL;
	for (size_t i = 0; i < p->nevents; i++)
		if (report->series_of[i] == series) {
			r->samples += p->events[i].branch_samples;
			r->records += p->events[i].branches;
			r->squares += p->events[i].branch_squares;
		}
	for (size_t i = 0; ok && i < p->nbranches; i++) {
		const struct profile_branch *branch = &p->branches[i];
		const uint64_t key =
		    hash_mix(key_of(p, branch->from), key_of(p, branch->to));
		const uint32_t at = table_get(&index, key);

		if (report->series_of[branch->event] != series)
			continue;
		r->mispredicted += branch->mispredicted;
		r->predicted += branch->predicted;
		r->timed += branch->timed;
		if (at != TABLE_NONE) {
			merge(&r->rows[at], branch);
			continue;
		}
		ok = table_add(&index, key, (uint32_t)r->count);
		r->rows[r->count++] = *branch;
	}
	table_free(&index);
	if (!ok)
		return failure_no_memory();
	qsort(r->rows, r->count, sizeof(*r->rows), most_taken_first);
	return 0;
}

void
branch_rows_sort_by_mispredictions(struct branch_rows *r)
{
	qsort(r->rows, r->count, sizeof(*r->rows), most_mispredicted_first);
}

/* By the variance of a ratio between two sums over the samples. */
struct share
branch_share(const struct branch_rows *r, const struct profile_branch *row)
{
	const double records = (double)r->records;
	const double p = (double)row->count / records;
	const double residuals = (double)row->squares -
	    2 * p * (double)row->products + p * p * (double)r->squares;

	/* Few samples may agree by chance, so the variance is no guide there.
	 */
	if (residuals <= 0 || r->samples < 30)
		return share_interval(p, (double)r->samples);
	return share_interval(
	    p, fmin(records, p * (1 - p) * records * records / residuals));
}
