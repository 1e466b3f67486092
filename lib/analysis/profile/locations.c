#include "analysis/profile/locations.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"

/* One for each path and build id. All generated code is one object. */
static uint32_t
intern_object(struct location_table *t, const struct image_info *info)
{
	char hex[2 * PMC_BUILD_ID_MAX + 1] = "";
	struct profile_object object = { .kernel = info->kind == IMAGE_KERNEL };
	const bool jit = info->kind == IMAGE_JIT;
	size_t step = 0;
	uint32_t at;

	for (size_t i = 0; i < info->build_id_size && i < PMC_BUILD_ID_MAX; i++)
		(void)snprintf(hex + 2 * i, 3, "%02x", info->build_id[i]);
	object.path = pmci_strings_intern(
	    &t->strings, jit ? PROFILE_JIT_PATH : info->path);
	object.build_id = pmci_strings_intern(&t->strings, hex);
	if (object.path == NULL || object.build_id == NULL)
		return PROFILE_NONE;
	if (!jit) {
		object.text_start = info->text_start;
		object.text_end = info->text_end;
	}
	while ((at = table_next(&t->object_index, (uintptr_t)object.path,
		    &step)) != TABLE_NONE)
		if (t->objects[at].build_id == object.build_id &&
		    t->objects[at].kernel == object.kernel)
			return at;
	if (!ARRAY_RESERVE(t->objects, t->object_capacity, t->nobjects + 1) ||
	    !table_add(&t->object_index, (uintptr_t)object.path,
		(uint32_t)t->nobjects))
		return PROFILE_NONE;
	t->objects[t->nobjects] = object;
	return (uint32_t)t->nobjects++;
}

static uint32_t
object_of(struct location_table *t, struct image *image)
{
	uint32_t object = table_get(&t->object_by_image, (uintptr_t)image);
	struct image_info info;

	if (object != TABLE_NONE)
		return object;
	image_get_info(image, &info);
	object = intern_object(t, &info);
	if (object == PROFILE_NONE ||
	    !table_add(&t->object_by_image, (uintptr_t)image, object))
		return PROFILE_NONE;
	return object;
}

static uint32_t
mapping_of(struct location_table *t, const struct place *place)
{
	const struct profile_mapping mapping = { object_of(t, place->image),
		place->map_start, place->map_length, place->map_offset };
	const uint64_t key = hash_mix(hash_mix(mapping.object, mapping.start),
	    hash_mix(mapping.length, mapping.offset));
	size_t step = 0;
	uint32_t at;

	if (mapping.object == PROFILE_NONE)
		return PROFILE_NONE;
	while ((at = table_next(&t->mapping_index, key, &step)) != TABLE_NONE) {
		const struct profile_mapping *known = &t->mappings[at];

		if (known->object == mapping.object &&
		    known->start == mapping.start &&
		    known->length == mapping.length &&
		    known->offset == mapping.offset)
			return at;
	}
	if (!ARRAY_RESERVE(
		t->mappings, t->mapping_capacity, t->nmappings + 1) ||
	    !table_add(&t->mapping_index, key, (uint32_t)t->nmappings))
		return PROFILE_NONE;
	t->mappings[t->nmappings] = mapping;
	return (uint32_t)t->nmappings++;
}

static uint32_t
append(struct location_table *t, struct profile_location location,
    struct location_origin origin)
{
	if (t->count >= PROFILE_NONE - 1 ||
	    !ARRAY_RESERVE(t->items, t->capacity, t->count + 1) ||
	    !ARRAY_RESERVE(t->origins, t->origin_capacity, t->count + 1))
		return PROFILE_NONE;
	t->items[t->count] = location;
	t->origins[t->count] = origin;
	return (uint32_t)t->count++;
}

uint32_t
locations_named(struct location_table *t, const char *name)
{
	return append(t, (struct profile_location) { .mapping = PROFILE_NONE },
	    (struct location_origin) { .marker = name });
}

uint32_t
locations_marker(struct location_table *t, enum marker marker)
{
	static const char *const names[MARKER_COUNT] = {
		[MARKER_TRUNCATED] = "[truncated]",
		[MARKER_OFF_CPU] = "[off-cpu]",
		[MARKER_NO_STACK] = "[unknown]",
	};

	if (t->marker_plus_1[marker] == 0)
		t->marker_plus_1[marker] =
		    1 + locations_named(t, names[marker]);
	return t->marker_plus_1[marker] - 1;
}

uint32_t
locations_thread(struct location_table *t, const struct profile_thread *thread)
{
	char text[256];
	const char *name;
	uint32_t at;

	(void)snprintf(text, sizeof(text),
	    PROFILE_THREAD_PREFIX "%.200s %" PRId32 "]", thread->name,
	    thread->tid);
	if ((name = pmci_strings_intern(&t->strings, text)) == NULL)
		return PROFILE_NONE;
	if ((at = table_get(&t->thread_by_name, (uintptr_t)name)) != TABLE_NONE)
		return at;
	at = locations_named(t, name);
	if (at == PROFILE_NONE ||
	    !table_add(&t->thread_by_name, (uintptr_t)name, at))
		return PROFILE_NONE;
	return at;
}

uint32_t
locations_add(struct location_table *t, const struct lookup_scope *scope,
    uint64_t pc, bool returns)
{
	struct profile_location location = { .mapping = PROFILE_NONE,
		.pc = pc };
	/* A call that never returns may be the last instruction of its file. */
	struct location_origin origin = { .address = pc - returns,
		.returns = returns };
	struct place place;
	size_t step = 0;
	uint64_t key;
	uint32_t at;

	if (machine_locate(
		scope->machine, scope->pid, origin.address, &place)) {
		origin.image = place.image;
		origin.address = place.address;
		if ((location.mapping = mapping_of(t, &place)) == PROFILE_NONE)
			return PROFILE_NONE;
	}
	location.address = origin.address + returns;
	key = hash_mix(hash_mix(pc, location.mapping), (uintptr_t)origin.image);
	while ((at = table_next(&t->index, key, &step)) != TABLE_NONE)
		if (t->items[at].pc == pc &&
		    t->items[at].mapping == location.mapping &&
		    t->origins[at].image == origin.image &&
		    t->origins[at].returns == returns)
			return at;
	at = append(t, location, origin);
	if (at == PROFILE_NONE || !table_add(&t->index, key, at))
		return PROFILE_NONE;
	return at;
}

void
locations_free(struct location_table *t)
{
	free(t->items);
	free(t->origins);
	free(t->mappings);
	free(t->objects);
	table_free(&t->index);
	table_free(&t->thread_by_name);
	table_free(&t->mapping_index);
	table_free(&t->object_index);
	table_free(&t->object_by_image);
	pmci_strings_free(&t->strings);
	memset(t, 0, sizeof(*t));
}
