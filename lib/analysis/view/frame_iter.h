/* The frames of a stack of the profile one by one, inlined ones included. */
#ifndef ANALYSIS_VIEW_FRAME_ITER_H
#define ANALYSIS_VIEW_FRAME_ITER_H

#include <string.h>

#include "analysis/profile/profile.h"

struct frame_ref {
	uint32_t location, frame;
};

/* Gives the frames of a stack, innermost first. */
struct frame_iter {
	const struct profile *profile;
	uint32_t node, inner;
};

static inline struct frame_iter
frame_iter_of(const struct profile *profile, const struct profile_entry *entry)
{
	return (struct frame_iter) { profile, entry->leaf, 0 };
}

static inline bool
frame_iter_next(struct frame_iter *c, struct frame_ref *site)
{
	const struct profile_node *node;
	const struct profile_location *location;

	if (c->node == PROFILE_NONE)
		return false;
	node = &c->profile->nodes[c->node];
	location = &c->profile->locations[node->location];
	*site = (struct frame_ref) { node->location,
		location->first_frame + c->inner };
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

/* Whether it is the frame that stands for the thread of a stackless wait. */
static inline bool
names_thread(const struct profile_function *function)
{
	return function->object == PROFILE_NONE &&
	    strncmp(function->name, PROFILE_THREAD_PREFIX,
		strlen(PROFILE_THREAD_PREFIX)) == 0;
}

#endif
