/* The distinct addresses that samples hold, and where each is mapped. */
#ifndef ANALYSIS_PROFILE_LOCATIONS_H
#define ANALYSIS_PROFILE_LOCATIONS_H

#include "analysis/machine/machine.h"
#include "analysis/profile/profile.h"
#include "base/strings.h"

/* Frames that stand for something other than an address. */
enum marker { MARKER_TRUNCATED, MARKER_OFF_CPU, MARKER_NO_STACK, MARKER_COUNT };

/* How to name the location of the same index. */
struct location_origin {
	struct image *image; /* NULL for a marker, or if nothing is mapped */
	uint64_t address;    /* the image's own; in the call, if `returns' */
	const char *marker;
	bool returns;
};

/* Addresses mean the same wherever `key' is the same. */
struct lookup_scope {
	struct machine *machine;
	int32_t pid;
	uint64_t key;
};

/* Pid -1 is the kernel. */
static inline struct lookup_scope
lookup_scope_of(struct machine *machine, int32_t pid)
{
	/* The low bit is left for locations_find(). */
	const uint64_t key = machine_space_key(machine, pid) << 2;

	return (
	    struct lookup_scope) { machine, pid, pid == -1 ? key | 2 : key };
}

struct recent_location {
	uint64_t scope, pc;
	uint32_t location_plus_1;
	/* 0 if mapped. Otherwise it holds only until the next map. */
	uint32_t unmapped_at;
};

enum { RECENT_LOCATIONS = 1 << 14 };

/* A zeroed struct is empty. */
struct location_table {
	struct profile_location *items;
	struct location_origin *origins;
	size_t count, capacity, origin_capacity;
	struct table index;
	uint32_t marker_plus_1[MARKER_COUNT];
	struct table thread_by_name; /* keyed by the interned name's address */

	struct profile_mapping *mappings;
	size_t nmappings, mapping_capacity;
	struct table mapping_index;

	struct profile_object *objects;
	size_t nobjects, object_capacity;
	struct table object_index, object_by_image;
	struct string_set strings;

	/* Spares most look-ups; unlike the rest, it does not grow. */
	struct recent_location recent[RECENT_LOCATIONS];
	uint32_t maps_seen; /* the caller counts them */
};

/* These return a location, or PROFILE_NONE if out of memory. */
uint32_t locations_marker(struct location_table *table, enum marker marker);
/* A new marker, whose name must last as long as the table. */
uint32_t locations_named(struct location_table *table, const char *name);
uint32_t locations_thread(
    struct location_table *table, const struct profile_thread *thread);
uint32_t locations_add(struct location_table *table,
    const struct lookup_scope *scope, uint64_t pc, bool returns);

static inline struct recent_location *
locations_recent(struct location_table *table, const struct lookup_scope *scope,
    uint64_t pc, bool returns)
{
	return &table->recent[hash_mix(scope->key ^ returns, pc) %
	    RECENT_LOCATIONS];
}

/* locations_add() behind a cache of recent addresses. NULL if out of memory. */
static inline const struct recent_location *
locations_find(struct location_table *table, const struct lookup_scope *scope,
    uint64_t pc, bool returns)
{
	const uint64_t key = scope->key ^ returns;
	struct recent_location *recent =
	    locations_recent(table, scope, pc, returns);
	const uint32_t now = table->maps_seen << 1 | 1;
	uint32_t location;

	if (recent->pc == pc && recent->scope == key &&
	    recent->location_plus_1 != 0 &&
	    (recent->unmapped_at == 0 || recent->unmapped_at == now))
		return recent;
	if ((location = locations_add(table, scope, pc, returns)) ==
	    PROFILE_NONE)
		return NULL;
	*recent = (struct recent_location) { key, pc, location + 1,
		table->origins[location].image != NULL ? 0 : now };
	return recent;
}

/* Leaves it empty. */
void locations_free(struct location_table *table);

#endif
