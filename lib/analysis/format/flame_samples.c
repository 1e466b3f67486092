#include "analysis/format/flame_samples.h"

#include <math.h>

#include "base/array.h"

struct sample_row {
	uint64_t tick;
	struct tally tally;
	uint32_t stack;
};

/* What the samples of one of the profile's entries are shown as. */
struct entry_place {
	uint32_t stack; /* PROFILE_NONE if they are left out */
	uint32_t block; /* from block_of() */
};

struct sample_packer {
	struct flame_samples *out;
	const struct flame *flame;
	const struct flame_stacks *stacks;
	uint64_t tick_ns;
	struct flame_samples_limit limit;
	uint32_t nseries;
	size_t *row_of_stack; /* its latest, counting from 1 over all blocks */
	struct sample_row *rows; /* of the block in hand */
	size_t count, capacity;
	struct sort_key *keys; /* whose ranks are blocks */

	/* With a timeline. */
	struct entry_place *places;
	struct track_sample
	    *samples; /* of the task in hand; `entry' is a stack */
};

static uint32_t
block_of(const struct sample_packer *p, const struct named_stack *item)
{
	return item->thread * p->nseries + item->group;
}

/* A key's index is a sample's, or with no timeline an item's. */
static struct sample_row
row_of_key(const struct sample_packer *p, const struct sort_key *key)
{
	const struct track_sample *sample;
	uint64_t amount = 1;

	if (p->samples == NULL)
		return (struct sample_row) { 0,
			flame_tally(
			    p->flame, &p->flame->stacks.items[key->index]),
			p->stacks->of_item[key->index] };
	sample = &p->samples[key->index];
	if (p->flame->series[key->rank % p->nseries].weighed)
		amount = sample->weight;
	return (struct sample_row) { sample->time_ns / p->tick_ns,
		{ 1, amount, (double)amount * (double)amount }, sample->entry };
}

static bool
add_row(struct sample_packer *p, struct sample_row row)
{
	size_t *const latest = &p->row_of_stack[row.stack];
	struct sample_row *same = *latest > p->out->rows ?
	    &p->rows[*latest - p->out->rows - 1] :
	    NULL;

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
pack_block(struct sample_packer *p, uint32_t task, uint32_t block)
{
	const struct sample_row *rows = p->rows;
	struct pack *pack = &p->out->pack;

	pack_number(pack, block % p->nseries);
	pack_number(pack, block / p->nseries);
	pack_index(pack, task);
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

/* The rows of each block stay in the order of their keys. */
static bool
pack_blocks(struct sample_packer *p, uint32_t task, size_t count)
{
	const struct sort_key *keys = p->keys;

	if (!sort_keys(p->keys, count))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!add_row(p, row_of_key(p, &keys[i])))
			return false;
		if (i + 1 == count || keys[i + 1].rank != keys[i].rank)
			pack_block(p, task, keys[i].rank);
	}
	return true;
}

static bool
pack_items(struct sample_packer *p)
{
	const struct named_stacks *named = &p->flame->stacks;

	if ((p->keys = calloc(named->count + 1, sizeof(*p->keys))) == NULL)
		return false;
	for (uint32_t i = 0; i < named->count; i++)
		p->keys[i] =
		    (struct sort_key) { 0, block_of(p, &named->items[i]), i };
	return pack_blocks(p, PROFILE_NONE, named->count);
}

static bool
pack_task(
    struct sample_packer *p, uint32_t task, const struct sample_track *track)
{
	size_t count = 0;

	sample_track_unpack(
	    track, p->flame->report->profile->start_wall_ns, p->samples);
	for (uint32_t i = 0; i < track->count; i++) {
		const struct entry_place place = p->places[p->samples[i].entry];

		p->samples[i].entry = place.stack;
		if (place.stack != PROFILE_NONE)
			p->keys[count++] =
			    (struct sort_key) { 0, place.block, i };
	}
	return pack_blocks(p, task, count);
}

static bool
is_past_limit(const struct sample_packer *p)
{
	return p->out->rows > p->limit.rows &&
	    ftell(p->out->pack.memory) > (long)p->limit.bytes;
}

/* One task at a time, so that only its samples are unpacked. */
static bool
pack_tasks(struct sample_packer *p, const struct timeline *line)
{
	const struct named_stacks *named = &p->flame->stacks;
	const size_t nentries = p->flame->report->profile->nentries;
	size_t most = 0;

	for (size_t i = 0; i < line->ntasks; i++)
		most = max_u64(most, line->tasks[i].track.count);
	p->keys = calloc(most + 1, sizeof(*p->keys));
	p->samples = calloc(most + 1, sizeof(*p->samples));
	p->places = calloc(nentries + 1, sizeof(*p->places));
	if (p->keys == NULL || p->samples == NULL || p->places == NULL)
		return false;
	memset(p->places, 0xff, nentries * sizeof(*p->places));
	for (size_t i = 0; i < named->count; i++)
		p->places[named->items[i].entry] =
		    (struct entry_place) { p->stacks->of_item[i],
			    block_of(p, &named->items[i]) };
	for (uint32_t i = 0; i < line->ntasks && !is_past_limit(p); i++)
		if (!pack_task(p, i, &line->tasks[i].track))
			return false;
	return true;
}

bool
flame_samples_pack(struct flame_samples *samples, const struct flame *flame,
    const struct timeline *timeline, const struct flame_stacks *stacks,
    uint64_t tick_ns, struct flame_samples_limit limit)
{
	struct sample_packer p = { samples, flame, stacks, tick_ns, limit,
		(uint32_t)flame->report->nseries,
		.row_of_stack = calloc(stacks->count + 1, sizeof(size_t)) };
	bool ok;

	samples->rows = 0;
	ok = p.row_of_stack != NULL && pack_open(&samples->pack) &&
	    (timeline != NULL ? pack_tasks(&p, timeline) : pack_items(&p)) &&
	    pack_close(&samples->pack);
	free(p.row_of_stack);
	free(p.rows);
	free(p.keys);
	free(p.places);
	free(p.samples);
	return ok;
}
