#include "analysis/view/call_tree.h"

#include "analysis/util/failure.h"
#include "analysis/view/labels.h"
#include "base/array.h"

struct tree_grower {
	struct call_tree *tree;
	struct table children; /* by parent and row */
	const struct row_mapper *stack;
	struct tally tally; /* of that stack */
};

bool
call_tree_matches(const struct flat_key *key, const char *name, bool exact)
{
	const size_t length = strlen(name);

	if (!exact)
		return strstr(key->name, name) != NULL;
	return (strncmp(key->name, name, length) == 0 &&
		   (key->name[length] == '\0' || key->name[length] == '(')) ||
	    (key->name[0] == '/' && strcmp(path_base(key->name), name) == 0);
}

/* TABLE_NONE if out of memory. */
static uint32_t
find_child(struct tree_grower *g, uint32_t parent, uint32_t row)
{
	struct call_tree *tree = g->tree;
	const uint64_t key = (uint64_t)parent << 32 | row;
	const uint32_t next = parent + 1; /* 0 for a root */
	uint32_t node;

	/* Most nodes follow their parent, and need no place in the table. */
	if (next < tree->count) {
		if (tree->nodes[next].parent == parent &&
		    tree->nodes[next].row == row)
			return next;
		if ((node = table_get(&g->children, key)) != TABLE_NONE)
			return node;
		if (!table_add(&g->children, key, (uint32_t)tree->count))
			return TABLE_NONE;
	}
	if (tree->count == TABLE_NONE ||
	    !ARRAY_RESERVE(tree->nodes, tree->capacity, tree->count + 1))
		return TABLE_NONE;
	tree->nodes[tree->count] = (struct call_node) { row, parent,
		.depth =
		    parent != TABLE_NONE ? tree->nodes[parent].depth + 1 : 0 };
	return (uint32_t)tree->count++;
}

/* Adds the stack from its frame `first', outwards for callers or inwards. */
static bool
add_branch(struct tree_grower *g, size_t first, bool callers)
{
	const uint32_t *path = g->stack->path;
	const size_t length = callers ? g->stack->depth - first : first + 1;
	uint32_t node = TABLE_NONE;

	for (size_t i = 0; i < length; i++) {
		struct flat_cost *cost;

		node =
		    find_child(g, node, path[callers ? first + i : first - i]);
		if (node == TABLE_NONE)
			return false;
		cost = &g->tree->nodes[node].cost;
		tally_add(&cost->total, &g->tally);
		if (callers ? path[0] == path[first] : i == first)
			tally_add(&cost->self, &g->tally);
	}
	return true;
}

static bool
is_outermost(const struct row_mapper *stack, size_t frame)
{
	for (size_t i = frame + 1; i < stack->depth; i++)
		if (stack->path[i] == stack->path[frame])
			return false;
	return true;
}

static bool
add_stack(struct tree_grower *g, const bool *roots, bool callers)
{
	if (roots == NULL)
		return add_branch(g, g->stack->depth - 1, false);
	for (size_t i = 0; i < g->stack->depth; i++)
		if (roots[g->stack->path[i]] && is_outermost(g->stack, i) &&
		    !add_branch(g, i, callers))
			return false;
	return true;
}

struct tree_ordering {
	const struct call_node *nodes;
	const struct flat_key *keys;
};

static int
greatest_first(const void *left, const void *right, void *arg)
{
	const struct tree_ordering *o = arg;
	const struct call_node *a = &o->nodes[*(const uint32_t *)left];
	const struct call_node *b = &o->nodes[*(const uint32_t *)right];

	if (a->depth != b->depth)
		return compare_u64(a->depth, b->depth);
	if (a->cost.total.amount != b->cost.total.amount)
		return compare_u64(b->cost.total.amount, a->cost.total.amount);
	return flat_key_compare(&o->keys[a->row], &o->keys[b->row]);
}

/* A parent's index is below its children's, and its total no less. */
static size_t
choose_nodes(const struct call_tree *tree, double least, uint64_t whole,
    uint32_t *root_of, uint32_t *chosen)
{
	size_t count = 0;

	for (uint32_t i = 0; i < tree->count; i++) {
		const struct call_node *node = &tree->nodes[i];

		root_of[i] = node->depth == 0 ? i : root_of[node->parent];
		if ((double)node->cost.total.amount >= least *
			(double)(whole != 0 ?
				whole :
				tree->nodes[root_of[i]].cost.total.amount))
			chosen[count++] = i;
	}
	return count;
}

/*
 * Takes the nodes level by level. spans[] holds first the size of each subtree,
 * and then the place in the order for the node's next child.
 */
static void
place_nodes(struct call_tree *tree, const uint32_t *levels, uint32_t *spans)
{
	uint32_t next_root = 0;

	memset(spans, 0, tree->count * sizeof(*spans));
	for (size_t i = tree->shown; i-- > 0;) {
		const uint32_t parent = tree->nodes[levels[i]].parent;

		spans[levels[i]]++;
		if (parent != TABLE_NONE)
			spans[parent] += spans[levels[i]];
	}
	for (size_t i = 0; i < tree->shown; i++) {
		const uint32_t node = levels[i],
			       parent = tree->nodes[node].parent;
		uint32_t *next =
		    parent != TABLE_NONE ? &spans[parent] : &next_root;
		const uint32_t place = *next;

		tree->order[place] = node;
		*next += spans[node];
		spans[node] = place + 1;
	}
}

/* With a `whole' of 0, `least' is of each node's root. */
static int
order_nodes(struct call_tree *tree, const struct flat_key *keys, double least,
    uint64_t whole)
{
	struct tree_ordering ordering = { tree->nodes, keys };
	uint32_t *levels = calloc(2 * tree->count + 1, sizeof(*levels));

	tree->order = calloc(tree->count + 1, sizeof(*tree->order));
	if (levels == NULL || tree->order == NULL) {
		free(levels);
		return failure_no_memory();
	}
	tree->shown =
	    choose_nodes(tree, least, whole, levels + tree->count, levels);
	qsort_r(
	    levels, tree->shown, sizeof(*levels), greatest_first, &ordering);
	place_nodes(tree, levels, levels + tree->count);
	free(levels);
	return 0;
}

int
call_tree_build(struct call_tree *tree, struct flat_profile *flat,
    const struct flat_source *source, const struct flat_options *options,
    const bool *roots)
{
	const bool weighed =
	    series_has_weights(&source->report->series[source->series]);
	struct row_mapper mapper;
	struct tree_grower g = { tree, .stack = &mapper };

	*tree = (struct call_tree) { 0 };
	row_mapper_start(&mapper, &flat->rows, flat->by, source);
	while (row_mapper_next(&mapper)) {
		g.tally = tally_of_entry(mapper.entry, weighed);
		mapper.failed =
		    !add_stack(&g, roots, options->shape == SHAPE_CALLERS);
	}
	table_free(&g.children);
	if (row_mapper_finish(&mapper) < 0)
		return -1;
	return order_nodes(tree, flat->rows.keys, options->least,
	    roots == NULL ? flat->run.whole.amount : 0);
}

void
call_tree_free(struct call_tree *tree)
{
	free(tree->nodes);
	free(tree->order);
	*tree = (struct call_tree) { 0 };
}
