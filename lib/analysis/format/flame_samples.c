#include "analysis/format/flame_samples.h"

#include <math.h>

#include "base/array.h"

struct sample_row {
	uint64_t tick;
	struct tally tally;
	uint32_t stack;
};

struct sample_packer {
	struct flame_samples *out;
	const struct flame *flame;
	const struct timeline *timeline;
	const struct flame_stacks *stacks;
	uint64_t tick_ns;
	uint32_t *item_of_entry; /* with a timeline */
	size_t *row_of_stack; /* its latest, counting from 1 over all blocks */
	struct sample_row *rows; /* of the block in hand */
	size_t count, capacity;
};

/* The index is a sample's, or with no timeline an item's. */
static uint32_t
item_index(const struct sample_packer *p, uint32_t index)
{
	return p->timeline != NULL ?
	    p->item_of_entry[p->timeline->samples[index].entry] :
	    index;
}

static bool
add_row(struct sample_packer *p, uint32_t index)
{
	const uint32_t at = item_index(p, index);
	const struct named_stack *item = &p->flame->stacks.items[at];
	const struct flame_series *series = &p->flame->series[item->group];
	struct sample_row row = { 0, flame_tally(p->flame, item),
		p->stacks->of_item[at] };
	size_t *const latest = &p->row_of_stack[row.stack];
	struct sample_row *same = *latest > p->out->rows ?
	    &p->rows[*latest - p->out->rows - 1] :
	    NULL;

	if (p->timeline != NULL) {
		const struct timeline_sample *s = &p->timeline->samples[index];
		const uint64_t amount = series->weighed ? s->weight : 1;

		row.tick = s->time_ns / p->tick_ns;
		row.tally = (struct tally) { 1, amount,
			(double)amount * (double)amount };
	}
	if (same != NULL && same->tick == row.tick) {
		tally_add(&same->tally, &row.tally);
		return true;
	}
	if (!ARRAY_RESERVE(p->rows, p->capacity, p->count + 1))
		return false;
	p->rows[p->count++] = row;
	*latest = p->out->rows + p->count;
	return true;
}

/* The root of what the squares exceed those of equal weights by: mostly 0. */
static uint64_t
spread_of(const struct tally *tally)
{
	const double sum = (double)tally->amount;
	const double more = tally->squares - sum * sum / (double)tally->samples;

	return more > tally->squares * 1e-12 ?
	    (uint64_t)fmin(round(sqrt(more)), 0x1p63) :
	    0;
}

/* Column by column, which compresses far better than row by row. */
static void
pack_block(struct sample_packer *p, const struct sort_key *key)
{
	const struct named_stack *item =
	    &p->flame->stacks.items[item_index(p, key->index)];
	const struct sample_row *rows = p->rows;
	struct pack *pack = &p->out->pack;

	pack_number(pack, item->group);
	pack_number(pack, item->thread);
	pack_index(pack, p->timeline != NULL ? key->part : PROFILE_NONE);
	pack_number(pack, p->count);
	for (size_t i = 0; i < p->count; i++)
		pack_number(
		    pack, rows[i].tick - (i > 0 ? rows[i - 1].tick : 0));
	for (size_t i = 0; i < p->count; i++)
		pack_number(pack, rows[i].stack);
	for (size_t i = 0; i < p->count; i++)
		pack_number(pack, rows[i].tally.samples);
	for (size_t i = 0; i < p->count; i++)
		pack_number(pack, rows[i].tally.amount);
	for (size_t i = 0; i < p->count; i++)
		pack_number(pack, spread_of(&rows[i].tally));
	p->out->rows += p->count;
	p->count = 0;
}

/* Sorted by block; the samples of each stay in the order of time. */
static size_t
list_samples(const struct sample_packer *p, struct sort_key *keys, size_t total)
{
	const uint32_t nseries = (uint32_t)p->flame->report->nseries;
	size_t count = 0;

	for (uint32_t i = 0; i < total; i++) {
		const uint32_t at = item_index(p, i);
		const struct named_stack *item;

		if (at == PROFILE_NONE)
			continue;
		item = &p->flame->stacks.items[at];
		keys[count++] = (struct sort_key) {
			p->timeline != NULL ? p->timeline->samples[i].task : 0,
			item->thread * nseries + item->group, i
		};
	}
	return count;
}

static bool
pack_blocks(struct sample_packer *p)
{
	size_t count = p->timeline != NULL ? p->timeline->nsamples :
					     p->flame->stacks.count;
	struct sort_key *keys = calloc(count + 1, sizeof(*keys));
	bool ok = keys != NULL;

	if (ok) {
		count = list_samples(p, keys, count);
		ok = sort_keys(keys, count);
	}
	for (size_t i = 0; ok && i < count; i++) {
		ok = add_row(p, keys[i].index);
		if (ok &&
		    (i + 1 == count || keys[i + 1].part != keys[i].part ||
			keys[i + 1].rank != keys[i].rank))
			pack_block(p, &keys[i]);
	}
	free(keys);
	return ok;
}

bool
flame_samples_pack(struct flame_samples *samples, const struct flame *flame,
    const struct timeline *timeline, const struct flame_stacks *stacks,
    uint64_t tick_ns)
{
	const size_t nentries = flame->report->profile->nentries;
	struct sample_packer p = { samples, flame, timeline, stacks, tick_ns,
		.item_of_entry = calloc(nentries + 1, sizeof(uint32_t)),
		.row_of_stack = calloc(stacks->count + 1, sizeof(size_t)) };
	bool ok = p.item_of_entry != NULL && p.row_of_stack != NULL;

	if (ok && timeline != NULL) {
		memset(p.item_of_entry, 0xff, nentries * sizeof(uint32_t));
		for (uint32_t i = 0; i < flame->stacks.count; i++)
			p.item_of_entry[flame->stacks.items[i].entry] = i;
	}
	samples->rows = 0;
	ok = ok && pack_open(&samples->pack) && pack_blocks(&p) &&
	    pack_close(&samples->pack);
	free(p.item_of_entry);
	free(p.row_of_stack);
	free(p.rows);
	return ok;
}
