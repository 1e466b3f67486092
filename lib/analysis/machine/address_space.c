#include "analysis/machine/address_space.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

enum { RUN_LEAVES = 3 };

/* The mappings that replace some leaves: what is left of two, and one more. */
struct mapping_run {
	struct mapping items[RUN_LEAVES * SPACE_LEAF_MAX];
	size_t count;
};

static size_t
leaf_bytes(size_t count)
{
	return sizeof(struct space_leaf) + count * sizeof(struct mapping);
}

static size_t
space_bytes(size_t nleaves)
{
	return sizeof(struct space) + nleaves * sizeof(struct space_leaf *);
}

static void
leaf_release(struct space_leaf *leaf, size_t *bytes)
{
	if (--leaf->users > 0)
		return;
	*bytes -= leaf_bytes(leaf->count);
	free(leaf);
}

struct space *
space_share(struct space *space)
{
	if (space != NULL)
		space->users++;
	return space;
}

void
space_release(struct space *space, size_t *bytes)
{
	if (space == NULL || --space->users > 0)
		return;
	for (size_t i = 0; i < space->nleaves; i++)
		leaf_release(space->leaves[i], bytes);
	*bytes -= space_bytes(space->nleaves);
	free(space->leaves);
	free(space);
}

/* Makes *space unshared, with room for `more' leaves. */
static bool
prepare_change(struct space **space, size_t more, size_t *bytes)
{
	struct space *const old = *space, *own;
	const size_t nleaves = old != NULL ? old->nleaves : 0;
	const size_t capacity = nleaves + nleaves / 8 + more;

	if (old != NULL && old->users == 1 && nleaves + more <= old->capacity)
		return true;
	if ((own = calloc(1, sizeof(*own))) == NULL ||
	    (own->leaves = calloc(capacity, sizeof(struct space_leaf *))) ==
		NULL) {
		free(own);
		return false;
	}
	own->users = 1;
	own->capacity = capacity;
	own->count = old != NULL ? old->count : 0;
	for (; own->nleaves < nleaves; own->nleaves++) {
		own->leaves[own->nleaves] = old->leaves[own->nleaves];
		own->leaves[own->nleaves]->users++;
	}
	*bytes += space_bytes(nleaves);
	space_release(old, bytes);
	*space = own;
	return true;
}

/* Puts the run, divided evenly, in place of the leaves [first, last). */
static bool
splice(struct space *s, size_t first, size_t last,
    const struct mapping_run *run, size_t *bytes)
{
	const size_t added = (run->count + SPACE_LEAF_MAX - 1) / SPACE_LEAF_MAX;
	struct space_leaf *fresh[RUN_LEAVES];

	for (size_t i = 0; i < added; i++) {
		const size_t from = run->count * i / added;
		const size_t count = run->count * (i + 1) / added - from;

		if ((fresh[i] = malloc(leaf_bytes(count))) == NULL) {
			while (i-- > 0)
				leaf_release(fresh[i], bytes);
			return false;
		}
		*fresh[i] = (struct space_leaf) { .count = count, .users = 1 };
		memcpy(fresh[i]->items, run->items + from,
		    count * sizeof(struct mapping));
		*bytes += leaf_bytes(count);
	}
	for (size_t i = first; i < last; i++) {
		s->count -= s->leaves[i]->count;
		leaf_release(s->leaves[i], bytes);
	}
	if (first + added != last)
		memmove(s->leaves + first + added, s->leaves + last,
		    (s->nleaves - last) * sizeof(struct space_leaf *));
	for (size_t i = 0; i < added; i++)
		s->leaves[first + i] = fresh[i];
	*bytes -= space_bytes(s->nleaves);
	s->nleaves += added - (last - first);
	*bytes += space_bytes(s->nleaves);
	s->count += run->count;
	return true;
}

/* Compilers of generated code map it page by page; one entry does for a run. */
static void
join_anonymous(const struct space *s, struct mapping *mapping)
{
	const struct mapping *before = space_next(s, mapping->start - 1);
	const struct mapping *after = space_next(s, mapping->end);

	if (before != NULL && before->image == NULL &&
	    before->start < mapping->start)
		mapping->start = before->start;
	if (after != NULL && after->image == NULL &&
	    after->start <= mapping->end)
		mapping->end = after->end;
}

/* Appends what the leaf holds below an address. */
static void
keep_below(
    struct mapping_run *run, const struct space_leaf *leaf, uint64_t address)
{
	for (const struct mapping *m = leaf->items;
	     m < leaf->items + leaf->count && m->start < address; m++) {
		run->items[run->count] = *m;
		run->items[run->count++].end = min_u64(m->end, address);
	}
}

/* Appends what the leaf holds from an address on. */
static void
keep_above(
    struct mapping_run *run, const struct space_leaf *leaf, uint64_t address)
{
	for (const struct mapping *m = leaf->items;
	     m < leaf->items + leaf->count; m++) {
		const uint64_t start = max_u64(m->start, address);

		if (m->end <= start ||
		    (start != m->start && m->state == MAPPING_GUESSED))
			continue;
		run->items[run->count] = *m;
		run->items[run->count].offset += start - m->start;
		run->items[run->count++].start = start;
	}
}

bool
space_replace(struct space **space, uint64_t start, uint64_t end,
    const struct mapping *mapping, size_t *bytes)
{
	struct mapping middle = { .start = start, .end = end };
	size_t first = 0, last = 0;
	struct space *s;
	struct mapping_run run;

	if (!prepare_change(space, RUN_LEAVES, bytes))
		return false;
	s = *space;
	if (mapping != NULL)
		middle = *mapping;
	if (mapping != NULL && mapping->image == NULL &&
	    mapping->state != MAPPING_NOT_CODE)
		join_anonymous(s, &middle);
	run.count = 0;
	if (s->nleaves > 0) {
		first = min_u64(space_search(s, middle.start), s->nleaves - 1);
		last = min_u64(space_search(s, middle.end) + 1, s->nleaves);
		keep_below(&run, s->leaves[first], middle.start);
	}
	if (mapping != NULL)
		run.items[run.count++] = middle;
	if (last > 0)
		keep_above(&run, s->leaves[last - 1], middle.end);
	if (run.count < SPACE_LEAF_MAX / 2 && last < s->nleaves)
		keep_above(&run, s->leaves[last++], 0);
	return splice(s, first, last, &run, bytes);
}

const struct mapping *
space_previous(const struct space *space, uint64_t address)
{
	const struct mapping *next = space_next(space, address);
	const size_t at = space != NULL ? space_search(space, address) : 0;
	const struct space_leaf *before;

	if (space == NULL)
		return NULL;
	if (next != NULL && next != space->leaves[at]->items)
		return next - 1;
	if (at == 0)
		return NULL;
	before = space->leaves[at - 1];
	return &before->items[before->count - 1];
}
