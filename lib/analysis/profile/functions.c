#include "analysis/profile/functions.h"

#include "base/array.h"

/*
 * Whether two functions of one name and object are the same. A file may have
 * two static functions of one name; the kernel moves at each boot, and
 * generated code at any time. An inlined copy has no extent of its own.
 */
static bool
same_extent(const struct profile_function *a, const struct profile_function *b,
    enum image_kind kind)
{
	if (kind == IMAGE_JIT || a->end == 0 || b->end == 0)
		return true;
	if (kind == IMAGE_KERNEL)
		return a->end - a->start == b->end - b->start;
	return a->start == b->start;
}

static uint32_t
intern_function(struct function_table *t, const struct profile_function *f,
    enum image_kind kind)
{
	const uint64_t key =
	    hash_bytes(f->linkage_name, strlen(f->linkage_name), f->object);
	size_t step = 0;
	uint32_t at;

	while (
	    (at = table_next(&t->function_index, key, &step)) != TABLE_NONE) {
		struct profile_function *known = &t->functions[at];

		if (known->object != f->object || known->named != f->named ||
		    strcmp(known->linkage_name, f->linkage_name) != 0 ||
		    !same_extent(known, f, kind))
			continue;
		if (known->end == 0) {
			known->start = f->start;
			known->end = f->end;
		}
		return at;
	}
	if (!ARRAY_RESERVE(
		t->functions, t->function_capacity, t->nfunctions + 1) ||
	    !table_add(&t->function_index, key, (uint32_t)t->nfunctions))
		return PROFILE_NONE;
	t->functions[t->nfunctions] = *f;
	return (uint32_t)t->nfunctions++;
}

static bool
add_frame(struct function_table *t, struct profile_frame frame)
{
	if (frame.function == PROFILE_NONE || t->nframes >= PROFILE_NONE ||
	    !ARRAY_RESERVE(t->frames, t->frame_capacity, t->nframes + 1))
		return false;
	t->frames[t->nframes++] = frame;
	return true;
}

static const char *
address_name(struct function_table *t, uint64_t address)
{
	char text[sizeof("0x") + 16], *const end = text + sizeof(text),
					     *at = end;

	do
		*--at = "0123456789abcdef"[address % 16];
	while ((address /= 16) != 0);
	*--at = 'x';
	*--at = '0';
	return pmci_arena_copy(&t->addresses, at, (size_t)(end - at));
}

/* Only a file's own addresses mean the same in every process. */
static bool
add_bare_frame(struct function_table *t,
    const struct profile_location *location,
    const struct location_origin *origin, uint32_t object, enum image_kind kind)
{
	struct profile_function function = { .object = object };

	if (origin->marker != NULL) {
		function.name = origin->marker;
		function.named = true;
	} else {
		if (origin->image == NULL ||
		    !image_find_extent(origin->image, origin->address,
			&function.start, &function.end)) {
			function.start = location->address;
			function.end = location->address + 1;
		}
		function.name = address_name(
		    t, kind == IMAGE_KERNEL ? location->pc : function.start);
	}
	function.linkage_name = function.name;
	return function.name != NULL &&
	    add_frame(t,
		(struct profile_frame) {
		    .function = intern_function(t, &function, kind) });
}

static bool
add_named_frame(struct function_table *t, const struct source_frame *source,
    uint32_t object, enum image_kind kind)
{
	const struct profile_function function = {
		.name = source->name,
		.linkage_name = source->linkage_name != NULL ?
		    source->linkage_name :
		    source->name,
		.object = object,
		.start = source->inlined ? 0 : source->start,
		.end = source->inlined ? 0 : source->end,
		.named = true,
	};

	return add_frame(t,
	    (struct profile_frame) { intern_function(t, &function, kind),
		source->line, source->file });
}

static bool
name_location(
    struct function_table *t, struct location_table *locations, size_t index)
{
	struct profile_location *location = &locations->items[index];
	const struct location_origin *origin = &locations->origins[index];
	struct source_frame sources[INLINE_DEPTH_MAX];
	struct image_info info = { .kind = IMAGE_FILE };
	const size_t first = t->nframes;
	uint32_t object = PROFILE_NONE;
	size_t count = 0;

	if (origin->image != NULL) {
		object = locations->mappings[location->mapping].object;
		count = image_describe(
		    origin->image, origin->address, sources, INLINE_DEPTH_MAX);
		image_get_info(origin->image, &info);
	}
	if (count == 0 && location->nframes != 0)
		return true;
	if (count == 0 &&
	    !add_bare_frame(t, location, origin, object, info.kind))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!add_named_frame(t, &sources[i], object, info.kind))
			return false;
	location->first_frame = (uint32_t)first;
	location->nframes = (uint32_t)(t->nframes - first);
	/* Where the function has moved, keep the offset within it. */
	if (count > 0 && !sources[count - 1].inlined)
		location->address +=
		    t->functions[t->frames[t->nframes - 1].function].start -
		    sources[count - 1].start;
	return true;
}

/* Whether a function, not a bare address, is known at a location. */
static bool
has_name(const struct profile_function *functions,
    const struct profile_frame *frames, const struct profile_location *location)
{
	return location->nframes != 0 &&
	    functions[frames[location->first_frame].function].named;
}

static const struct profile_location *
leaf_of(const struct profile *p, const struct profile_entry *entry)
{
	return &p->locations[p->nodes[entry->leaf].location];
}

bool
functions_is_unmapped(
    const struct profile *p, const struct profile_entry *entry)
{
	const struct profile_location *leaf = leaf_of(p, entry);

	return leaf->mapping == PROFILE_NONE &&
	    !has_name(p->functions, p->frames, leaf);
}

void
functions_count_unnamed(struct profile *p)
{
	p->quality.unnamed = p->quality.unmapped = 0;
	for (size_t i = 0; i < p->nentries; i++) {
		const struct profile_entry *entry = &p->entries[i];

		if (has_name(p->functions, p->frames, leaf_of(p, entry)))
			continue;
		p->quality.unnamed += entry->samples;
		if (functions_is_unmapped(p, entry))
			p->quality.unmapped += entry->samples;
	}
}

/* Takes the names of another process's location at the same address. */
static bool
copy_frames(struct location_table *locations, const struct table *seen,
    uint64_t key, size_t index)
{
	const struct location_origin *origin = &locations->origins[index];
	struct profile_location *location = &locations->items[index];
	size_t step = 0;
	uint32_t at;

	while ((at = table_next(seen, key, &step)) != TABLE_NONE) {
		if (locations->origins[at].image != origin->image ||
		    locations->origins[at].address != origin->address ||
		    locations->origins[at].returns != origin->returns)
			continue;
		location->first_frame = locations->items[at].first_frame;
		location->nframes = locations->items[at].nframes;
		location->address = locations->items[at].address;
		return true;
	}
	return false;
}

bool
functions_update(struct function_table *t, struct location_table *locations)
{
	struct table seen = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < locations->count; i++) {
		const struct location_origin *origin = &locations->origins[i];
		const uint64_t key =
		    hash_mix((uintptr_t)origin->image, origin->address);

		if (has_name(t->functions, t->frames, &locations->items[i]) ||
		    copy_frames(locations, &seen, key, i))
			continue;
		ok = name_location(t, locations, i) &&
		    (origin->image == NULL ||
			table_add(&seen, key, (uint32_t)i));
	}
	table_free(&seen);
	return ok;
}

void
functions_free(struct function_table *t)
{
	free(t->functions);
	free(t->frames);
	table_free(&t->function_index);
	pmci_arena_free(&t->addresses);
	*t = (struct function_table) { 0 };
}
