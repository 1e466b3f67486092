/*
 * Going through stacks in the order of their tree, so that the frames that they
 * share are handled once. Work then follows the nodes, which are far fewer than
 * the frames. The nodes are a profile's, or any others with callers first.
 */
#ifndef ANALYSIS_VIEW_TREE_WALK_H
#define ANALYSIS_VIEW_TREE_WALK_H

#include "analysis/profile/profile.h"

/* The nodes from a root to the latest leaf. A zeroed struct is empty. */
struct node_path {
	uint32_t *nodes, *spare;
	size_t depth, capacity, spare_capacity;
	size_t shared; /* how many of them the leaf before had too */
};

/* False if out of memory. */
bool node_path_move(struct node_path *node_path,
    const struct profile_node *nodes, uint32_t leaf);
void node_path_free(struct node_path *node_path);

/*
 * Each node's rank in a depth-first walk that takes siblings in the order of
 * their locations, which are below `limit'. NULL if out of memory.
 */
uint32_t *tree_ranks(
    const struct profile_node *nodes, size_t count, size_t limit);

/* Where the item at `index' belongs in an order. */
struct sort_key {
	uint32_t part, rank;
	uint32_t index;
};

/* By part and then rank; equals keep their order. False if out of memory. */
bool sort_keys(struct sort_key *keys, size_t count);
/* A profile's entries, each event a part, in order. NULL if out of memory. */
struct sort_key *entries_in_tree_order(const struct profile *profile);

#endif
