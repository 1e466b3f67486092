/*
 * Going through stacks in the order of their tree, so that the frames that they
 * share are handled once. Work then follows the nodes, which are far fewer than
 * the frames. The nodes are a profile's, or any others with callers first.
 */
#ifndef ANALYSIS_VIEW_TREE_WALK_H
#define ANALYSIS_VIEW_TREE_WALK_H

#include "analysis/profile/profile.h"

/* The nodes from a root to the latest leaf. A zeroed struct is empty. */
struct trail {
	uint32_t *nodes, *spare;
	size_t depth, capacity, spare_capacity;
	size_t shared; /* how many of them the leaf before had too */
};

/* False if out of memory. */
bool trail_move(
    struct trail *trail, const struct profile_node *nodes, uint32_t leaf);
void trail_free(struct trail *trail);

/*
 * Each node's place in a depth-first walk that takes siblings in the order of
 * their locations, which are below `limit'. NULL if out of memory.
 */
uint32_t *trail_ranks(
    const struct profile_node *nodes, size_t count, size_t limit);

/* Something to be visited, and when. */
struct stop {
	uint32_t part, rank;
	uint32_t index;
};

/* By part and then rank; equals keep their order. False if out of memory. */
bool stops_sort(struct stop *stops, size_t count);
/* A profile's entries, each event a part, in order. NULL if out of memory. */
struct stop *stops_of_entries(const struct profile *profile);

/* The entry of stops[i]. Fetches what later ones will need meanwhile. */
static inline const struct profile_entry *
stop_entry(const struct profile *p, const struct stop *stops, size_t i)
{
	if (i + 16 < p->nentries) {
		__builtin_prefetch(&p->entries[stops[i + 16].index]);
		__builtin_prefetch(
		    &p->nodes[p->entries[stops[i + 8].index].leaf]);
	}
	return &p->entries[stops[i].index];
}

#endif
