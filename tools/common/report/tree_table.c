#include "common/report/tree_table.h"

#include <inttypes.h>

#include "analysis/util/failure.h"
#include "common/report/flat_cells.h"

enum { INDENT_MAX = 100, INDENT_MIN = 4, COLUMNS_BESIDE_INDENT = 60 };

static size_t
count_shown(const struct call_tree *tree, const struct flat_options *options)
{
	return options->limit != 0 ? min_u64(options->limit, tree->shown) :
				     tree->shown;
}

static size_t
greatest_depth(const struct call_tree *tree, size_t count)
{
	size_t depth = 0;

	for (size_t i = 0; i < count; i++)
		depth = max_u64(depth, tree->nodes[tree->order[i]].depth);
	return depth;
}

/* Where the width leaves no room to indent further, the depth is written. */
static void
add_rows(struct grid *grid, const struct flat_profile *flat,
    const struct call_tree *tree, size_t count, bool callers)
{
	const size_t room = max_u64(INDENT_MIN,
	    min_u64(INDENT_MAX, excess(grid->width, COLUMNS_BESIDE_INDENT)));
	const size_t step = 2 * greatest_depth(tree, count) <= room ? 2 : 1;
	const bool both = !callers && grid->width >= COLUMNS_FOR_MOST;

	flat_add_share_headings(grid, &flat->run, "Total");
	if (both)
		flat_add_share_headings(grid, &flat->run, "Self");
	flat_add_key_headings(grid, flat);
	for (size_t i = 0; i < count; i++) {
		const struct call_node *node = &tree->nodes[tree->order[i]];
		char prefix[INDENT_MAX + 16];

		if (node->depth * step <= room)
			(void)snprintf(prefix, sizeof(prefix), "%*s",
			    (int)(node->depth * step), "");
		else
			(void)snprintf(prefix, sizeof(prefix), "%*" PRIu32 " ",
			    (int)room - 1, node->depth);
		flat_add_share(grid, &flat->run, &node->cost.total);
		if (both)
			flat_add_share(grid, &flat->run, &node->cost.self);
		flat_add_key(grid, flat, node->row, prefix);
	}
}

int
tree_table_print(FILE *out, size_t columns, const struct flat_profile *flat,
    const struct call_tree *tree, const struct flat_options *options)
{
	const size_t count = count_shown(tree, options);
	struct grid grid = { .width = columns };
	int status;

	flat_put_paragraph(out, columns, "%s: %s; under each %s are its %s",
	    flat->run.event, flat_whole(&flat->run).text,
	    flat_groupings[flat->by].name,
	    options->shape == SHAPE_CALLERS ? "callers" : "callees");
	add_rows(&grid, flat, tree, count, options->shape == SHAPE_CALLERS);
	status = grid_print(&grid, out);
	if (count < tree->count)
		flat_put_paragraph(out, columns,
		    "  and %s more; %s 0 lists all",
		    number_count(tree->count - count).text,
		    count == tree->shown           ? "--min" :
			tree->shown == tree->count ? "--limit" :
						     "--min 0 --limit");
	return status;
}

int
tree_table_put_json(struct writer *out, const struct flat_profile *flat,
    const struct call_tree *tree, const struct flat_options *options)
{
	const size_t count = count_shown(tree, options);
	const bool callers = options->shape == SHAPE_CALLERS;
	const char **names =
	    calloc(greatest_depth(tree, count) + 1, sizeof(*names));
	struct json json = { .out = out };

	if (names == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < count; i++) {
		const struct call_node *node = &tree->nodes[tree->order[i]];

		names[node->depth] = flat->rows.keys[node->row].name;
		flat_open_json(
		    &json, flat, node->row, callers ? "caller" : "callee");
		json_u64(json_key(&json, "depth"), node->depth);
		json_open(json_key(&json, "stack"), '[');
		for (size_t j = 0; j <= node->depth; j++)
			json_text(&json, names[callers ? node->depth - j : j]);
		json_close(&json, ']');
		flat_put_cost_json(
		    &json, &flat->run, &node->cost.self, &node->cost.total);
		flat_close_json(&json);
	}
	free(names);
	return 0;
}
