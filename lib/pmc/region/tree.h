/* The totals of nested regions: one node for each path of names. */
#ifndef PMCI_REGION_TREE_H
#define PMCI_REGION_TREE_H

#include <stdint.h>

#include "base/table.h"
#include "pmc/region/histogram.h"

struct pmci_region_count {
	uint64_t raw, enabled, running;
};

struct pmci_region_node {
	struct pmci_region_node *parent, *first_child, *last_child, *next;
	const char *name;
	uint32_t index, depth;
	uint64_t calls, wall_ns;
	struct pmci_histogram durations;
	uint64_t entered_at;
	/* Each event's total, and then each one's count when last entered. */
	struct pmci_region_count counts[];
};

/* Zeroed but for nevents, it is empty. */
struct pmci_region_tree {
	size_t nevents;
	struct pmci_region_node **nodes; /* a parent precedes its children */
	size_t count, capacity;
	struct pmci_region_node *first_root, *last_root;
	struct table by_name;
};

/* A NULL parent means an outermost region. */
struct pmci_region_node *pmci_region_find(const struct pmci_region_tree *tree,
    const struct pmci_region_node *parent, const char *name);
/* NULL when memory runs out. */
struct pmci_region_node *pmci_region_add(struct pmci_region_tree *tree,
    struct pmci_region_node *parent, const char *name);
/* Adds the totals of `from'. Returns 0, or -1 with the failure recorded. */
int pmci_region_merge(
    struct pmci_region_tree *into, const struct pmci_region_tree *from);
/* The next node, depth first. */
const struct pmci_region_node *pmci_region_next(
    const struct pmci_region_node *node);
void pmci_region_tree_free(struct pmci_region_tree *tree);

#endif
