#include "analysis/profile/branches.h"

#include "base/array.h"
#include "base/record.h"

static uint32_t
locate(struct location_table *locations, struct machine *machine, int32_t pid,
    uint64_t pc)
{
	const struct lookup_scope scope =
	    lookup_scope_of(machine, address_is_kernel(pc) ? -1 : pid);
	const struct recent_location *found =
	    locations_find(locations, &scope, pc, false);

	return found != NULL ? found->location_plus_1 - 1 : PROFILE_NONE;
}

/* The index of a branch, or TABLE_NONE if out of memory. */
static uint32_t
intern_branch(
    struct branch_table *t, uint32_t event, uint32_t from, uint32_t to)
{
	const uint64_t key = (uint64_t)from << 32 | to;
	size_t step = 0;
	uint32_t at;

	while ((at = table_next(&t->branch_index, key, &step)) != TABLE_NONE)
		if (t->branches[at].event == event)
			return at;
	at = (uint32_t)t->nbranches;
	if (!ARRAY_RESERVE(t->branches, t->branch_capacity, t->nbranches + 1) ||
	    !ARRAY_RESERVE(t->repeats, t->repeats_capacity, t->nbranches + 1) ||
	    !table_add(&t->branch_index, key, at))
		return TABLE_NONE;
	t->branches[at] =
	    (struct profile_branch) { .event = event, .from = from, .to = to };
	t->repeats[t->nbranches++] = (struct branch_repeats) { 0 };
	return at;
}

static void
count_branch(struct branch_table *t, uint32_t at,
    const struct pmc_branch *taken, uint32_t in_sample)
{
	struct profile_branch *branch = &t->branches[at];
	struct branch_repeats *repeats = &t->repeats[at];

	if (repeats->sample != t->samples)
		*repeats = (struct branch_repeats) { t->samples, 0 };
	branch->count++;
	branch->squares += 2 * (uint64_t)repeats->count++ + 1;
	branch->products += in_sample;
	if ((taken->flags & PMC_BRANCH_MISPREDICTED) != 0)
		branch->mispredicted++;
	else if ((taken->flags & PMC_BRANCH_PREDICTED) != 0)
		branch->predicted++;
	branch->cycles += taken->cycles;
	branch->timed += taken->cycles != 0;
}

/* Records that an interrupt or a switch has parted enclose no straight run. */
static bool
count_range(struct branch_table *t, const struct location_table *locations,
    uint32_t event, uint32_t first, uint32_t last)
{
	const struct profile_location *a = &locations->items[first];
	const struct profile_location *b = &locations->items[last];
	const uint64_t key = (uint64_t)first << 32 | last;
	size_t step = 0;
	uint32_t at;

	if (a->mapping == PROFILE_NONE || a->mapping != b->mapping ||
	    a->pc > b->pc)
		return true;
	while ((at = table_next(&t->range_index, key, &step)) != TABLE_NONE)
		if (t->ranges[at].event == event) {
			t->ranges[at].count++;
			return true;
		}
	if (!ARRAY_RESERVE(t->ranges, t->range_capacity, t->nranges + 1) ||
	    !table_add(&t->range_index, key, (uint32_t)t->nranges))
		return false;
	t->ranges[t->nranges++] =
	    (struct profile_range) { event, first, last, 1 };
	return true;
}

bool
branch_table_add(struct branch_table *t, struct location_table *locations,
    struct machine *machine, const struct pmc_record *record, uint32_t event,
    struct profile_event *totals)
{
	const struct pmc_record_sample *s = &record->u.sample;
	const bool all = (s->flags & PMC_SAMPLE_SOME_BRANCHES) == 0;
	uint32_t next_from = PROFILE_NONE; /* of the branch taken after this */

	t->samples++;
	totals->branch_samples += s->nbranches != 0;
	totals->branches += s->nbranches;
	totals->branch_squares += (uint64_t)s->nbranches * s->nbranches;
	for (uint32_t i = 0; i < s->nbranches; i++) {
		const struct pmc_branch *taken = &s->branches[i];
		const uint32_t from =
		    locate(locations, machine, record->pid, taken->from);
		const uint32_t to =
		    locate(locations, machine, record->pid, taken->to);
		uint32_t at;

		if (from == PROFILE_NONE || to == PROFILE_NONE ||
		    (at = intern_branch(t, event, from, to)) == TABLE_NONE ||
		    (all && i > 0 &&
			!count_range(t, locations, event, to, next_from)))
			return false;
		count_branch(t, at, taken, s->nbranches);
		next_from = from;
	}
	return true;
}

void
branch_table_free(struct branch_table *t)
{
	free(t->branches);
	free(t->repeats);
	free(t->ranges);
	table_free(&t->branch_index);
	table_free(&t->range_index);
	*t = (struct branch_table) { 0 };
}
