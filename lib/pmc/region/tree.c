#include "pmc/region/tree.h"

#include "base/array.h"
#include "base/error.h"

static uint64_t
key_of(const struct pmci_region_node *parent, const char *name)
{
	return hash_bytes(
	    name, strlen(name), parent != NULL ? parent->index + 1 : 0);
}

struct pmci_region_node *
pmci_region_find(const struct pmci_region_tree *tree,
    const struct pmci_region_node *parent, const char *name)
{
	const uint64_t key = key_of(parent, name);
	size_t step = 0;

	for (uint32_t i;
	     (i = table_next(&tree->by_name, key, &step)) != TABLE_NONE;)
		if (tree->nodes[i]->parent == parent &&
		    strcmp(tree->nodes[i]->name, name) == 0)
			return tree->nodes[i];
	return NULL;
}

static void
append(struct pmci_region_node **first, struct pmci_region_node **last,
    struct pmci_region_node *node)
{
	*(*last != NULL ? &(*last)->next : first) = node;
	*last = node;
}

struct pmci_region_node *
pmci_region_add(struct pmci_region_tree *tree, struct pmci_region_node *parent,
    const char *name)
{
	const size_t length = strlen(name) + 1;
	struct pmci_region_node *node = calloc(1,
	    sizeof(*node) + 2 * tree->nevents * sizeof(node->counts[0]) +
		length);

	if (node == NULL ||
	    !ARRAY_RESERVE(tree->nodes, tree->capacity, tree->count + 1) ||
	    !table_add(
		&tree->by_name, key_of(parent, name), (uint32_t)tree->count)) {
		free(node);
		(void)pmci_no_memory();
		return NULL;
	}
	node->name = memcpy(&node->counts[2 * tree->nevents], name, length);
	node->parent = parent;
	node->index = (uint32_t)tree->count;
	tree->nodes[tree->count++] = node;
	if (parent == NULL) {
		append(&tree->first_root, &tree->last_root, node);
	} else {
		node->depth = parent->depth + 1;
		append(&parent->first_child, &parent->last_child, node);
	}
	return node;
}

const struct pmci_region_node *
pmci_region_next(const struct pmci_region_node *node)
{
	if (node->first_child != NULL)
		return node->first_child;
	while (node != NULL && node->next == NULL)
		node = node->parent;
	return node != NULL ? node->next : NULL;
}

int
pmci_region_merge(
    struct pmci_region_tree *into, const struct pmci_region_tree *from)
{
	struct pmci_region_node *twin = NULL;

	for (const struct pmci_region_node *node = from->first_root;
	     node != NULL; node = pmci_region_next(node)) {
		struct pmci_region_node *parent = twin;

		while (parent != NULL && parent->depth >= node->depth)
			parent = parent->parent;
		if ((twin = pmci_region_find(into, parent, node->name)) ==
			NULL &&
		    (twin = pmci_region_add(into, parent, node->name)) == NULL)
			return -1;
		if (pmci_histogram_merge(&twin->durations, &node->durations) <
		    0)
			return -1;
		twin->calls += node->calls;
		twin->wall_ns += node->wall_ns;
		for (size_t i = 0; i < into->nevents; i++) {
			twin->counts[i].raw += node->counts[i].raw;
			twin->counts[i].enabled += node->counts[i].enabled;
			twin->counts[i].running += node->counts[i].running;
		}
	}
	return 0;
}

void
pmci_region_tree_free(struct pmci_region_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++) {
		pmci_histogram_free(&tree->nodes[i]->durations);
		free(tree->nodes[i]);
	}
	free(tree->nodes);
	table_free(&tree->by_name);
	*tree = (struct pmci_region_tree) { .nevents = tree->nevents };
}
