#include "analysis/image/space.h"

#include "base/array.h"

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
	free(space->items);
	free(space);
}

static bool
unshare_space(struct space **space, size_t *total)
{
	struct space *const shared = *space, *own;
	const size_t count = shared != NULL ? shared->count : 0;

	if (shared != NULL && shared->users == 1)
		return true;
	own = calloc(1, sizeof(*own));
	if (own == NULL ||
	    !ARRAY_RESERVE(own->items, own->capacity, count + 2)) {
		free(own);
		return false;
	}
	if (count > 0)
		memcpy(own->items, shared->items, count * sizeof(*own->items));
	own->count = count;
	own->users = 1;
	*total += count;
	if (shared != NULL)
		shared->users--;
	*space = own;
	return true;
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

	if (!unshare_space(space, total))
		return false;
	s = *space;
	if (!ARRAY_RESERVE(s->items, s->capacity, s->count + 2))
		return false;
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
	memmove(s->items + first + count, s->items + last,
	    (s->count - last) * sizeof(*s->items));
	memcpy(s->items + first, pieces, count * sizeof(*pieces));
	s->count += count - (last - first);
	*total += count - (last - first);
	return true;
}
