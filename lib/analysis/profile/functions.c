#include "analysis/profile/functions.h"

#include "base/array.h"

enum { INLINE_DEPTH_MAX = 64 };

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
intern_function(
    struct names *n, const struct profile_function *f, enum image_kind kind)
{
	const uint64_t key =
	    hash_bytes(f->linkage_name, strlen(f->linkage_name), f->object);
	size_t step = 0;
	uint32_t at;

	while (
	    (at = table_next(&n->function_index, key, &step)) != TABLE_NONE) {
		struct profile_function *known = &n->functions[at];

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
		n->functions, n->function_capacity, n->nfunctions + 1) ||
	    !table_add(&n->function_index, key, (uint32_t)n->nfunctions))
		return PROFILE_NONE;
	n->functions[n->nfunctions] = *f;
	return (uint32_t)n->nfunctions++;
}

static bool
add_frame(struct names *n, struct profile_frame frame)
{
	if (frame.function == PROFILE_NONE || n->nframes >= PROFILE_NONE ||
	    !ARRAY_RESERVE(n->frames, n->frame_capacity, n->nframes + 1))
		return false;
	n->frames[n->nframes++] = frame;
	return true;
}

static const char *
spell_address(struct names *n, uint64_t address)
{
	char text[sizeof("0x") + 16], *const end = text + sizeof(text),
					     *at = end;

	do
		*--at = "0123456789abcdef"[address % 16];
	while ((address /= 16) != 0);
	*--at = 'x';
	*--at = '0';
	return pmci_arena_copy(&n->addresses, at, (size_t)(end - at));
}

/* Only a file's own addresses mean the same in every process. */
static bool
add_bare_frame(struct names *n, const struct profile_location *location,
    const struct site *site, uint32_t object, enum image_kind kind)
{
	struct profile_function function = { .object = object };

	if (site->marker != NULL) {
		function.name = site->marker;
		function.named = true;
	} else {
		function.name = spell_address(
		    n, kind == IMAGE_KERNEL ? location->pc : location->address);
		function.start = location->address;
		function.end = location->address + 1;
	}
	function.linkage_name = function.name;
	return function.name != NULL &&
	    add_frame(n,
		(struct profile_frame) {
		    .function = intern_function(n, &function, kind) });
}

static bool
add_named_frame(struct names *n, const struct source_frame *source,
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

	return add_frame(n,
	    (struct profile_frame) { intern_function(n, &function, kind),
		source->line, source->file });
}

static bool
name_location(struct names *n, struct places *places, size_t index)
{
	struct profile_location *location = &places->locations[index];
	const struct site *site = &places->sites[index];
	struct source_frame sources[INLINE_DEPTH_MAX];
	struct image_info info = { .kind = IMAGE_FILE };
	const size_t first = n->nframes;
	uint32_t object = PROFILE_NONE;
	size_t count = 0;

	if (site->image != NULL) {
		object = places->mappings[location->mapping].object;
		count = image_describe(
		    site->image, site->address, sources, INLINE_DEPTH_MAX);
		image_get_info(site->image, &info);
	}
	if (count == 0 && location->nframes != 0)
		return true;
	if (count == 0 && !add_bare_frame(n, location, site, object, info.kind))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!add_named_frame(n, &sources[i], object, info.kind))
			return false;
	location->first_frame = (uint32_t)first;
	location->nframes = (uint32_t)(n->nframes - first);
	/* Where the function has moved, keep the offset within it. */
	if (count > 0 && !sources[count - 1].inlined)
		location->address +=
		    n->functions[n->frames[n->nframes - 1].function].start -
		    sources[count - 1].start;
	return true;
}

bool
names_known(const struct names *n, const struct profile_location *location)
{
	return location->nframes != 0 &&
	    n->functions[n->frames[location->first_frame].function].named;
}

/* Takes the names of another process's location at the same address. */
static bool
borrow_names(
    struct places *places, const struct table *seen, uint64_t key, size_t index)
{
	const struct site *site = &places->sites[index];
	struct profile_location *location = &places->locations[index];
	size_t step = 0;
	uint32_t at;

	while ((at = table_next(seen, key, &step)) != TABLE_NONE) {
		if (places->sites[at].image != site->image ||
		    places->sites[at].address != site->address ||
		    places->sites[at].returns != site->returns)
			continue;
		location->first_frame = places->locations[at].first_frame;
		location->nframes = places->locations[at].nframes;
		location->address = places->locations[at].address;
		return true;
	}
	return false;
}

bool
names_update(struct names *n, struct places *places)
{
	struct table seen = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < places->count; i++) {
		const struct site *site = &places->sites[i];
		const uint64_t key =
		    hash_mix((uintptr_t)site->image, site->address);

		if (names_known(n, &places->locations[i]) ||
		    borrow_names(places, &seen, key, i))
			continue;
		ok = name_location(n, places, i) &&
		    (site->image == NULL || table_add(&seen, key, (uint32_t)i));
	}
	table_free(&seen);
	return ok;
}

void
names_free(struct names *n)
{
	free(n->functions);
	free(n->frames);
	table_free(&n->function_index);
	pmci_arena_free(&n->addresses);
	*n = (struct names) { 0 };
}
