#include "analysis/view/flat_diff.h"

#include <math.h>

#include "analysis/util/failure.h"

static int
greatest_change_first(const void *left, const void *right, void *keys)
{
	const struct row_change *a = left, *b = right;
	const struct flat_key *key = keys;
	const double size_a = fabs(a->change.difference);
	const double size_b = fabs(b->change.difference);
	const int order = compare_u64(min_u64(b->change.verdict, TALLY_GREW),
	    min_u64(a->change.verdict, TALLY_GREW));

	if (order != 0)
		return order;
	if (size_a != size_b)
		return size_a < size_b ? 1 : -1;
	return flat_key_compare(&key[a->row], &key[b->row]);
}

/* The whole has no share to change, so its amount alone decides. */
static struct tally_change
judge_whole(struct noise_rule rule)
{
	struct tally_change change;

	rule.by_shares = false;
	rule.critical = noise_critical(1);
	change = noise_judge(&rule, &rule.before, &rule.after);
	if (change.verdict == TALLY_WITH_WHOLE)
		change.verdict =
		    change.difference > 0 ? TALLY_GREW : TALLY_SHRANK;
	return change;
}

int
flat_diff_find(struct flat_diff *diff, const struct flat_profile *flat,
    const struct flat_options *options)
{
	const struct flat_run *before = &flat->baseline, *after = &flat->run;
	const bool total = options->by_total;
	const bool same_unit = strcmp(before->unit, after->unit) == 0;
	struct noise_rule rule = { after->model, before->whole, after->whole,
		.by_shares = (options->by_shares || !same_unit) &&
		    before->whole.amount != 0 && after->whole.amount != 0 };
	size_t comparisons = 0;

	*diff = (struct flat_diff) { .rows = calloc(flat->rows.count + 1,
					 sizeof(*diff->rows)),
		.whole = judge_whole(rule),
		.by_shares = rule.by_shares,
		.same_unit = same_unit };
	if (diff->rows == NULL)
		return failure_no_memory();
	for (uint32_t row = 0; row < flat->rows.count; row++)
		comparisons +=
		    noise_can_be_exceeded(flat_tally(before, row, total),
			flat_tally(after, row, total));
	rule.critical = noise_critical(comparisons);
	for (uint32_t row = 0; row < flat->rows.count; row++) {
		const struct tally *a = flat_tally(before, row, total);
		const struct tally *b = flat_tally(after, row, total);

		if (a->samples + b->samples != 0)
			diff->rows[diff->count++] = (struct row_change) { row,
				noise_judge(&rule, a, b) };
	}
	qsort_r(diff->rows, diff->count, sizeof(*diff->rows),
	    greatest_change_first, flat->rows.keys);
	return 0;
}
