#include "analysis/image/space.h"

#include <stdlib.h>
#include <string.h>

struct space *
space_share(struct space *space)
{
	if (space != NULL)
		space->users++;
	return space;
}

void
space_release(struct space *space, size_t *total)
{
	if (space == NULL || --space->users > 0)
		return;
	*total -= space->count;
	free(space->memory);
	free(space);
}

/* Gives it an array of its own, with room for two more on either side. */
static bool
make_room(struct space *s)
{
	const size_t side = 2 + s->count / 8;
	struct mapping *memory;

	if (s->memory != NULL && s->items - s->memory >= 2 &&
	    s->memory + s->capacity - (s->items + s->count) >= 2)
		return true;
	if ((memory = malloc((s->count + 2 * side) * sizeof(*memory))) == NULL)
		return false;
	if (s->count > 0)
		memcpy(memory + side, s->items, s->count * sizeof(*memory));
	free(s->memory);
	s->memory = memory;
	s->items = memory + side;
	s->capacity = s->count + 2 * side;
	return true;
}

static bool
prepare_change(struct space **space, size_t *total)
{
	struct space *const shared = *space, *own;

	if (shared != NULL && shared->users == 1)
		return make_room(shared);
	if ((own = calloc(1, sizeof(*own))) == NULL)
		return false;
	own->users = 1;
	if (shared != NULL) {
		own->items = shared->items;
		own->count = shared->count;
	}
	if (!make_room(own)) {
		free(own);
		return false;
	}
	*total += own->count;
	if (shared != NULL)
		shared->users--;
	*space = own;
	return true;
}

/* Puts `count' pieces in place of [first, last), moving the shorter side. */
static void
splice(struct space *s, size_t first, size_t last, const struct mapping *pieces,
    size_t count)
{
	const ptrdiff_t growth = (ptrdiff_t)count - (ptrdiff_t)(last - first);

	if (growth != 0 && first < s->count - last)
		s->items = memmove(
		    s->items - growth, s->items, first * sizeof(*pieces));
	else if (growth != 0)
		memmove(s->items + first + count, s->items + last,
		    (s->count - last) * sizeof(*pieces));
	memcpy(s->items + first, pieces, count * sizeof(*pieces));
	s->count += (size_t)growth;
}

/* Compilers of generated code map it page by page; one entry does for a run. */
static void
join_generated(const struct space *s, struct mapping *mapping)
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

bool
space_replace(struct space **space, uint64_t start, uint64_t end,
    const struct mapping *mapping, size_t *total)
{
	struct mapping pieces[3], middle = { .start = start, .end = end };
	size_t first, last, count = 0;
	struct space *s;

	if (!prepare_change(space, total))
		return false;
	s = *space;
	if (mapping != NULL)
		middle = *mapping;
	if (mapping != NULL && mapping->image == NULL)
		join_generated(s, &middle);
	first = last = space_search(s, middle.start);
	while (last < s->count && s->items[last].start < middle.end)
		last++;
	if (first < last && s->items[first].start < middle.start) {
		pieces[count] = s->items[first];
		pieces[count++].end = middle.start;
	}
	if (mapping != NULL)
		pieces[count++] = middle;
	if (first < last && s->items[last - 1].end > middle.end &&
	    s->items[last - 1].state != MAPPING_GUESSED) {
		pieces[count] = s->items[last - 1];
		pieces[count].offset += middle.end - pieces[count].start;
		pieces[count++].start = middle.end;
	}
	splice(s, first, last, pieces, count);
	*total += count - (last - first);
	return true;
}
