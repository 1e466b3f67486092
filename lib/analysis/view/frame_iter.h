/* A stack of the profile, unfolded: one site for each frame, inlined or not. */
#ifndef ANALYSIS_VIEW_FRAME_ITER_H
#define ANALYSIS_VIEW_FRAME_ITER_H

#include "analysis/profile/profile.h"

struct site {
	uint32_t location, frame;
};

/* Gives the frames of a stack, innermost first. */
struct site_cursor {
	const struct profile *profile;
	uint32_t node, inner;
};

static inline struct site_cursor
sites_of(const struct profile *profile, const struct profile_entry *entry)
{
	return (struct site_cursor) { profile, entry->leaf, 0 };
}

static inline bool
site_next(struct site_cursor *c, struct site *site)
{
	const struct profile_node *node;
	const struct profile_location *location;

	if (c->node == PROFILE_NONE)
		return false;
	node = &c->profile->nodes[c->node];
	location = &c->profile->locations[node->location];
	*site =
	    (struct site) { node->location, location->first_frame + c->inner };
	if (++c->inner >= location->nframes) {
		c->node = node->caller;
		c->inner = 0;
	}
	return true;
}

/* The function that holds the location's code, whatever was inlined there. */
static inline const struct profile_function *
location_function(
    const struct profile *profile, const struct profile_location *location)
{
	const struct profile_frame *outermost =
	    &profile->frames[location->first_frame + location->nframes - 1];

	return &profile->functions[outermost->function];
}

#endif
