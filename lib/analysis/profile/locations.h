/* The distinct addresses that samples hold, and where each is mapped. */
#ifndef ANALYSIS_PROFILE_LOCATIONS_H
#define ANALYSIS_PROFILE_LOCATIONS_H

#include "analysis/machine/machine.h"
#include "analysis/profile/profile.h"
#include "analysis/profile/string_pool.h"

/* Frames that stand for something other than an address. */
enum marker { MARKER_TRUNCATED, MARKER_OFF_CPU, MARKER_NO_STACK, MARKER_COUNT };

/* How to name the location of the same index. */
struct site {
	struct image *image; /* NULL for a marker, or if nothing is mapped */
	uint64_t address;    /* the image's own; in the call, if `returns' */
	const char *marker;
	bool returns;
};

/* Addresses mean the same wherever `key' is the same. */
struct address_space {
	struct machine *machine;
	int32_t pid;
	uint64_t key;
};

struct recent_place {
	uint64_t space, pc;
	uint32_t location_plus_1;
	/* 0 if mapped. Otherwise it holds only until the next map. */
	uint32_t unmapped_at;
};

enum { RECENT_PLACES = 1 << 14 };

/* A zeroed struct is empty. */
struct places {
	struct profile_location *locations;
	struct site *sites;
	size_t count, capacity, site_capacity;
	struct table index;
	uint32_t marker_plus_1[MARKER_COUNT];
	struct table thread_by_name; /* keyed by the pooled name's address */

	struct profile_mapping *mappings;
	size_t nmappings, mapping_capacity;
	struct table mapping_index;

	struct profile_object *objects;
	size_t nobjects, object_capacity;
	struct table object_index, object_by_image;
	struct string_pool strings;

	/* Spares most look-ups; unlike the rest, it does not grow. */
	struct recent_place recent[RECENT_PLACES];
	uint32_t maps_seen; /* the caller counts them */
};

/* These return a location, or PROFILE_NONE if out of memory. */
uint32_t places_marker(struct places *places, enum marker marker);
uint32_t places_thread(
    struct places *places, const struct profile_thread *thread);
uint32_t places_add(struct places *places, const struct address_space *space,
    uint64_t pc, bool returns);

static inline struct recent_place *
places_recent(struct places *places, const struct address_space *space,
    uint64_t pc, bool returns)
{
	return &places->recent[hash_mix(space->key ^ returns, pc) %
	    RECENT_PLACES];
}

/* Like places_add(), but quick for a recent address. NULL if out of memory. */
static inline const struct recent_place *
places_find(struct places *places, const struct address_space *space,
    uint64_t pc, bool returns)
{
	const uint64_t key = space->key ^ returns;
	struct recent_place *recent = places_recent(places, space, pc, returns);
	const uint32_t now = places->maps_seen << 1 | 1;
	uint32_t location;

	if (recent->pc == pc && recent->space == key &&
	    recent->location_plus_1 != 0 &&
	    (recent->unmapped_at == 0 || recent->unmapped_at == now))
		return recent;
	if ((location = places_add(places, space, pc, returns)) == PROFILE_NONE)
		return NULL;
	*recent = (struct recent_place) { key, pc, location + 1,
		places->sites[location].image != NULL ? 0 : now };
	return recent;
}

/* Leaves it empty. */
void places_free(struct places *places);

#endif
