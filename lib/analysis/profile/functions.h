/* Gives locations their frames and functions. */
#ifndef ANALYSIS_PROFILE_FUNCTIONS_H
#define ANALYSIS_PROFILE_FUNCTIONS_H

#include "analysis/profile/locations.h"
#include "base/strings.h"

/* A zeroed struct is empty. */
struct function_table {
	struct profile_function *functions;
	size_t nfunctions, function_capacity;
	struct table function_index;
	struct string_arena addresses;

	struct profile_frame *frames;
	size_t nframes, frame_capacity;
};

/*
 * Names the new locations, and tries again those that had no name: generated
 * code's can come late. False if out of memory.
 */
bool functions_update(
    struct function_table *table, struct location_table *locations);
/* Whether the entry's samples have no name and are in no known object. */
bool functions_is_unmapped(
    const struct profile *p, const struct profile_entry *entry);
/* Sets the quality's `unnamed' and `unmapped'. */
void functions_count_unnamed(struct profile *profile);
/* Leaves it empty. */
void functions_free(struct function_table *table);

#endif
