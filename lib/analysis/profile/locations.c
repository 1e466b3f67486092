#include "analysis/profile/locations.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"

/* One for each path and build id. All generated code is one object. */
static uint32_t
intern_object(struct places *p, const struct image_info *info)
{
	char hex[2 * PMC_BUILD_ID_MAX + 1] = "";
	struct profile_object object = { .kernel = info->kind == IMAGE_KERNEL };
	const bool jit = info->kind == IMAGE_JIT;
	size_t step = 0;
	uint32_t at;

	for (size_t i = 0; i < info->build_id_size && i < PMC_BUILD_ID_MAX; i++)
		(void)snprintf(hex + 2 * i, 3, "%02x", info->build_id[i]);
	object.path = string_pool_add(&p->strings, jit ? "[jit]" : info->path);
	object.build_id = string_pool_add(&p->strings, hex);
	if (object.path == NULL || object.build_id == NULL)
		return PROFILE_NONE;
	if (!jit) {
		object.text_start = info->text_start;
		object.text_end = info->text_end;
	}
	while ((at = table_next(&p->object_index, (uintptr_t)object.path,
		    &step)) != TABLE_NONE)
		if (p->objects[at].build_id == object.build_id &&
		    p->objects[at].kernel == object.kernel)
			return at;
	if (!ARRAY_RESERVE(p->objects, p->object_capacity, p->nobjects + 1) ||
	    !table_add(&p->object_index, (uintptr_t)object.path,
		(uint32_t)p->nobjects))
		return PROFILE_NONE;
	p->objects[p->nobjects] = object;
	return (uint32_t)p->nobjects++;
}

static uint32_t
object_of(struct places *p, struct image *image)
{
	uint32_t object = table_get(&p->object_by_image, (uintptr_t)image);
	struct image_info info;

	if (object != TABLE_NONE)
		return object;
	image_get_info(image, &info);
	object = intern_object(p, &info);
	if (object == PROFILE_NONE ||
	    !table_add(&p->object_by_image, (uintptr_t)image, object))
		return PROFILE_NONE;
	return object;
}

static uint32_t
mapping_of(struct places *p, const struct place *place)
{
	const struct profile_mapping mapping = { object_of(p, place->image),
		place->map_start, place->map_length, place->map_offset };
	const uint64_t key = hash_mix(hash_mix(mapping.object, mapping.start),
	    hash_mix(mapping.length, mapping.offset));
	size_t step = 0;
	uint32_t at;

	if (mapping.object == PROFILE_NONE)
		return PROFILE_NONE;
	while ((at = table_next(&p->mapping_index, key, &step)) != TABLE_NONE) {
		const struct profile_mapping *known = &p->mappings[at];

		if (known->object == mapping.object &&
		    known->start == mapping.start &&
		    known->length == mapping.length &&
		    known->offset == mapping.offset)
			return at;
	}
	if (!ARRAY_RESERVE(
		p->mappings, p->mapping_capacity, p->nmappings + 1) ||
	    !table_add(&p->mapping_index, key, (uint32_t)p->nmappings))
		return PROFILE_NONE;
	p->mappings[p->nmappings] = mapping;
	return (uint32_t)p->nmappings++;
}

static uint32_t
append(struct places *p, struct profile_location location, struct site site)
{
	if (p->count >= PROFILE_NONE - 1 ||
	    !ARRAY_RESERVE(p->locations, p->capacity, p->count + 1) ||
	    !ARRAY_RESERVE(p->sites, p->site_capacity, p->count + 1))
		return PROFILE_NONE;
	p->locations[p->count] = location;
	p->sites[p->count] = site;
	return (uint32_t)p->count++;
}

uint32_t
places_marker(struct places *p, enum marker marker)
{
	static const char *const names[MARKER_COUNT] = {
		[MARKER_TRUNCATED] = "[truncated]",
		[MARKER_OFF_CPU] = "[off-cpu]",
		[MARKER_NO_STACK] = "[unknown]",
	};

	if (p->marker_plus_1[marker] == 0)
		p->marker_plus_1[marker] = 1 +
		    append(p,
			(struct profile_location) { .mapping = PROFILE_NONE },
			(struct site) { .marker = names[marker] });
	return p->marker_plus_1[marker] - 1;
}

uint32_t
places_thread(struct places *p, const struct profile_thread *thread)
{
	char text[256];
	const char *name;
	uint32_t at;

	(void)snprintf(text, sizeof(text),
	    PROFILE_THREAD_PREFIX "%.200s %" PRId32 "]", thread->name,
	    thread->tid);
	if ((name = string_pool_add(&p->strings, text)) == NULL)
		return PROFILE_NONE;
	if ((at = table_get(&p->thread_by_name, (uintptr_t)name)) != TABLE_NONE)
		return at;
	at = append(p, (struct profile_location) { .mapping = PROFILE_NONE },
	    (struct site) { .marker = name });
	if (at == PROFILE_NONE ||
	    !table_add(&p->thread_by_name, (uintptr_t)name, at))
		return PROFILE_NONE;
	return at;
}

uint32_t
places_add(struct places *p, const struct address_space *space, uint64_t pc,
    bool returns)
{
	struct profile_location location = { .mapping = PROFILE_NONE,
		.pc = pc };
	/* A call that never returns may be the last instruction of its file. */
	struct site site = { .address = pc - returns, .returns = returns };
	struct place place;
	size_t step = 0;
	uint64_t key;
	uint32_t at;

	if (machine_locate(space->machine, space->pid, site.address, &place)) {
		site.image = place.image;
		site.address = place.address;
		if ((location.mapping = mapping_of(p, &place)) == PROFILE_NONE)
			return PROFILE_NONE;
	}
	location.address = site.address + returns;
	key = hash_mix(hash_mix(pc, location.mapping), (uintptr_t)site.image);
	while ((at = table_next(&p->index, key, &step)) != TABLE_NONE)
		if (p->locations[at].pc == pc &&
		    p->locations[at].mapping == location.mapping &&
		    p->sites[at].image == site.image &&
		    p->sites[at].returns == returns)
			return at;
	at = append(p, location, site);
	if (at == PROFILE_NONE || !table_add(&p->index, key, at))
		return PROFILE_NONE;
	return at;
}

void
places_free(struct places *p)
{
	free(p->locations);
	free(p->sites);
	free(p->mappings);
	free(p->objects);
	table_free(&p->index);
	table_free(&p->thread_by_name);
	table_free(&p->mapping_index);
	table_free(&p->object_index);
	table_free(&p->object_by_image);
	string_pool_free(&p->strings);
	memset(p, 0, sizeof(*p));
}
