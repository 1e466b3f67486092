#include "analysis/annotate/find_functions.h"

#include "analysis/profile/locations.h"
#include "analysis/view/call_tree.h"

/* A compiler names its copies of a function as in work.constprop.0. */
static bool
matches(
    const char *name, const char *linkage_name, const char *typed, bool whole)
{
	const struct flat_key key = { .name = name };
	const size_t length = strlen(typed);

	return call_tree_matches(&key, typed, whole) ||
	    strcmp(linkage_name, typed) == 0 ||
	    (strncmp(name, typed, length) == 0 && name[length] == '.' &&
		strcmp(name, linkage_name) == 0);
}

static bool
has_inlined(const struct hot_functions *hot,
    const struct hot_function *function, const char *typed, bool whole)
{
	const struct profile *p = hot->report->profile;
	struct source_frame frames[INLINE_DEPTH_MAX];

	for (uint32_t e = function->first_entry; e != PROFILE_NONE;
	     e = hot->next_entry[e]) {
		const struct location_origin *origin =
		    &p->origins[entry_location(p, e)];
		const size_t count = image_describe_source(
		    origin->image, origin->address, frames, nitems(frames));

		for (size_t i = 0; i + 1 < count; i++)
			if (matches(frames[i].name, frames[i].linkage_name,
				typed, whole))
				return true;
	}
	return false;
}

enum name_match
find_functions(const struct hot_functions *hot, const char *name, bool *found)
{
	for (enum name_match how = MATCH_WHOLE; how < MATCH_NONE; how++) {
		const bool whole = how == MATCH_WHOLE || how == MATCH_INLINED;
		bool any = false;

		for (size_t i = 0; i < hot->count; i++) {
			const struct hot_function *item = &hot->items[i];

			found[i] = how == MATCH_WHOLE || how == MATCH_PART ?
			    matches(item->function->name,
				item->function->linkage_name, name, whole) :
			    has_inlined(hot, item, name, whole);
			any |= found[i];
		}
		if (any)
			return how;
	}
	return MATCH_NONE;
}
